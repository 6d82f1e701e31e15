#include "master/jobs/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/search.h"
#include "master/data/transfers.h"

static struct node *least_busy(const struct dataset_shard *shard)
{
    struct node *best = shard->holders[0];
    for (unsigned h = 1; h < shard->holder_count; h++) {
        struct node *other = shard->holders[h];
        if ((other->load + shard->rows) * best->threads <
            (best->load + shard->rows) * other->threads)
            best = other;
    }
    return best;
}

static size_t part_for(struct plan *plan, struct node *node, size_t *capacity)
{
    for (size_t p = 0; p < plan->part_count; p++)
        if (plan->assignees[p].node == node)
            return p;
    plan->assignees =
        alloc_reserve(plan->assignees, capacity, plan->part_count + 1, sizeof *plan->assignees);
    plan->assignees[plan->part_count] = (struct assignee){.node = node};
    return plan->part_count++;
}

static bool check_holders(const struct dataset *dataset, struct error *error)
{
    for (size_t s = 0; s < dataset->shard_count; s++)
        if (dataset->shards[s].holder_count == 0)
            return error_set(error, ERROR_FAILED,
                             "shard %zu of %zu of %s%s (rows %" PRIu64 " to %" PRIu64
                             ") is on no connected worker",
                             s + 1, dataset->shard_count, *dataset->name ? "dataset " : "the data",
                             dataset->name, dataset->shards[s].offset + 1,
                             dataset->shards[s].offset + dataset->shards[s].rows);
    return true;
}

static void share_out(struct plan *plan, const struct master *master, const struct dataset *dataset)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        node->load = 0;
    plan->shards = alloc_array(dataset->shard_count, sizeof *plan->shards);
    /* Those with no choice go first, so that the others can even things out. */
    for (size_t choice = 0, capacity = 0; choice < 2; choice++)
        for (size_t s = 0; s < dataset->shard_count; s++) {
            const struct dataset_shard *shard = &dataset->shards[s];
            if ((shard->holder_count > 1) != choice)
                continue;
            struct node *node = least_busy(shard);
            const size_t part = part_for(plan, node, &capacity);
            plan->shards[s] = (struct placed_shard){shard->offset, shard->rows, part};
            node->load += shard->rows;
        }
}

static bool fits(struct plan *plan, const struct master *master, const struct dataset *dataset,
                 const Lloyd__JobRecord *job, struct error *error)
{
    const struct budget *budget = budget_of(master);
    for (size_t p = 0; p < plan->part_count; p++) {
        const struct node *node = plan->assignees[p].node;
        struct allowance *memory = &plan->assignees[p].memory;
        *memory = budget->estimate(dataset, job, node, plan->part_count);
        if (memory->needed > node->record.memory)
            return budget->refuse(master, node, memory->needed, error);
        if (node->reserved + memory->needed > node->record.memory)
            return error_set(error, ERROR_FAILED, "memory on worker %s", node->record.name);
    }
    return true;
}

enum prospect plan_make(struct plan *plan, const struct master *master,
                        const struct dataset *dataset, const Lloyd__JobRecord *job,
                        struct error *obstacle)
{
    *plan = (struct plan){0};
    if (!check_holders(dataset, obstacle))
        return PLAN_LACKS_WORKER;
    share_out(plan, master, dataset);
    if (fits(plan, master, dataset, job, obstacle))
        return PLAN_READY;
    plan_free(plan, false);
    if (obstacle->kind != ERROR_INPUT)
        return PLAN_LACKS_MEMORY;
    return node_missing(master) || transfers_copying(master) ? PLAN_LACKS_WORKER : PLAN_IMPOSSIBLE;
}

bool plan_is_worth_waiting(const struct master *master, enum prospect prospect,
                           unsigned *waited_ticks, struct error *obstacle)
{
    if (prospect == PLAN_LACKS_MEMORY)
        *waited_ticks = 0;
    return prospect != PLAN_IMPOSSIBLE &&
           (*waited_ticks <= master->options.patience ||
            error_prefix(obstacle, "gave up after %u s", master->options.patience));
}

void plan_reserve(struct plan *plan, const struct master *master)
{
    for (size_t p = 0; p < plan->part_count; p++) {
        struct allowance *memory = &plan->assignees[p].memory;
        budget_of(master)->reserve(master, plan->assignees[p].node, memory);
        plan->shortfall += memory->shortfall;
        plan->for_master = MIN(plan->for_master + memory->for_master, search_default_memory(0, 0));
    }
}

char *plan_warning(const struct plan *plan)
{
    if (!plan->shortfall)
        return NULL;
    return alloc_printf("the job may have taken %zu MiB more memory than it was given",
                        divide_up(plan->shortfall, MIB));
}

void plan_free(struct plan *plan, bool reserved)
{
    for (size_t p = 0; reserved && p < plan->part_count; p++)
        budget_give_back(plan->assignees[p].node, &plan->assignees[p].memory);
    free(plan->assignees);
    free(plan->shards);
    *plan = (struct plan){0};
}
