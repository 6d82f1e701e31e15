/* The worker's events, and its standing with the master. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "worker/chores.h"
#include "worker/imports.h"
#include "worker/lanes.h"
#include "worker/requests.h"

#define HEARTBEAT_SECONDS 1.0
#define HELLO_SECONDS 0.1

#define ORDER(name) LLOYD__MASTER_MESSAGE__KIND_##name

static void say_hello(struct worker *worker)
{
    struct draft draft;
    Lloyd__Hello *hello = report_draft(&draft, LLOYD__WORKER_MESSAGE__KIND_HELLO);
    hello->name = (char *)worker->options.name;
    hello->worker = worker->identity.worker;
    hello->cluster = worker->identity.cluster;
    hello->memory = worker->options.memory;
    hello->memory_is_limit = worker->options.memory_is_limit;
    hello->threads = pool_threads(worker->options.engine.pool);
    hello->kernel = (char *)worker->options.engine.kernel->name;
    hello->shards = arena_alloc(&draft.arena, worker->shards.count, sizeof(Lloyd__Shard *));
    for (size_t s = 0; s < worker->shards.count; s++)
        if (!worker->shards.items[s].damaged)
            hello->shards[hello->n_shards++] =
                wire_shard(&draft.arena, &worker->shards.items[s].label);
    report_send(worker, &draft, NULL);
    /* It may have been found while the master could not hear, and after a job had used it. */
    for (size_t s = 0; s < worker->shards.count; s++)
        if (worker->shards.items[s].damaged)
            shard_say_lost(worker, &worker->shards.items[s].label);
}

static void send_heartbeat(struct worker *worker)
{
    struct draft draft;
    Lloyd__Heartbeat *heartbeat = report_draft(&draft, LLOYD__WORKER_MESSAGE__KIND_HEARTBEAT);
    requests_list_busy(worker, heartbeat, &draft.arena);
    if (worker->import_lane.first) {
        heartbeat->imports = &worker->import_lane.first->label.dataset;
        heartbeat->n_imports = 1;
    }
    report_send(worker, &draft, NULL);
}

static void drop_ended_datasets(struct worker *worker, const Lloyd__RollCall__Living *living)
{
    uint64_t last_living = 0;
    for (size_t s = worker->shards.count; s--;) {
        const struct shard_label label = worker->shards.items[s].label;
        if (label.dataset == last_living || is_living(living, label.dataset))
            last_living = label.dataset;
        else
            chore_remove(worker, label.dataset, label.offset);
    }
    for (struct chore *chore = worker->import_lane.first; chore; chore = chore->next)
        if (!is_living(living, chore->label.dataset))
            chore->unwanted = true;
}

static void on_roll_call(struct worker *worker, const Lloyd__RollCall *roll)
{
    if (worker->identity.cluster && worker->identity.cluster != roll->cluster)
        return;
    if (!worker->joined)
        outbox_log(worker->outbox, "joined cluster %016" PRIx64, roll->cluster);
    worker->joined = true;
    free(worker->refusal);
    worker->refusal = NULL;
    if (worker->identity.cluster != roll->cluster)
        chore_save_identity(worker, roll->cluster);
    if (roll->datasets)
        drop_ended_datasets(worker, roll->datasets);
    requests_keep(worker, roll->runs);
}

/* The master gives the runs of a worker that it has lost to others. */
static void on_cut_off(struct worker *worker)
{
    if (!worker->joined)
        return;
    outbox_log(worker->outbox, "lost the master");
    outbox_forget(worker->outbox, THE_MASTER);
    worker->joined = false;
    requests_keep(worker, NULL);
}

static void on_refusal(struct worker *worker, const Lloyd__Failure *refusal)
{
    if (worker->refusal && strcmp(worker->refusal, refusal->message) == 0)
        return;
    free(worker->refusal);
    worker->refusal = alloc_printf("%s", refusal->message);
    outbox_log(worker->outbox, "the master refused this worker: %s", worker->refusal);
}

static void obey(struct worker *worker, const Lloyd__MasterMessage *head, struct arena *arena,
                 struct buffer *body)
{
    switch (head->kind_case) {
    case ORDER(STORE_SHARD):
        chore_store(worker, head->store_shard, body);
        break;
    case ORDER(SEND_SHARD):
        chore_send(worker, head->send_shard);
        break;
    case ORDER(CHECK_SHARD):
        chore_check(worker, head->check_shard);
        break;
    case ORDER(DROP_SHARD):
        chore_remove(worker, head->drop_shard->dataset, head->drop_shard->offset);
        break;
    case ORDER(STEP_REQUEST):
        request_take(worker, head->step_request, arena, body);
        break;
    case ORDER(PROBE):
        import_probe(worker, head->probe);
        break;
    case ORDER(COUNT):
        import_count(worker, head->count);
        break;
    case ORDER(IMPORT):
        import_files(worker, head->import);
        break;
    default:
        break;
    }
}

/* It takes orders only after a roll call has shown that the master is its own. */
static void on_message(struct worker *worker, const struct message *message)
{
    struct arena arena = {0};
    const Lloyd__MasterMessage *head =
        wire_unpack(&arena, &lloyd__master_message__descriptor, message->head, &(struct error){0});
    const Lloyd__MasterMessage__KindCase kind = head ? head->kind_case : ORDER(_NOT_SET);
    if (kind == ORDER(ROLL_CALL))
        on_roll_call(worker, head->roll_call);
    else if (kind == ORDER(STRANGER))
        on_cut_off(worker);
    else if (kind == ORDER(REFUSAL))
        on_refusal(worker, head->refusal);
    else if (head && worker->joined)
        obey(worker, head, &arena, message->body);
    arena_free(&arena);
}

static void on_deadline(struct worker *worker, double now)
{
    requests_on_beat(worker);
    if (worker->joined) {
        send_heartbeat(worker);
        chores_scrub(worker);
    } else {
        say_hello(worker);
    }
    worker->outbox->deadline =
        now + (worker->joined || worker->refusal ? HEARTBEAT_SECONDS : HELLO_SECONDS);
}

static void shut_down(struct worker *worker)
{
    struct draft draft;
    report_draft(&draft, LLOYD__WORKER_MESSAGE__KIND_GOODBYE);
    report_send(worker, &draft, NULL);
    worker->stopping = true;
    requests_keep(worker, NULL);
    if (worker->import_lane.first)
        worker->import_lane.first->unwanted = true;
}

static void handle(struct core *core, const struct event *event, struct outbox *outbox)
{
    struct worker *worker = (struct worker *)core;
    worker->outbox = outbox;
    switch (event->kind) {
    case EVENT_MESSAGE:
        on_message(worker, &event->message);
        break;
    case EVENT_PEER_GONE:
        on_cut_off(worker);
        break;
    case EVENT_TASK_DONE:
        if (!request_on_task_done(worker, event->task))
            lanes_on_task_done(worker, event->task);
        break;
    case EVENT_DEADLINE:
        on_deadline(worker, event->now);
        break;
    case EVENT_SHUTDOWN:
        shut_down(worker);
        break;
    }
}

struct worker *worker_open(const struct worker_options *options, struct error *error)
{
    struct worker *worker = alloc_zeroed(1, sizeof *worker);
    worker->core.handle = handle;
    worker->options = *options;
    struct vault *vault = options->vault;
    struct shard_label *labels = NULL;
    size_t count = 0;
    bool opened = vault->survey(vault, &worker->identity, &labels, &count, error);
    for (size_t s = 0; s < count; s++)
        shard_index_put(&worker->shards, &labels[s]);
    free(labels);
    if (opened && !worker->identity.worker) {
        worker->identity.worker = options->id;
        opened = vault->set_identity(vault, worker->identity, error);
    }
    if (opened)
        return worker;
    worker_free(worker);
    return NULL;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    requests_free(worker);
    lanes_free(worker);
    free(worker->shards.items);
    free(worker->refusal);
    free(worker);
}

struct core *worker_core(struct worker *worker)
{
    return &worker->core;
}

bool worker_has_joined(const struct worker *worker)
{
    return worker->joined;
}
