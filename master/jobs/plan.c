#include "master/jobs/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/search.h"
#include "master/data/transfers.h"
#include "master/jobs/needs.h"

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

static void share_out(struct plan *plan, const struct master *master, const struct dataset *dataset,
                      const Lloyd__JobRecord *job)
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

    for (struct assignee *assignee = plan->assignees; assignee < plan->assignees + plan->part_count;
         assignee++) {
        const struct node *node = assignee->node;
        struct load load = {node->load, node->threads, plan->part_count,
                            master->options.is_embedded, node->memory_is_limit};
        const uint64_t most = needs_of_worker(dataset, job, load);
        /* A daemon must not die of one job, but a command may as well try. */
        load.at_worst &= !master->options.is_embedded;
        assignee->needed = needs_of_worker(dataset, job, load);
        assignee->doubt = most - assignee->needed;
        assignee->for_speed = wants_of_worker(dataset, job, load.rows);
    }
}

static bool refuse(struct error *error, uint64_t needed, const char *whose, uint64_t memory)
{
    return error_set(error, ERROR_INPUT,
                     "the job needs %" PRIu64
                     " bytes (%zu MiB) of memory on %s, and there are %" PRIu64,
                     needed, divide_up(needed, MIB), whose, memory);
}

/* Embedded workers have equal shares of one memory. */
static bool refuse_embedded(const struct master *master, const struct assignee *assignee,
                            struct error *error)
{
    const uint64_t lacking =
        (assignee->needed - assignee->node->record.memory) * nodes_ready(master);
    return error_set(error, ERROR_INPUT,
                     "the job needs at least %zu MiB more memory than the %zu MiB that there are",
                     divide_up(lacking, MIB), master->options.memory / MIB);
}

static bool fits(const struct plan *plan, const struct master *master, struct error *error)
{
    for (size_t p = 0; p < plan->part_count; p++) {
        const struct assignee *assignee = &plan->assignees[p];
        const struct node *node = assignee->node;
        if (assignee->needed > node->record.memory)
            return master->options.is_embedded
                       ? refuse_embedded(master, assignee, error)
                       : refuse(error, assignee->needed, node->record.name, node->record.memory);
        if (node->reserved + assignee->needed > node->record.memory)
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
    share_out(plan, master, dataset, job);
    if (fits(plan, master, obstacle))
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

/* For speed it takes only three quarters of what is left, so that small jobs can still start.
 * An embedded master gets half of the rest. */
void plan_reserve(struct plan *plan, const struct master *master)
{
    const uint64_t most = master->options.thrift ? master->options.thrift : UINT64_MAX;
    for (size_t p = 0; p < plan->part_count; p++) {
        struct assignee *assignee = &plan->assignees[p];
        struct node *node = assignee->node;
        node->reserved += assignee->needed;
        const uint64_t budget = MIN(node->record.memory, most);
        const uint64_t left = budget - MIN(node->reserved + assignee->doubt, budget);
        plan->shortfall += MAX(assignee->needed + assignee->doubt, most) - most;
        assignee->for_speed = clamp_size(left / 4 * 3, 1, assignee->for_speed);
        node->reserved += assignee->for_speed;
        if (master->options.is_embedded)
            plan->for_master = MIN(plan->for_master + 1 + left / 8, search_default_memory(0, 0));
    }
}

void plan_free(struct plan *plan, bool reserved)
{
    for (size_t p = 0; reserved && p < plan->part_count; p++)
        plan->assignees[p].node->reserved -=
            plan->assignees[p].needed + plan->assignees[p].for_speed;
    free(plan->assignees);
    free(plan->shards);
    *plan = (struct plan){0};
}

bool plan_could_fit(const struct master *master, const struct dataset *dataset,
                    const Lloyd__JobRecord *job, struct error *error)
{
    uint64_t workers = 0, largest = 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes) {
        workers++;
        largest = MAX(node->record.memory, largest);
    }
    if (!workers || master->options.is_embedded)
        return true;
    const uint64_t needed = needs_of_worker(
        dataset, job, (struct load){divide_up(dataset->shape.rows, workers), 1, .parts = workers});
    return needed <= largest || refuse(error, needed, "each worker", largest);
}
