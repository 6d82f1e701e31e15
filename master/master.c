/* The master's events, and where each goes. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/base/clients.h"
#include "master/data/attach.h"
#include "master/data/placement.h"
#include "master/data/transfers.h"
#include "master/data/uploads.h"
#include "master/jobs/job_requests.h"
#include "master/jobs/queue.h"
#include "master/jobs/runs.h"
#include "master/lifetimes.h"
#include "master/membership.h"
#include "master/status.h"

#define REQUEST(name) LLOYD__CLIENT_REQUEST__KIND_##name
#define FROM_WORKER(name) LLOYD__WORKER_MESSAGE__KIND_##name

static bool serve(struct master *master, struct caller caller, const Lloyd__ClientRequest *request,
                  struct buffer *body, struct error *error)
{
    switch (request->kind_case) {
    case REQUEST(GREET):
        reply_done(master, caller);
        return true;
    case REQUEST(GOODBYE):
        client_remove(master, client_find(master, caller.peer));
        return true;
    case REQUEST(STATUS):
        status_answer(master, caller);
        return true;
    case REQUEST(CREATE_DATASET):
        return upload_create(master, caller, request->create_dataset, error);
    case REQUEST(APPEND_ROWS):
        return upload_append(master, caller, request->append_rows, body, error);
    case REQUEST(ATTACH_DATASET):
        return attach_create(master, caller, request->attach_dataset, error);
    case REQUEST(LIST_DATASETS):
        datasets_list(master, caller);
        return true;
    case REQUEST(SHOW_DATASET):
        return dataset_show(master, caller, request->show_dataset->name, error);
    case REQUEST(REMOVE_DATASET):
        return dataset_remove(master, caller, request->remove_dataset->name, error);
    case REQUEST(SUBMIT):
        return job_submit(master, caller, request->submit, body, error);
    case REQUEST(WAIT):
        return serve_wait(master, caller, request->wait, error);
    case REQUEST(READ_LABELS):
        return serve_read_labels(master, caller, request->read_labels, error);
    case REQUEST(LIST_JOBS):
        serve_list_jobs(master, caller);
        return true;
    case REQUEST(SHOW_JOB):
        return serve_show_job(master, caller, request->show_job->job, error);
    case REQUEST(RELEASE_JOB):
        return serve_release_job(master, caller, request->release_job->job, error);
    case REQUEST(STOP_JOB):
        return serve_stop_job(master, caller, request->stop_job->job, error);
    case REQUEST(CANCEL_JOB):
        return serve_cancel_job(master, caller, request->cancel_job->job, error);
    case REQUEST(REMOVE_JOB):
        return serve_remove_job(master, caller, request->remove_job->job, error);
    case REQUEST(DRAIN_WORKER):
        return node_drain(master, caller, request->drain_worker->name, error);
    case REQUEST(FORGET_WORKER):
        return node_forget(master, caller, request->forget_worker->name, error);
    default:
        return error_set(error, ERROR_INPUT, "the master does not know that request");
    }
}

static void on_client_message(struct master *master, const struct message *message,
                              struct arena *arena)
{
    client_greet(master, message->peer);
    struct error error;
    const Lloyd__ClientRequest *request =
        wire_unpack(arena, &lloyd__client_request__descriptor, message->head, &error);
    const struct caller caller = {message->peer, request ? request->id : 0};
    if (!request || !serve(master, caller, request, message->body, &error))
        reply_failure(master, caller, &error);
}

static void on_heartbeat(struct master *master, const struct node *node,
                         const Lloyd__Heartbeat *heartbeat)
{
    for (size_t i = 0; i < heartbeat->n_runs; i++)
        run_on_busy(master, node, heartbeat->runs[i]);
    for (size_t i = 0; i < heartbeat->n_imports; i++)
        attach_on_busy(master, node, heartbeat->imports[i]);
}

static void hear(struct master *master, struct node *node, const Lloyd__WorkerMessage *head,
                 struct buffer *body)
{
    node->silent_ticks = 0;
    switch (head ? head->kind_case : FROM_WORKER(_NOT_SET)) {
    case FROM_WORKER(HEARTBEAT):
        on_heartbeat(master, node, head->heartbeat);
        break;
    case FROM_WORKER(GOODBYE):
        node_lose(master, node, "it was stopped");
        break;
    case FROM_WORKER(SHARD_STORED):
        transfer_on_stored(master, node, head->shard_stored);
        break;
    case FROM_WORKER(SHARD_SENT):
        transfer_on_sent(master, node, head->shard_sent, body);
        break;
    case FROM_WORKER(SHARD_LOST):
        outbox_log(master->outbox, "worker %s lost a shard of dataset %" PRIu64, node->record.name,
                   head->shard_lost->dataset);
        placement_disclaim(master, node, head->shard_lost->dataset, head->shard_lost->offset);
        runs_on_damage(master, node, head->shard_lost->dataset, head->shard_lost->offset);
        break;
    case FROM_WORKER(STEP_REPLY):
        run_on_reply(master, node, head->step_reply, body);
        break;
    case FROM_WORKER(PROBED):
        attach_on_probed(master, node, head->probed);
        break;
    case FROM_WORKER(COUNTED):
        attach_on_counted(master, node, head->counted);
        break;
    case FROM_WORKER(IMPORTED):
        attach_on_imported(master, node, head->imported);
        break;
    default:
        node_lose(master, node, "it sent a malformed message");
    }
}

static void on_worker_message(struct master *master, const struct message *message,
                              struct arena *arena)
{
    const Lloyd__WorkerMessage *head =
        wire_unpack(arena, &lloyd__worker_message__descriptor, message->head, &(struct error){0});
    struct node *node = node_at(master, message->peer);
    struct draft draft;
    if (head && head->kind_case == FROM_WORKER(HELLO)) {
        node_on_hello(master, message, head->hello);
    } else if (node && node->record.key == message->key) {
        hear(master, node, head, message->body);
    } else {
        order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_STRANGER);
        order_send(master, message->peer, &draft, NULL);
    }
}

static void on_peer_gone(struct master *master, struct peer peer)
{
    struct client *client = client_find(master, peer);
    struct node *node = node_at(master, peer);
    if (client) {
        datasets_on_client_lost(master, peer);
        client_remove(master, client);
    }
    if (node)
        node_lose(master, node, "its connection closed");
}

static void tick(struct master *master)
{
    clients_tick(master);
    nodes_tick(master);
    nodes_lose_the_silent(master);
    datasets_tick(master);
    transfers_tick(master);
    runs_tick(master);
    jobs_tick(master);
    journal_tick(master);
    master->due.datasets = master->due.placement = true;
    master->due.schedule = master->due.roll_call = true;
    master->outbox->deadline = master->now + TICK_SECONDS;
}

static void do_what_is_due(struct master *master)
{
    /* A worker that has just joined takes no orders before its roll call. */
    if (master->due.roll_call)
        nodes_call_roll(master);
    master->due.roll_call = false;
    if (master->due.schedule)
        jobs_schedule(master);
    if (master->due.datasets)
        datasets_review(master);
    if (master->due.placement)
        placement_review(master);
    if (master->due.roll_call)
        nodes_call_roll(master);
    memset(&master->due, 0, sizeof master->due);
}

static void handle(struct core *core, const struct event *event, struct outbox *outbox)
{
    struct master *master = (struct master *)core;
    struct arena arena = {0};
    master->now = event->now;
    master->date = event->date;
    master->outbox = outbox;
    switch (event->kind) {
    case EVENT_MESSAGE:
        if (event->message.peer.port == MASTER_PORT_CLIENTS)
            on_client_message(master, &event->message, &arena);
        else
            on_worker_message(master, &event->message, &arena);
        break;
    case EVENT_PEER_GONE:
        on_peer_gone(master, event->message.peer);
        break;
    case EVENT_TASK_DONE:
        if (!journal_on_task_done(master, event->task))
            run_on_task_done(master, event->task);
        break;
    case EVENT_DEADLINE:
        tick(master);
        break;
    case EVENT_SHUTDOWN:
        master->stopping = true;
        jobs_shut_down(master);
        break;
    }
    if (!master->stopping)
        do_what_is_due(master);
    arena_free(&arena);
}

static bool load_cluster(void *context, const struct record *record, struct error *error)
{
    struct master *master = context;
    struct arena arena = {0};
    const Lloyd__ClusterRecord *stored =
        wire_unpack_own(&arena, &lloyd__cluster_record__descriptor, record->value, error);
    if (stored) {
        master->cluster.cluster = stored->cluster;
        master->cluster.starts = stored->starts;
        master->cluster.n_dataset_ids = stored->n_dataset_ids;
        master->cluster.dataset_ids =
            alloc_copy(stored->dataset_ids, stored->n_dataset_ids, sizeof *stored->dataset_ids);
        master->cluster.last_job = stored->last_job;
    }
    arena_free(&arena);
    return stored != NULL;
}

/* Workers may still have runs from before the restart, so the new ones get higher numbers. */
static bool count_this_start(struct master *master, struct error *error)
{
    master->last_run = ++master->cluster.starts << 32;
    struct store *store = master->options.store;
    const struct record record = {LLOYD__RECORD_KIND__RECORD_CLUSTER, 0,
                                  wire_pack(&master->cluster)};
    const bool counted = store->commit(store, &record, 1, error);
    buffer_release(record.value);
    return counted;
}

struct master *master_open(const struct master_options *options, struct error *error)
{
    struct master *master = alloc_zeroed(1, sizeof *master);
    master->core.handle = handle;
    master->options = *options;
    lloyd__cluster_record__init(&master->cluster);
    master->cluster.cluster = options->cluster;
    TAILQ_INIT(&master->clients);
    TAILQ_INIT(&master->nodes);
    TAILQ_INIT(&master->datasets);
    TAILQ_INIT(&master->transfers);
    TAILQ_INIT(&master->jobs);
    TAILQ_INIT(&master->runs);
    TAILQ_INIT(&master->journal);
    struct store *store = options->store;
    if (store->scan(store, LLOYD__RECORD_KIND__RECORD_CLUSTER, load_cluster, master, error) &&
        store->scan(store, LLOYD__RECORD_KIND__RECORD_WORKER, node_load, master, error) &&
        store->scan(store, LLOYD__RECORD_KIND__RECORD_DATASET, dataset_load, master, error) &&
        store->scan(store, LLOYD__RECORD_KIND__RECORD_JOB, job_load, master, error) &&
        count_this_start(master, error))
        return master;
    master_free(master);
    return NULL;
}

void master_free(struct master *master)
{
    if (!master)
        return;
    TAILQ_FOREACH_SAFE (client, &master->clients)
        free(client);
    journal_free(master);
    runs_free(master);
    jobs_free(master);
    datasets_free(master);
    nodes_free(master);
    free(master->cluster.dataset_ids);
    free(master);
}

struct core *master_core(struct master *master)
{
    return &master->core;
}
