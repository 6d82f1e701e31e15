#include "tests/sim/cluster.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "master/master.h"
#include "proto/steps.pb-c.h"
#include "worker/worker.h"

#define MOST_WORKERS 8
#define DATASET 1
#define FAULT_ODDS 6

/* The nodes after the workers. */
enum {
    MASTER = MOST_WORKERS,
    CLIENT
};

struct delivery {
    size_t node;
    struct event event;
};

struct cluster {
    struct cluster_plan plan;
    struct core *cores[MASTER + 1];
    struct delivery *pending;
    size_t count, capacity;
    uint64_t job, rows;
    struct outcome outcome;
};

static void post(struct cluster *cluster, size_t node, struct event event)
{
    buffer_retain(event.message.head);
    buffer_retain(event.message.body);
    cluster->pending = alloc_reserve(cluster->pending, &cluster->capacity, cluster->count + 1,
                                     sizeof *cluster->pending);
    cluster->pending[cluster->count++] = (struct delivery){node, event};
}

static void post_draft(struct cluster *cluster, size_t node, struct draft *draft,
                       struct buffer *body)
{
    struct message message = {.head = draft_finish(draft), .body = body};
    post(cluster, node, (struct event){EVENT_MESSAGE, .message = message});
    message_release(&message);
}

static bool unlucky(struct cluster *cluster)
{
    return cluster->plan.faults && roll(&cluster->plan.dice, FAULT_ODDS) == 0;
}

/* A roll call without the job makes a worker drop it, as a restart would. */
static void make_forget(struct cluster *cluster, size_t worker)
{
    struct draft draft;
    Lloyd__RollCall *call = draft_begin(&draft, &lloyd__master_message__descriptor,
                                        LLOYD__MASTER_MESSAGE__KIND_ROLL_CALL);
    call->datasets = wire_new(&draft.arena, &lloyd__roll_call__living__descriptor);
    post_draft(cluster, worker, &draft, NULL);
}

static void route(struct cluster *cluster, size_t from, struct message message)
{
    size_t to = MASTER;
    if (from == MASTER)
        to = message.peer.port == MASTER_PORT_CLIENTS ? CLIENT : message.peer.id;
    message.peer = from == MASTER ? (struct peer){0} : (struct peer){MASTER_PORT_WORKERS, from};
    const struct event event = {EVENT_MESSAGE, .message = message};
    post(cluster, to, event);
    if (to != CLIENT && unlucky(cluster))
        post(cluster, to, event);
}

static void count_rebuild(struct cluster *cluster, const struct message *message)
{
    struct arena arena = {0};
    const Lloyd__WorkerMessage *head = wire_unpack(&arena, &lloyd__worker_message__descriptor,
                                                   message->head, &cluster->outcome.error);
    cluster->outcome.rebuilds +=
        head->kind_case == LLOYD__WORKER_MESSAGE__KIND_STEP_REPLY &&
        head->step_reply->outcome == LLOYD__STEP_REPLY__OUTCOME__NEEDS_STATE;
    arena_free(&arena);
}

static void run_core(struct cluster *cluster, struct delivery delivery)
{
    struct outbox outbox = {0};
    struct core *core = cluster->cores[delivery.node];
    if (delivery.event.kind == EVENT_TASK_DONE)
        delivery.event.task->run(delivery.event.task);
    core->handle(core, &delivery.event, &outbox);
    for (size_t a = 0; a < outbox.count; a++) {
        const struct action *action = &outbox.actions[a];
        if (action->kind == ACTION_RUN)
            post(cluster, delivery.node, (struct event){EVENT_TASK_DONE, .task = action->task});
        if (action->kind == ACTION_SEND)
            route(cluster, delivery.node, action->message);
        if (action->kind == ACTION_SEND && delivery.node != MASTER)
            count_rebuild(cluster, &action->message);
    }
    outbox_clear(&outbox);
}

static void ask_for_labels(struct cluster *cluster)
{
    if (cluster->outcome.labels.rows == cluster->rows)
        return;
    struct draft draft;
    Lloyd__ReadLabels *request = draft_begin(&draft, &lloyd__client_request__descriptor,
                                             LLOYD__CLIENT_REQUEST__KIND_READ_LABELS);
    request->job = cluster->job;
    request->first_row = cluster->outcome.labels.rows;
    post_draft(cluster, MASTER, &draft, NULL);
}

static void append_first_table(struct table *table, const struct buffer *body, struct arena *arena)
{
    struct error error;
    Lloyd__Table *wire =
        wire_item(wire_unpack(arena, &lloyd__data_collection__descriptor, body, &error), 0);
    const struct shape any = {(enum value_type)wire->shape->type, ANY_SIZE, ANY_SIZE,
                              wire->shape->sparse};
    struct table rows;
    const bool valid = wire_read_table(wire, any, &rows, &error);
    assert(valid);
    table_append(table, &rows);
}

static void run_client(struct cluster *cluster, const struct message *message)
{
    struct outcome *outcome = &cluster->outcome;
    struct arena arena = {0};
    const Lloyd__ClientReply *reply =
        wire_unpack(&arena, &lloyd__client_reply__descriptor, message->head, &outcome->error);
    if (reply->kind_case == LLOYD__CLIENT_REPLY__KIND_FAILURE) {
        wire_read_failure(reply->failure, &outcome->error);
    } else if (reply->kind_case == LLOYD__CLIENT_REPLY__KIND_FIT_DONE) {
        cluster->job = reply->fit_done->job;
        outcome->cost = reply->fit_done->cost;
        outcome->iterations = reply->fit_done->iterations;
        outcome->converged = reply->fit_done->converged;
        append_first_table(&outcome->centres, message->body, &arena);
        ask_for_labels(cluster);
    } else if (reply->kind_case == LLOYD__CLIENT_REPLY__KIND_LABELS) {
        append_first_table(&outcome->labels, message->body, &arena);
        ask_for_labels(cluster);
    }
    arena_free(&arena);
}

/* Only a worker with nothing under way forgets: nothing here sends a lost request again. */
static void forget_if_idle(struct cluster *cluster, size_t worker)
{
    for (size_t i = 0; i < cluster->count; i++)
        if (cluster->pending[i].node == worker || cluster->pending[i].node == MASTER)
            return;
    make_forget(cluster, worker);
    struct delivery delivery = cluster->pending[--cluster->count];
    run_core(cluster, delivery);
    message_release(&delivery.event.message);
}

static void run_until_quiet(struct cluster *cluster)
{
    while (cluster->count) {
        const size_t next = cluster->plan.faults ? roll(&cluster->plan.dice, cluster->count) : 0;
        struct delivery delivery = cluster->pending[next];
        memmove(cluster->pending + next, cluster->pending + next + 1,
                (--cluster->count - next) * sizeof delivery);
        if (delivery.node == MASTER && delivery.event.kind == EVENT_TASK_DONE && unlucky(cluster))
            forget_if_idle(cluster, roll(&cluster->plan.dice, cluster->plan.workers));
        if (delivery.node == CLIENT)
            run_client(cluster, &delivery.event.message);
        else
            run_core(cluster, delivery);
        message_release(&delivery.event.message);
    }
}

static void deal_shards(struct cluster *cluster, struct master *master, struct worker **workers,
                        const struct table *rows)
{
    dice_t *dice = &cluster->plan.dice;
    const size_t shards = MIN(cluster->plan.shards, rows->rows);
    size_t *sizes = alloc_array(shards, sizeof *sizes);
    for (size_t s = 0, offset = 0; s < shards; offset += sizes[s++]) {
        const size_t most = rows->rows - offset - (shards - s - 1);
        sizes[s] = s + 1 == shards ? most : 1 + roll(dice, most);
        worker_lend_shard(workers[roll(dice, cluster->plan.workers)], DATASET,
                          &(struct shard){offset, table_slice(rows, offset, sizes[s]), NULL});
    }
    master_expect_dataset(master, table_shape(rows), sizes, shards);
    free(sizes);
}

struct outcome cluster_fit(struct cluster_plan plan, const struct table *rows,
                           const struct table *start, Lloyd__Fit request)
{
    struct cluster cluster = {.plan = plan, .rows = rows->rows};
    struct master *master = master_new(&(struct master_options){0, memory_size(), plan.engine});
    struct worker *workers[MOST_WORKERS];
    cluster.cores[MASTER] = master_core(master);
    for (size_t w = 0; w < plan.workers; w++) {
        workers[w] = worker_new("simulated", &plan.engine);
        cluster.cores[w] = worker_core(workers[w]);
        post(&cluster, w, (struct event){.kind = EVENT_DEADLINE});
    }
    deal_shards(&cluster, master, workers, rows);

    struct draft draft;
    request.dataset = DATASET;
    *(Lloyd__Fit *)draft_begin(&draft, &lloyd__client_request__descriptor,
                               LLOYD__CLIENT_REQUEST__KIND_FIT) = request;
    struct buffer *body = start ? wire_pack(wire_table(&draft.arena, start)) : NULL;
    post_draft(&cluster, MASTER, &draft, body);
    run_until_quiet(&cluster);
    if (!cluster.outcome.error.kind && cluster.outcome.labels.rows != rows->rows)
        error_set(&cluster.outcome.error, ERROR_FAILED, "the cluster went quiet with no result");

    master_free(master);
    for (size_t w = 0; w < plan.workers; w++)
        worker_free(workers[w]);
    free(cluster.pending);
    return cluster.outcome;
}

const char *outcome_difference(const struct outcome *a, const struct outcome *b)
{
    if (a->error.kind || b->error.kind)
        return a->error.kind ? a->error.message : b->error.message;
    if (a->iterations != b->iterations || a->converged != b->converged)
        return "the iterations";
    if (!tables_equal(&a->centres, &b->centres))
        return "the centres";
    if (!tables_equal(&a->labels, &b->labels))
        return "the labels";
    return a->cost != b->cost ? "the cost" : NULL;
}

void outcome_free(struct outcome *outcome)
{
    table_free(&outcome->centres);
    table_free(&outcome->labels);
}
