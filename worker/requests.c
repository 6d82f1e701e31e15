#include "worker/requests.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "worker/chores.h"
#include "worker/session.h"

#define OUTCOME(name) LLOYD__STEP_REPLY__OUTCOME__##name
/* Of an ended job's shards staying open. Their check is soon too old to trust. */
#define RETIRED_BEATS 2

struct request {
    struct arena arena;
    const Lloyd__StepRequest *head; /* NULL if there is no request */
    struct buffer *input;
};

/* What one of the master's runs has here. Only its latest request can matter, so at most one waits.
 */
struct visit {
    struct task task;
    uint64_t id;
    struct request running, waiting;
    uint64_t answered; /* the number of the step in `result` */
    atomic_bool ended;
    struct visit *next;

    /* The task's, while it is out: */
    struct session *session;
    struct step_result result;
};

static void request_free(struct request *request)
{
    arena_free(&request->arena);
    buffer_release(request->input);
    *request = (struct request){0};
}

static void perform(struct task *task)
{
    struct visit *visit = (struct visit *)task;
    visit->result = session_run(visit->session, visit->running.input);
}

static void send_result(struct worker *worker, const struct visit *visit)
{
    struct draft draft;
    Lloyd__StepReply *reply = report_draft(&draft, LLOYD__WORKER_MESSAGE__KIND_STEP_REPLY);
    reply->run = visit->id;
    reply->number = visit->answered;
    reply->outcome = visit->result.outcome;
    reply->lacking = visit->result.lacking.offset;
    if (reply->outcome == OUTCOME(FAILED))
        reply->failure = wire_failure(&draft.arena, &visit->result.error);
    report_send(worker, &draft, visit->result.output);
}

static bool make_session(struct worker *worker, struct visit *visit, const Lloyd__StepRequest *head)
{
    struct shard_label *labels = alloc_array(head->n_shards, sizeof *labels);
    for (size_t s = 0; s < head->n_shards; s++) {
        const struct held_shard *held =
            shard_index_find(&worker->shards, head->dataset, head->shards[s]);
        if (!held || held->damaged) {
            visit->result.outcome = held ? OUTCOME(DAMAGED_SHARD) : OUTCOME(LACKS_SHARD);
            visit->result.lacking.offset = head->shards[s];
            free(labels);
            return false;
        }
        labels[s] = held->label;
    }
    struct engine engine = worker->options.engine;
    engine.stop = &visit->ended;
    if (head->tiny)
        engine.pool = NULL;
    if (head->memory)
        engine.memory = engine.memory ? MIN(head->memory, engine.memory) : head->memory;
    session_free(visit->session);
    visit->session = session_new(&engine, worker->options.vault, labels, head->n_shards,
                                 head->columns, worker->options.memory);
    if (worker->retired)
        session_inherit(visit->session, worker->retired);
    return true;
}

static void start_step(struct worker *worker, struct visit *visit)
{
    const Lloyd__StepRequest *head = visit->waiting.head;
    const bool has_session = visit->session && session_serves(visit->session, head);
    buffer_release(visit->result.output);
    visit->result = (struct step_result){0};
    visit->answered = head->number;
    if (!has_session && !make_session(worker, visit, head)) {
        send_result(worker, visit);
        return;
    }
    visit->running = visit->waiting;
    visit->waiting = (struct request){0};
    const bool at_hand = has_session || worker->options.vault->instant;
    visit->task = (struct task){perform, head->brief && at_hand};
    outbox_run(worker->outbox, &visit->task);
}

static void serve_waiting(struct worker *worker, struct visit *visit)
{
    const Lloyd__StepRequest *head = visit->waiting.head;
    if (!head || visit->running.head)
        return;
    if (head->number == visit->answered && visit->result.output &&
        session_serves(visit->session, head))
        send_result(worker, visit);
    else if (head->number >= visit->answered)
        start_step(worker, visit);
    request_free(&visit->waiting);
}

void request_take(struct worker *worker, const Lloyd__StepRequest *head, struct arena *arena,
                  struct buffer *input)
{
    struct visit *visit = worker->visits;
    while (visit && (visit->id != head->run || visit->ended))
        visit = visit->next;
    if (!visit) {
        visit = alloc_zeroed(1, sizeof *visit);
        visit->id = head->run;
        visit->next = worker->visits;
        worker->visits = visit;
    }
    if (visit->waiting.head && visit->waiting.head->number > head->number)
        return;
    request_free(&visit->waiting);
    visit->waiting = (struct request){*arena, head, buffer_retain(input)};
    *arena = (struct arena){0};
    serve_waiting(worker, visit);
}

/* `session` may be NULL. Shards that open at once are not worth keeping. */
static void retire(struct worker *worker, struct session *session)
{
    session_free(worker->retired);
    worker->retired = NULL;
    if (!session || session->is_unchecked || worker->options.vault->instant) {
        session_free(session);
        return;
    }
    session_retire(session);
    worker->retired = session;
    worker->retired_beats = RETIRED_BEATS;
}

void requests_on_beat(struct worker *worker)
{
    if (worker->retired && --worker->retired_beats == 0)
        retire(worker, NULL);
}

/* The one place where visits are freed: ended, and with no task out. */
static void reap(struct worker *worker)
{
    for (struct visit **link = &worker->visits; *link;) {
        struct visit *visit = *link;
        if (!visit->ended || visit->running.head) {
            link = &visit->next;
            continue;
        }
        *link = visit->next;
        request_free(&visit->waiting);
        buffer_release(visit->result.output);
        retire(worker, visit->session);
        free(visit);
    }
}

bool request_on_task_done(struct worker *worker, const struct task *task)
{
    if (task->run != perform)
        return false;
    struct visit *visit = (struct visit *)task;
    if (visit->result.outcome == OUTCOME(DAMAGED_SHARD)) {
        shard_report_lost(worker, &visit->result.lacking, &visit->result.error);
        session_free(visit->session); /* or it would keep that copy after a new one has come */
        visit->session = NULL;
    } else if (visit->result.outcome == OUTCOME(FAILED) && !visit->ended) {
        outbox_log(worker->outbox, "job %" PRIu64 ": %s", visit->running.head->job,
                   visit->result.error.message);
    }
    request_free(&visit->running);
    if (!visit->ended) {
        send_result(worker, visit);
        serve_waiting(worker, visit);
    }
    reap(worker);
    return true;
}

void requests_keep(struct worker *worker, const Lloyd__RollCall__Living *living)
{
    for (struct visit *visit = worker->visits; visit; visit = visit->next)
        if (!is_living(living, visit->id))
            visit->ended = true;
    reap(worker);
}

void requests_list_busy(const struct worker *worker, Lloyd__Heartbeat *heartbeat,
                        struct arena *arena)
{
    size_t capacity = 0;
    for (const struct visit *visit = worker->visits; visit; visit = visit->next)
        if (visit->running.head && !visit->ended) {
            heartbeat->runs =
                alloc_reserve(heartbeat->runs, &capacity, heartbeat->n_runs + 1, sizeof visit->id);
            heartbeat->runs[heartbeat->n_runs++] = visit->id;
        }
    arena_adopt(arena, heartbeat->runs);
}

void requests_free(struct worker *worker)
{
    for (struct visit *visit = worker->visits; visit; visit = visit->next)
        request_free(&visit->running);
    requests_keep(worker, NULL);
    retire(worker, NULL);
}
