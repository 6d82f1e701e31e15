#include "master/jobs/budget.h"

#include <inttypes.h>

#include "common/base/numbers.h"
#include "master/jobs/needs.h"

/* For speed it takes only three quarters of what is left of `memory`, so that small jobs can still
 * start. Returns what was left. */
static uint64_t reserve_within(uint64_t memory, struct node *node, struct allowance *allowance)
{
    const uint64_t left =
        memory - MIN(node->reserved + allowance->needed + allowance->doubt, memory);
    allowance->for_speed = clamp_size(left / 4 * 3, 1, allowance->for_speed);
    node->reserved += allowance->needed + allowance->for_speed;
    return left;
}

void budget_give_back(struct node *node, const struct allowance *allowance)
{
    node->reserved -= allowance->needed + allowance->for_speed;
}

/* --- Daemons, which must not die of one job --- */

static bool refuse_on(const char *whose, uint64_t memory, uint64_t needed, struct error *error)
{
    return error_set(error, ERROR_INPUT,
                     "the job needs %" PRIu64
                     " bytes (%zu MiB) of memory on %s, and there are %" PRIu64,
                     needed, divide_up(needed, MIB), whose, memory);
}

static bool daemons_could_fit(const struct master *master, const struct dataset *dataset,
                              const Lloyd__JobRecord *job, struct error *error)
{
    uint64_t workers = 0, largest = 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes) {
        workers++;
        largest = MAX(node->record.memory, largest);
    }
    if (!workers)
        return true;
    const uint64_t needed = needs_of_worker(
        dataset, job, (struct load){divide_up(dataset->shape.rows, workers), 1, .parts = workers});
    return needed <= largest || refuse_on("each worker", largest, needed, error);
}

static struct allowance daemon_estimate(const struct dataset *dataset, const Lloyd__JobRecord *job,
                                        const struct node *node, size_t parts)
{
    const struct load load = {node->load, node->threads, parts, .at_worst = node->memory_is_limit};
    return (struct allowance){.needed = needs_of_worker(dataset, job, load),
                              .for_speed = wants_of_worker(dataset, job, load.rows)};
}

static bool daemon_refuse(const struct master *master, const struct node *node, uint64_t needed,
                          struct error *error)
{
    (void)master;
    return refuse_on(node->record.name, node->record.memory, needed, error);
}

static void daemon_reserve(const struct master *master, struct node *node,
                           struct allowance *allowance)
{
    (void)master;
    reserve_within(node->record.memory, node, allowance);
}

/* --- Embedded workers, whose command may as well try --- */

/* The job's plan follows at once, and will tell. */
static bool embedded_could_fit(const struct master *master, const struct dataset *dataset,
                               const Lloyd__JobRecord *job, struct error *error)
{
    (void)master, (void)dataset, (void)job, (void)error;
    return true;
}

static struct allowance embedded_estimate(const struct dataset *dataset,
                                          const Lloyd__JobRecord *job, const struct node *node,
                                          size_t parts)
{
    struct load load = {node->load, node->threads, parts, .with_master = true};
    const uint64_t usual = needs_of_worker(dataset, job, load);
    load.at_worst = true;
    return (struct allowance){
        .needed = usual,
        .for_speed = wants_of_worker(dataset, job, load.rows),
        .doubt = node->memory_is_limit ? needs_of_worker(dataset, job, load) - usual : 0};
}

static bool embedded_refuse(const struct master *master, const struct node *node, uint64_t needed,
                            struct error *error)
{
    const uint64_t lacking = (needed - node->record.memory) * nodes_ready(master);
    return error_set(error, ERROR_INPUT,
                     "the job needs at least %zu MiB more memory than the %zu MiB that there are",
                     divide_up(lacking, MIB), master->options.memory / MIB);
}

/* The master gets half of what the worker leaves. */
static void embedded_reserve(const struct master *master, struct node *node,
                             struct allowance *allowance)
{
    const uint64_t thrift = master->options.thrift;
    allowance->shortfall = MAX(allowance->needed + allowance->doubt, thrift) - thrift;
    allowance->for_master =
        1 + reserve_within(MIN(node->record.memory, thrift), node, allowance) / 8;
}

const struct budget *budget_of(const struct master *master)
{
    static const struct budget daemons = {daemons_could_fit, daemon_estimate, daemon_refuse,
                                          daemon_reserve};
    static const struct budget embedded = {embedded_could_fit, embedded_estimate, embedded_refuse,
                                           embedded_reserve};
    return master->options.is_embedded ? &embedded : &daemons;
}
