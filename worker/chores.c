#include "worker/chores.h"

#include "worker/lanes.h"

#define SCRUB_REST_TICKS 30

static void report_shard(struct worker *worker, Lloyd__WorkerMessage__KindCase kind,
                         const struct chore *chore, struct buffer *body)
{
    struct draft draft;
    Lloyd__ShardReply *reply = report_draft(&draft, kind);
    reply->shard = wire_shard(&draft.arena, &chore->label);
    reply->failure = chore->error.kind ? wire_failure(&draft.arena, &chore->error) : NULL;
    report_send(worker, &draft, body);
}

/* --- The identity --- */

static void save_identity(struct task *task)
{
    struct chore *chore = (struct chore *)task;
    const Lloyd__Hello *hello = chore->request;
    struct vault *vault = chore->options->vault;
    vault->set_identity(vault, (struct identity){hello->worker, hello->cluster}, &chore->error);
}

static void identity_saved(struct worker *worker, struct chore *chore)
{
    if (chore->error.kind)
        outbox_log(worker->outbox, "%s", chore->error.message);
    else
        worker->identity.cluster = ((const Lloyd__Hello *)chore->request)->cluster;
}

void chore_save_identity(struct worker *worker, uint64_t cluster)
{
    Lloyd__Hello hello = LLOYD__HELLO__INIT;
    hello.worker = worker->identity.worker;
    hello.cluster = cluster;
    lane_add(worker, &worker->shard_lane,
             (struct chore){.task.run = save_identity, .done = identity_saved}, &hello);
}

/* --- Storing --- */

static bool unpack_rows(struct chore *chore, struct table *rows)
{
    const Lloyd__StoreShard *order = chore->request;
    struct shape shape;
    Lloyd__Table *wire =
        wire_unpack(&chore->arena, &lloyd__table__descriptor, chore->body, &chore->error);
    if (!wire || !wire_read_data_shape(order->shape, &shape, &chore->error))
        return false;
    if (shape.sparse && wire->shape)
        shape.columns = MIN(wire->shape->columns, shape.columns);
    return wire_read_table(wire, shape, rows, &chore->error);
}

static void store(struct task *task)
{
    struct chore *chore = (struct chore *)task;
    const uint64_t expected = ((const Lloyd__StoreShard *)chore->request)->shard->checksum;
    struct table rows;
    if (!unpack_rows(chore, &rows))
        return;
    const struct shard_label label = shard_label(chore->label.dataset, chore->label.offset, &rows);
    /* Not the whole label: the core reads the rest while this runs. */
    chore->label.rows = label.rows;
    chore->label.bytes = label.bytes;
    chore->label.checksum = label.checksum;
    if (expected && expected != label.checksum)
        error_set(&chore->error, ERROR_FAILED, "a shard was damaged on its way");
    else
        chore->options->vault->store(chore->options->vault, &chore->label, &rows, &chore->error);
}

static void stored(struct worker *worker, struct chore *chore)
{
    if (chore->error.kind)
        outbox_log(worker->outbox, "could not store a shard: %s", chore->error.message);
    else
        shard_index_put(&worker->shards, &chore->label);
    report_shard(worker, LLOYD__WORKER_MESSAGE__KIND_SHARD_STORED, chore, NULL);
}

/* The next shard is unpacked while this one is synced, so that the disk has no rest. */
void chore_store(struct worker *worker, const Lloyd__StoreShard *order, struct buffer *rows)
{
    if (order->shard)
        lane_add(worker, &worker->shard_lane,
                 (struct chore){.task.run = store,
                                .done = stored,
                                .label = {order->shard->dataset, order->shard->offset},
                                .body = rows,
                                .overlaps = true},
                 order);
}

/* --- Reading --- */

void shard_report_lost(struct worker *worker, const struct shard_label *label,
                       const struct error *why)
{
    struct held_shard *held = shard_index_find(&worker->shards, label->dataset, label->offset);
    if (!held || held->damaged)
        return;
    held->damaged = true;
    outbox_log(worker->outbox, "lost a shard: %s", why->message);
    shard_say_lost(worker, label);
}

void shard_say_lost(struct worker *worker, const struct shard_label *label)
{
    struct draft draft;
    Lloyd__Shard *lost = report_draft(&draft, LLOYD__WORKER_MESSAGE__KIND_SHARD_LOST);
    *lost = *wire_shard(&draft.arena, label);
    report_send(worker, &draft, NULL);
}

static void read_shard(struct chore *chore, bool pack)
{
    struct open_shard shard = {0};
    struct vault *vault = chore->options->vault;
    chore->opening = vault->open(vault, &chore->label, &shard, &chore->error);
    if (chore->opening == SHARD_OPENED && pack)
        chore->body = wire_pack(wire_table(&chore->arena, &shard.rows));
    buffer_release(shard.memory);
}

static void check(struct task *task)
{
    read_shard((struct chore *)task, false);
}

static void checked(struct worker *worker, struct chore *chore)
{
    if (chore->opening == SHARD_LOST)
        shard_report_lost(worker, &chore->label, &chore->error);
}

static void pack(struct task *task)
{
    read_shard((struct chore *)task, true);
}

/* If it is only unavailable for now, the master will ask again. */
static void packed(struct worker *worker, struct chore *chore)
{
    checked(worker, chore);
    if (chore->opening != SHARD_UNAVAILABLE)
        report_shard(worker, LLOYD__WORKER_MESSAGE__KIND_SHARD_SENT, chore, chore->body);
}

void chore_send(struct worker *worker, const Lloyd__Shard *shard)
{
    lane_add(worker, &worker->shard_lane,
             (struct chore){.task.run = pack, .done = packed, .label = wire_read_shard(shard)},
             NULL);
}

static void vouched(struct worker *worker, struct chore *chore)
{
    checked(worker, chore);
    if (chore->opening != SHARD_UNAVAILABLE)
        report_shard(worker, LLOYD__WORKER_MESSAGE__KIND_SHARD_STORED, chore, NULL);
}

void chore_check(struct worker *worker, const Lloyd__Shard *shard)
{
    lane_add(worker, &worker->shard_lane,
             (struct chore){.task.run = check, .done = vouched, .label = wire_read_shard(shard)},
             NULL);
}

void chores_scrub(struct worker *worker)
{
    if (worker->scrubbed >= worker->shards.count) {
        worker->scrubbed = ++worker->scrub_rest % SCRUB_REST_TICKS ? worker->scrubbed : 0;
        return;
    }
    if (worker->shard_lane.first)
        return;
    const struct held_shard *held = &worker->shards.items[worker->scrubbed++];
    if (!held->damaged)
        lane_add(worker, &worker->shard_lane,
                 (struct chore){.task.run = check, .done = checked, .label = held->label}, NULL);
}

/* --- Removing --- */

static void remove_shard(struct task *task)
{
    const struct chore *chore = (struct chore *)task;
    chore->options->vault->remove(chore->options->vault, &chore->label);
}

static void forget_shard(struct worker *worker, struct chore *chore)
{
    const struct held_shard *held =
        shard_index_find(&worker->shards, chore->label.dataset, chore->label.offset);
    if (held)
        shard_index_remove(&worker->shards, held);
}

/* It is forgotten again afterwards, in case a store was ahead of it in the lane. */
void chore_remove(struct worker *worker, uint64_t dataset, uint64_t offset)
{
    struct chore chore = {
        .task.run = remove_shard, .done = forget_shard, .label = {dataset, offset}};
    forget_shard(worker, &chore);
    lane_add(worker, &worker->shard_lane, chore, NULL);
}
