#include "master/data/transfers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/data/placement.h"
#include "master/data/uploads.h"

#define RESTING_TICKS 30

struct transfer {
    struct dataset *dataset;
    uint64_t offset;
    struct node *from; /* NULL in an upload, and the same as `to` in a check */
    struct node *to;
    struct buffer *rows; /* NULL until `from` has sent them */
    struct caller caller;
    struct retry retry;
    TAILQ_ENTRY(transfer) link;
};

static struct dataset_shard *shard_of(const struct transfer *transfer)
{
    return dataset_shard_at(transfer->dataset, transfer->offset);
}

static void push(struct master *master, const struct transfer *transfer)
{
    struct draft draft;
    const struct dataset_shard *shard = shard_of(transfer);
    if (transfer->from && !transfer->rows) {
        Lloyd__Shard *order = order_draft(&draft, transfer->from == transfer->to
                                                      ? LLOYD__MASTER_MESSAGE__KIND_CHECK_SHARD
                                                      : LLOYD__MASTER_MESSAGE__KIND_SEND_SHARD);
        *order = *dataset_wire_shard(transfer->dataset, shard, &draft.arena);
        order_send(master, transfer->from->peer, &draft, NULL);
        return;
    }
    Lloyd__StoreShard *order = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_STORE_SHARD);
    order->shard = dataset_wire_shard(transfer->dataset, shard, &draft.arena);
    order->shape = wire_shape(&draft.arena, transfer->dataset->shape);
    order->shape->rows = shard->rows;
    order_send(master, transfer->to->peer, &draft, transfer->rows);
}

static void start(struct master *master, struct transfer settings)
{
    struct transfer *transfer = alloc_copy(&settings, 1, sizeof settings);
    TAILQ_INSERT_TAIL(&master->transfers, transfer, link);
    push(master, transfer);
}

static void end(struct master *master, struct transfer *transfer)
{
    TAILQ_REMOVE(&master->transfers, transfer, link);
    master->due.placement |= transfer->from != NULL;
    buffer_release(transfer->rows);
    free(transfer);
}

void transfer_upload(struct master *master, struct dataset *dataset,
                     const struct dataset_shard *shard, struct buffer *rows, struct node *to,
                     struct caller caller)
{
    start(master, (struct transfer){dataset, shard->offset, NULL, to, buffer_retain(rows),
                                    .caller = caller});
}

void transfer_copy(struct master *master, struct dataset *dataset,
                   const struct dataset_shard *shard, struct node *from, struct node *to)
{
    start(master, (struct transfer){dataset, shard->offset, from, .to = to});
}

void transfer_check(struct master *master, struct dataset *dataset,
                    const struct dataset_shard *shard, struct node *holder)
{
    transfer_copy(master, dataset, shard, holder, holder);
}

static bool is_about(const struct transfer *transfer, const Lloyd__ShardReply *reply)
{
    return reply->shard && transfer->dataset->id == reply->shard->dataset &&
           transfer->offset == reply->shard->offset;
}

void transfer_on_sent(struct master *master, const struct node *from,
                      const Lloyd__ShardReply *reply, struct buffer *rows)
{
    TAILQ_FOREACH_SAFE (transfer, &master->transfers) {
        if (transfer->from != from || transfer->to == from || transfer->rows ||
            !is_about(transfer, reply))
            continue;
        if (reply->failure || !rows) {
            placement_disclaim(master, from, transfer->dataset->id, transfer->offset);
            end(master, transfer);
        } else {
            transfer->rows = buffer_retain(rows);
            transfer->retry = (struct retry){0};
            push(master, transfer);
        }
    }
}

/* The first worker to store an uploaded shard gives it its checksum. */
static bool accept_replica(struct master *master, struct node *to, struct dataset_shard *shard,
                           const Lloyd__ShardReply *reply, struct error *error)
{
    if (reply->failure)
        return wire_read_failure(reply->failure, error);
    if (!shard->checksum) {
        shard->checksum = reply->shard->checksum;
        shard->bytes = reply->shard->bytes;
    }
    placement_claim(master, to, reply->shard);
    if (!shard_is_held_by(shard, to))
        return error_set(error, ERROR_FAILED, "it stored other rows than it was sent");
    shard->voucher = to;
    shard->vouched = master->now;
    return master->due.schedule = true;
}

void transfer_on_stored(struct master *master, struct node *to, const Lloyd__ShardReply *reply)
{
    struct transfer *transfer = NULL;
    TAILQ_FOREACH_SAFE (other, &master->transfers)
        transfer = other->to == to && is_about(other, reply) ? other : transfer;
    if (!transfer)
        return;
    const struct transfer ended = *transfer;
    end(master, transfer);
    struct error error;
    if (accept_replica(master, to, shard_of(&ended), reply, &error)) {
        master->counts.shards_copied += ended.from && ended.from != to;
        if (!ended.from)
            upload_on_replica(master, ended.dataset, shard_of(&ended), ended.caller);
        return;
    }
    error_prefix(&error, "worker %s", to->record.name);
    if (ended.from == to) {
        placement_disclaim(master, to, ended.dataset->id, ended.offset);
    } else if (ended.from) {
        outbox_log(master->outbox, "a shard of dataset %" PRIu64 " was not copied: %s",
                   ended.dataset->id, error.message);
        to->resting_ticks = RESTING_TICKS;
    } else {
        dataset_abandon(master, ended.dataset, &error);
    }
}

size_t transfers_count(const struct master *master, const struct dataset *dataset,
                       const struct dataset_shard *shard, const struct node *to)
{
    size_t count = 0;
    TAILQ_FOREACH_SAFE (transfer, &master->transfers)
        count += transfer->dataset == dataset && (!shard || transfer->offset == shard->offset) &&
                 (!to || transfer->to == to);
    return count;
}

uint64_t transfers_rows_to(const struct master *master, const struct dataset *dataset,
                           const struct node *to)
{
    uint64_t rows = 0;
    TAILQ_FOREACH_SAFE (transfer, &master->transfers)
        rows += transfer->dataset == dataset && transfer->to == to && transfer->from != to
                    ? shard_of(transfer)->rows
                    : 0;
    return rows;
}

size_t transfers_copying(const struct master *master)
{
    size_t count = 0;
    TAILQ_FOREACH_SAFE (transfer, &master->transfers)
        count += transfer->from != NULL;
    return count;
}

/* An upload goes to another worker if there is one, or makes do with the replicas that it has. */
static void redirect_upload(struct master *master, struct transfer *transfer)
{
    const struct transfer lost = *transfer;
    const struct dataset_shard *shard = shard_of(transfer);
    placement_weigh(master, lost.dataset);
    struct node *other = placement_choose(master, lost.dataset, shard);
    if (other) {
        transfer->to = other;
        push(master, transfer);
        return;
    }
    end(master, transfer);
    if (shard->holder_count || transfers_count(master, lost.dataset, shard, NULL)) {
        upload_on_replica(master, lost.dataset, shard, lost.caller);
        return;
    }
    struct error why;
    error_set(&why, ERROR_FAILED, "worker %s was lost, and no other could take its rows",
              lost.to->record.name);
    dataset_abandon(master, lost.dataset, &why);
}

/* A copy whose rows have left their source goes on without it: they may be the last. */
static struct transfer *first_involving(const struct master *master, const struct node *node)
{
    TAILQ_FOREACH_SAFE (transfer, &master->transfers)
        if (transfer->to == node || (transfer->from == node && !transfer->rows))
            return transfer;
    return NULL;
}

/* Dealing with one may end others, so the search starts over each time. */
void transfers_on_node_lost(struct master *master, const struct node *node)
{
    for (struct transfer *transfer; (transfer = first_involving(master, node));)
        (transfer->from ? end : redirect_upload)(master, transfer);
}

void transfers_end_of_dataset(struct master *master, const struct dataset *dataset)
{
    TAILQ_FOREACH_SAFE (transfer, &master->transfers)
        if (transfer->dataset == dataset)
            end(master, transfer);
}

void transfers_tick(struct master *master)
{
    TAILQ_FOREACH_SAFE (transfer, &master->transfers)
        if (retry_is_due(&transfer->retry, transfer->rows))
            push(master, transfer);
}
