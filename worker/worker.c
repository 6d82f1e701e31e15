#include "worker/worker.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "worker/session.h"

#define HEARTBEAT_SECONDS 1.0
#define HELLO_SECONDS 0.1

static const struct peer master = {0};

struct request {
    struct arena arena;
    const Lloyd__StepRequest *head; /* NULL if there is no request */
    struct buffer *input;
};

/* A job runs one step at a time. Only the latest request can matter, so at most one waits. */
struct job {
    struct task task;
    uint64_t id;
    struct session *session;
    struct request running, waiting;
    uint64_t answered; /* the number of the step in `result` */
    struct step_result result;
    atomic_bool ended;
    struct job *next;
};

struct arrival {
    struct task task;
    struct held_shard held;
    struct shape shape;
    struct buffer *packed;
    uint64_t master_id;
    bool stored;
    struct error error;
};

struct worker {
    struct core core;
    char *name;
    struct engine engine;
    bool welcomed;
    uint64_t master_id;
    struct shard_store store;
    struct job *jobs;
};

static void *begin(struct draft *draft, Lloyd__WorkerMessage__KindCase kind)
{
    return draft_begin(draft, &lloyd__worker_message__descriptor, kind);
}

static void send_signal(struct outbox *outbox, Lloyd__WorkerMessage__KindCase kind)
{
    struct draft draft;
    begin(&draft, kind);
    outbox_send(outbox, master, draft_finish(&draft), NULL);
}

static Lloyd__Shard *wire_shard(struct arena *arena, const struct held_shard *held)
{
    Lloyd__Shard *shard = wire_new(arena, &lloyd__shard__descriptor);
    shard->dataset = held->dataset;
    shard->offset = held->shard.offset;
    return shard;
}

/* --- Steps --- */

static void request_free(struct request *request)
{
    arena_free(&request->arena);
    buffer_release(request->input);
    *request = (struct request){0};
}

static void run_step(struct task *task)
{
    struct job *job = (struct job *)task;
    job->result = session_run(job->session, job->running.input);
}

static void send_result(const struct job *job, struct outbox *outbox)
{
    struct draft draft;
    Lloyd__StepReply *reply = begin(&draft, LLOYD__WORKER_MESSAGE__KIND_STEP_REPLY);
    reply->job = job->id;
    reply->number = job->answered;
    reply->outcome = job->result.outcome;
    if (reply->outcome == LLOYD__STEP_REPLY__OUTCOME__FAILED)
        reply->failure = wire_failure(&draft.arena, &job->result.error);
    outbox_send(outbox, master, draft_finish(&draft), job->result.output);
}

static void start_step(struct worker *worker, struct job *job, struct outbox *outbox)
{
    const Lloyd__StepRequest *head = job->waiting.head;
    buffer_release(job->result.output);
    job->result = (struct step_result){.outcome = LLOYD__STEP_REPLY__OUTCOME__FAILED};
    job->answered = head->number;
    if (!job->session || !session_serves(job->session, head)) {
        struct engine engine = worker->engine;
        engine.stop = &job->ended;
        session_free(job->session);
        job->session = session_new(&engine, &worker->store, head, &job->result.error);
    }
    if (!job->session) {
        send_result(job, outbox);
        return;
    }
    job->running = job->waiting;
    job->waiting = (struct request){0};
    job->task = (struct task){run_step, head->brief};
    outbox_run(outbox, &job->task);
}

static void serve_waiting(struct worker *worker, struct job *job, struct outbox *outbox)
{
    const Lloyd__StepRequest *head = job->waiting.head;
    if (!head || job->running.head)
        return;
    if (head->number == job->answered && job->result.output && session_serves(job->session, head))
        send_result(job, outbox);
    else if (head->number >= job->answered)
        start_step(worker, job, outbox);
    request_free(&job->waiting);
}

static struct job *find_job(const struct worker *worker, uint64_t id)
{
    struct job *job = worker->jobs;
    while (job && (job->id != id || job->ended))
        job = job->next;
    return job;
}

/* Takes over the arena that the head is in. */
static void on_step_request(struct worker *worker, const Lloyd__StepRequest *head,
                            struct arena *arena, struct buffer *input, struct outbox *outbox)
{
    struct job *job = find_job(worker, head->job);
    if (!job) {
        job = alloc_zeroed(1, sizeof *job);
        job->id = head->job;
        job->next = worker->jobs;
        worker->jobs = job;
    }
    if (job->waiting.head && job->waiting.head->number > head->number)
        return;
    request_free(&job->waiting);
    job->waiting = (struct request){*arena, head, buffer_retain(input)};
    *arena = (struct arena){0};
    serve_waiting(worker, job, outbox);
}

static void on_step_done(struct worker *worker, struct job *job, struct outbox *outbox)
{
    request_free(&job->running);
    if (!job->ended) {
        send_result(job, outbox);
        serve_waiting(worker, job, outbox);
    }
}

static void end_jobs_but(struct worker *worker, const Lloyd__RollCall__Living *living)
{
    for (struct job *job = worker->jobs; job; job = job->next)
        if (!is_living(living, job->id))
            job->ended = true;
}

/* The one place where jobs are freed: ended, and with no task out. */
static void reap_jobs(struct worker *worker)
{
    for (struct job **link = &worker->jobs; *link;) {
        struct job *job = *link;
        if (!job->ended || job->running.head) {
            link = &job->next;
            continue;
        }
        *link = job->next;
        request_free(&job->waiting);
        buffer_release(job->result.output);
        session_free(job->session);
        free(job);
    }
}

/* --- Shards --- */

static void unpack_arrival(struct task *task)
{
    struct arrival *arrival = (struct arrival *)task;
    arrival->stored =
        shard_unpack(&arrival->held, arrival->packed, arrival->shape, &arrival->error);
}

static void on_store_shard(struct worker *worker, const Lloyd__StoreShard *order,
                           struct buffer *packed, struct outbox *outbox)
{
    struct shape shape;
    if (!order->shard || !wire_read_data_shape(order->shape, &shape, &(struct error){0}))
        return;
    struct arrival *arrival = alloc_zeroed(1, sizeof *arrival);
    *arrival = (struct arrival){
        .task.run = unpack_arrival,
        .held = {.dataset = order->shard->dataset, .shard.offset = order->shard->offset},
        .shape = shape,
        .packed = buffer_retain(packed),
        .master_id = worker->master_id,
    };
    outbox_run(outbox, &arrival->task);
}

static void on_arrival_done(struct worker *worker, struct arrival *arrival, struct outbox *outbox)
{
    struct draft draft;
    Lloyd__ShardStored *reply = begin(&draft, LLOYD__WORKER_MESSAGE__KIND_SHARD_STORED);
    reply->shard = wire_shard(&draft.arena, &arrival->held);
    reply->failure = arrival->stored ? NULL : wire_failure(&draft.arena, &arrival->error);
    outbox_send(outbox, master, draft_finish(&draft), NULL);
    if (arrival->stored && arrival->master_id == worker->master_id)
        shard_store_add(&worker->store, arrival->held);
    else
        buffer_release(arrival->held.memory);
    buffer_release(arrival->packed);
    free(arrival);
}

/* --- The master --- */

static void say_hello(const struct worker *worker, struct outbox *outbox)
{
    struct draft draft;
    Lloyd__Hello *hello = begin(&draft, LLOYD__WORKER_MESSAGE__KIND_HELLO);
    hello->name = worker->name;
    hello->master_id = worker->master_id;
    hello->n_shards = worker->store.count;
    hello->shards = arena_alloc(&draft.arena, hello->n_shards, sizeof(Lloyd__Shard *));
    for (size_t s = 0; s < hello->n_shards; s++)
        hello->shards[s] = wire_shard(&draft.arena, &worker->store.items[s]);
    outbox_send(outbox, master, draft_finish(&draft), NULL);
}

static void on_roll_call(struct worker *worker, const Lloyd__RollCall *roll, struct outbox *outbox)
{
    if (!worker->welcomed)
        outbox_log(outbox, "joined the master as %s", worker->name);
    const bool same_master = roll->master_id == worker->master_id;
    shard_store_keep(&worker->store, same_master ? roll->datasets : NULL);
    end_jobs_but(worker, same_master ? roll->jobs : NULL);
    worker->master_id = roll->master_id;
    worker->welcomed = true;
}

/* The master ends the jobs of a worker that it has lost. */
static void on_cut_off(struct worker *worker, struct outbox *outbox)
{
    if (!worker->welcomed)
        return;
    outbox_log(outbox, "lost the master");
    outbox_forget(outbox, master);
    worker->welcomed = false;
    end_jobs_but(worker, NULL);
}

static void on_message(struct worker *worker, const struct message *message, struct outbox *outbox)
{
    struct arena arena = {0};
    const Lloyd__MasterMessage *head =
        wire_unpack(&arena, &lloyd__master_message__descriptor, message->head, &(struct error){0});
    switch (head ? head->kind_case : LLOYD__MASTER_MESSAGE__KIND__NOT_SET) {
    case LLOYD__MASTER_MESSAGE__KIND_ROLL_CALL:
        on_roll_call(worker, head->roll_call, outbox);
        break;
    case LLOYD__MASTER_MESSAGE__KIND_STRANGER:
        on_cut_off(worker, outbox);
        break;
    case LLOYD__MASTER_MESSAGE__KIND_STORE_SHARD:
        on_store_shard(worker, head->store_shard, message->body, outbox);
        break;
    case LLOYD__MASTER_MESSAGE__KIND_STEP_REQUEST:
        on_step_request(worker, head->step_request, &arena, message->body, outbox);
        break;
    default:
        break;
    }
    arena_free(&arena);
}

static void handle(struct core *core, const struct event *event, struct outbox *outbox)
{
    struct worker *worker = (struct worker *)core;
    switch (event->kind) {
    case EVENT_MESSAGE:
        on_message(worker, &event->message, outbox);
        break;
    case EVENT_PEER_GONE:
        on_cut_off(worker, outbox);
        break;
    case EVENT_TASK_DONE:
        if (event->task->run == run_step)
            on_step_done(worker, (struct job *)event->task, outbox);
        else
            on_arrival_done(worker, (struct arrival *)event->task, outbox);
        break;
    case EVENT_DEADLINE:
        if (worker->welcomed)
            send_signal(outbox, LLOYD__WORKER_MESSAGE__KIND_HEARTBEAT);
        else
            say_hello(worker, outbox);
        outbox->deadline = event->now + (worker->welcomed ? HEARTBEAT_SECONDS : HELLO_SECONDS);
        break;
    case EVENT_SHUTDOWN:
        send_signal(outbox, LLOYD__WORKER_MESSAGE__KIND_GOODBYE);
        end_jobs_but(worker, NULL);
        break;
    }
    reap_jobs(worker);
}

struct worker *worker_new(const char *name, const struct engine *engine)
{
    struct worker *worker = alloc_zeroed(1, sizeof *worker);
    worker->core.handle = handle;
    worker->name = alloc_printf("%s", name);
    worker->engine = *engine;
    return worker;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    end_jobs_but(worker, NULL);
    reap_jobs(worker);
    shard_store_free(&worker->store);
    free(worker->name);
    free(worker);
}

struct core *worker_core(struct worker *worker)
{
    return &worker->core;
}

void worker_lend_shard(struct worker *worker, uint64_t dataset, const struct shard *shard)
{
    shard_store_add(&worker->store, (struct held_shard){dataset, *shard, NULL});
}
