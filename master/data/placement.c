#include "master/data/placement.h"

#include "common/base/numbers.h"
#include "master/data/transfers.h"

/* At a time, so that copying never starves the jobs. */
#define MOST_COPIES 4
#define VOUCHER_SECONDS 30

bool shard_is_held_by(const struct dataset_shard *shard, const struct node *node)
{
    for (unsigned h = 0; h < shard->holder_count; h++)
        if (shard->holders[h] == node)
            return true;
    return false;
}

static void remove_holder(struct dataset_shard *shard, const struct node *node)
{
    shard->voucher = shard->voucher == node ? NULL : shard->voucher;
    for (unsigned h = 0; h < shard->holder_count; h++)
        if (shard->holders[h] == node)
            shard->holders[h] = shard->holders[--shard->holder_count];
}

static struct dataset_shard *find_shard(const struct master *master, uint64_t id, uint64_t offset)
{
    const struct dataset *dataset = dataset_by_id(master, id);
    return dataset ? dataset_shard_at(dataset, offset) : NULL;
}

void placement_claim(struct master *master, struct node *node, const Lloyd__Shard *claimed)
{
    struct dataset_shard *shard = find_shard(master, claimed->dataset, claimed->offset);
    if (shard && shard->checksum == claimed->checksum && shard->rows == claimed->rows &&
        !shard_is_held_by(shard, node) && shard->holder_count < COUNT_OF(shard->holders)) {
        shard->holders[shard->holder_count++] = node;
        shard->bytes = shard->bytes ? shard->bytes : claimed->bytes; /* if it was only expected */
    }
}

void placement_disclaim(struct master *master, const struct node *node, uint64_t dataset,
                        uint64_t offset)
{
    struct dataset_shard *shard = find_shard(master, dataset, offset);
    if (shard)
        remove_holder(shard, node);
    master->due.placement = true;
}

void placement_on_node_lost(struct master *master, const struct node *node)
{
    TAILQ_FOREACH_SAFE (dataset, &master->datasets)
        for (size_t s = 0; s < dataset->shard_count; s++)
            remove_holder(&dataset->shards[s], node);
}

void placement_weigh(const struct master *master, const struct dataset *dataset)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        node->load = transfers_rows_to(master, dataset, node);
    for (size_t s = 0; s < dataset->shard_count; s++)
        for (unsigned h = 0; h < dataset->shards[s].holder_count; h++)
            dataset->shards[s].holders[h]->load += dataset->shards[s].rows;
}

struct node *placement_choose(const struct master *master, const struct dataset *dataset,
                              const struct dataset_shard *shard)
{
    struct node *best = NULL;
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node_is_ready(node) && (!best || node->load < best->load) &&
            (!node->resting_ticks || dataset->state != DATASET_COMPLETE) &&
            !shard_is_held_by(shard, node) && !transfers_count(master, dataset, shard, node))
            best = node;
    return best;
}

static unsigned ready_holders(const struct dataset_shard *shard)
{
    unsigned count = 0;
    for (unsigned h = 0; h < shard->holder_count; h++)
        count += node_is_ready(shard->holders[h]);
    return count;
}

/* The one that should give the shard up first. */
static struct node *most_burdened(const struct dataset_shard *shard)
{
    struct node *worst = shard->holders[0];
    for (unsigned h = 1; h < shard->holder_count && node_is_ready(worst); h++)
        if (!node_is_ready(shard->holders[h]) || shard->holders[h]->load > worst->load)
            worst = shard->holders[h];
    return worst;
}

static void drop_replica(struct master *master, const struct dataset *dataset,
                         struct dataset_shard *shard, struct node *node)
{
    struct draft draft;
    Lloyd__Shard *order = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_DROP_SHARD);
    *order = *dataset_wire_shard(dataset, shard, &draft.arena);
    order_send(master, node->peer, &draft, NULL);
    remove_holder(shard, node);
    node->load -= shard->rows;
}

/* A copy goes only when one that stays has just been checked: the others might all be damaged. */
static void drop_surplus(struct master *master, struct dataset *dataset,
                         struct dataset_shard *shard, unsigned wanted)
{
    while (shard->holder_count > wanted && ready_holders(shard) >= wanted) {
        struct node *leaving = most_burdened(shard), **staying = shard->holders;
        if (shard->voucher && shard->voucher != leaving &&
            master->now < shard->vouched + VOUCHER_SECONDS) {
            drop_replica(master, dataset, shard, leaving);
            continue;
        }
        while (*staying == leaving || !node_is_ready(*staying))
            staying++;
        if (transfers_copying(master) < MOST_COPIES)
            transfer_check(master, dataset, shard, *staying);
        return;
    }
}

/* A move is a copy too many, after which the most burdened holder drops its own. */
static void copy_if_needed(struct master *master, struct dataset *dataset,
                           const struct dataset_shard *shard, unsigned wanted, bool to_balance)
{
    if (!to_balance && ready_holders(shard) >= wanted)
        return;
    struct node *target = placement_choose(master, dataset, shard), *source = most_burdened(shard);
    if (!target || (to_balance && source->load <= target->load + shard->rows))
        return;
    transfer_copy(master, dataset, shard, source, target);
    target->load += shard->rows;
    source->load -= to_balance ? shard->rows : 0;
}

static void review_dataset(struct master *master, struct dataset *dataset, unsigned wanted,
                           bool to_balance)
{
    placement_weigh(master, dataset);
    for (size_t s = 0; s < dataset->shard_count; s++) {
        struct dataset_shard *shard = &dataset->shards[s];
        if (shard->holder_count == 0 || transfers_count(master, dataset, shard, NULL))
            continue;
        drop_surplus(master, dataset, shard, wanted);
        if (transfers_copying(master) < MOST_COPIES &&
            !transfers_count(master, dataset, shard, NULL))
            copy_if_needed(master, dataset, shard, wanted, to_balance);
    }
}

void placement_review(struct master *master)
{
    const size_t ready = nodes_ready(master);
    if (!ready || !nodes_are_settled(master))
        return;
    /* Safety first, and balance only when nothing is under way. */
    for (int to_balance = 0; to_balance < 2 && !(to_balance && transfers_copying(master));
         to_balance++)
        TAILQ_FOREACH_SAFE (dataset, &master->datasets)
            if (dataset->state == DATASET_COMPLETE && !dataset->permanent &&
                (*dataset->name || !to_balance))
                review_dataset(master, dataset, (unsigned)MIN(dataset->replicas, ready),
                               to_balance);
}

static struct holdings holdings_in(const struct dataset *dataset, const struct node *node)
{
    struct holdings holdings = {0};
    for (size_t s = 0; s < dataset->shard_count; s++)
        if (shard_is_held_by(&dataset->shards[s], node)) {
            holdings.shards++;
            holdings.bytes += dataset->shards[s].bytes;
        }
    return holdings;
}

struct holdings placement_holdings(const struct master *master, const struct node *node)
{
    struct holdings all = {0};
    TAILQ_FOREACH_SAFE (dataset, &master->datasets) {
        const struct holdings some = holdings_in(dataset, node);
        all.shards += some.shards;
        all.bytes += some.bytes;
    }
    return all;
}

void placement_describe(const struct master *master, const struct dataset *dataset,
                        Lloyd__DatasetInfo *info, struct arena *arena)
{
    size_t known = 0, staying = 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes) {
        known++;
        staying += !node->record.draining;
    }
    info->shards = dataset->shard_count;
    for (size_t s = 0; s < dataset->shard_count; s++) {
        const unsigned holders = dataset->shards[s].holder_count;
        info->bytes += dataset->shards[s].bytes;
        info->shards_missing += info->complete && holders == 0;
        info->shards_short +=
            info->complete && holders && holders < MIN(dataset->replicas, staying);
    }
    info->holders = arena_alloc(arena, known, sizeof(Lloyd__DatasetInfo__Holder *));
    TAILQ_FOREACH_SAFE (node, &master->nodes) {
        const struct holdings holdings = holdings_in(dataset, node);
        if (holdings.shards == 0)
            continue;
        Lloyd__DatasetInfo__Holder *holder = info->holders[info->n_holders++] =
            wire_new(arena, &lloyd__dataset_info__holder__descriptor);
        holder->worker = node->record.name;
        holder->shards = holdings.shards;
        holder->bytes = holdings.bytes;
    }
}
