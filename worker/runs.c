/* The steps of the master's runs. A run does one at a time, and since only its latest request can
 * matter, at most one waits. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "worker/session.h"
#include "worker/state.h"

#define OUTCOME(name) LLOYD__STEP_REPLY__OUTCOME__##name

struct request {
    struct arena arena;
    const Lloyd__StepRequest *head; /* NULL if there is no request */
    struct buffer *input;
};

struct run {
    struct task task;
    uint64_t id;
    struct request running, waiting;
    uint64_t answered; /* the number of the step in `result` */
    atomic_bool ended;
    struct run *next;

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
    struct run *run = (struct run *)task;
    run->result = session_run(run->session, run->running.input);
}

static void send_result(struct worker *worker, const struct run *run)
{
    struct draft draft;
    Lloyd__StepReply *reply = report_draft(&draft, LLOYD__WORKER_MESSAGE__KIND_STEP_REPLY);
    reply->run = run->id;
    reply->number = run->answered;
    reply->outcome = run->result.outcome;
    reply->lacking = run->result.lacking.offset;
    if (reply->outcome == OUTCOME(FAILED))
        reply->failure = wire_failure(&draft.arena, &run->result.error);
    report_send(worker, &draft, run->result.output);
}

static bool make_session(struct worker *worker, struct run *run, const Lloyd__StepRequest *head)
{
    struct shard_label *labels = alloc_array(head->n_shards, sizeof *labels);
    for (size_t s = 0; s < head->n_shards; s++) {
        const struct held_shard *held =
            shard_index_find(&worker->shards, head->dataset, head->shards[s]);
        if (!held || held->damaged) {
            run->result.lacking.offset = head->shards[s];
            free(labels);
            return false;
        }
        labels[s] = held->label;
    }
    struct engine engine = worker->options.engine;
    engine.stop = &run->ended;
    if (head->memory)
        engine.memory = engine.memory ? MIN(head->memory, engine.memory) : head->memory;
    session_free(run->session);
    run->session =
        session_new(&engine, worker->options.vault, labels, head->n_shards, head->columns);
    return true;
}

static void start_step(struct worker *worker, struct run *run)
{
    const Lloyd__StepRequest *head = run->waiting.head;
    const bool has_session = run->session && session_serves(run->session, head);
    buffer_release(run->result.output);
    run->result = (struct step_result){.outcome = OUTCOME(LACKS_SHARD)};
    run->answered = head->number;
    if (!has_session && !make_session(worker, run, head)) {
        send_result(worker, run);
        return;
    }
    run->running = run->waiting;
    run->waiting = (struct request){0};
    run->task = (struct task){perform, head->brief && has_session};
    outbox_run(worker->outbox, &run->task);
}

static void serve_waiting(struct worker *worker, struct run *run)
{
    const Lloyd__StepRequest *head = run->waiting.head;
    if (!head || run->running.head)
        return;
    if (head->number == run->answered && run->result.output && session_serves(run->session, head))
        send_result(worker, run);
    else if (head->number >= run->answered)
        start_step(worker, run);
    request_free(&run->waiting);
}

void run_on_request(struct worker *worker, const Lloyd__StepRequest *head, struct arena *arena,
                    struct buffer *input)
{
    struct run *run = worker->runs;
    while (run && (run->id != head->run || run->ended))
        run = run->next;
    if (!run) {
        run = alloc_zeroed(1, sizeof *run);
        run->id = head->run;
        run->next = worker->runs;
        worker->runs = run;
    }
    if (run->waiting.head && run->waiting.head->number > head->number)
        return;
    request_free(&run->waiting);
    run->waiting = (struct request){*arena, head, buffer_retain(input)};
    *arena = (struct arena){0};
    serve_waiting(worker, run);
}

/* The one place where runs are freed: ended, and with no task out. */
static void reap(struct worker *worker)
{
    for (struct run **link = &worker->runs; *link;) {
        struct run *run = *link;
        if (!run->ended || run->running.head) {
            link = &run->next;
            continue;
        }
        *link = run->next;
        request_free(&run->waiting);
        buffer_release(run->result.output);
        session_free(run->session);
        free(run);
    }
}

bool run_on_task_done(struct worker *worker, const struct task *task)
{
    if (task->run != perform)
        return false;
    struct run *run = (struct run *)task;
    if (run->result.outcome == OUTCOME(LACKS_SHARD))
        shard_report_lost(worker, &run->result.lacking, &run->result.error);
    else if (run->result.outcome == OUTCOME(FAILED) && !run->ended)
        outbox_log(worker->outbox, "job %" PRIu64 ": %s", run->running.head->job,
                   run->result.error.message);
    request_free(&run->running);
    if (!run->ended) {
        send_result(worker, run);
        serve_waiting(worker, run);
    }
    reap(worker);
    return true;
}

void runs_keep(struct worker *worker, const Lloyd__RollCall__Living *living)
{
    for (struct run *run = worker->runs; run; run = run->next)
        if (!is_living(living, run->id))
            run->ended = true;
    reap(worker);
}

void runs_list_busy(const struct worker *worker, Lloyd__Heartbeat *heartbeat, struct arena *arena)
{
    size_t capacity = 0;
    for (const struct run *run = worker->runs; run; run = run->next)
        if (run->running.head && !run->ended) {
            heartbeat->runs =
                alloc_reserve(heartbeat->runs, &capacity, heartbeat->n_runs + 1, sizeof run->id);
            heartbeat->runs[heartbeat->n_runs++] = run->id;
        }
    arena_adopt(arena, heartbeat->runs);
}

void runs_free(struct worker *worker)
{
    for (struct run *run = worker->runs; run; run = run->next)
        request_free(&run->running);
    runs_keep(worker, NULL);
}
