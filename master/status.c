#include "master/status.h"

#include "common/base/alloc.h"
#include "master/base/clients.h"
#include "master/data/placement.h"
#include "master/jobs/jobs.h"

#define JOB_STATES (LLOYD__JOB_INFO__STATE__CANCELLED + 1)

static Lloyd__WorkerInfo *describe_worker(const struct master *master, const struct node *node,
                                          struct arena *arena)
{
    const struct holdings holdings = placement_holdings(master, node);
    Lloyd__WorkerInfo *info = wire_new(arena, &lloyd__worker_info__descriptor);
    info->name = node->record.name;
    if (!node->connected)
        info->state = LLOYD__WORKER_INFO__STATE__LOST;
    else if (node->record.draining)
        info->state = holdings.shards || node->reserved ? LLOYD__WORKER_INFO__STATE__DRAINING
                                                        : LLOYD__WORKER_INFO__STATE__DRAINED;
    info->threads = node->threads;
    info->kernel = node->kernel ? node->kernel : "";
    info->memory = node->record.memory;
    info->memory_reserved = node->reserved;
    info->shards = holdings.shards;
    info->bytes = holdings.bytes;
    return info;
}

void status_describe(const struct master *master, Lloyd__Status *status, struct arena *arena)
{
    status->version = LLOYD_VERSION;
    status->cluster = master->cluster.cluster;
    size_t capacity = 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes) {
        status->workers = alloc_reserve(status->workers, &capacity, status->n_workers + 1,
                                        sizeof(Lloyd__WorkerInfo *));
        status->workers[status->n_workers++] = describe_worker(master, node, arena);
    }
    arena_adopt(arena, status->workers);
    TAILQ_FOREACH_SAFE (dataset, &master->datasets) {
        const Lloyd__DatasetInfo *info = dataset_describe(master, dataset, arena);
        status->datasets += *dataset->name != 0;
        status->shards += info->shards;
        status->shards_missing += info->shards_missing;
        status->shards_short += info->shards_short;
    }
    status->n_jobs = JOB_STATES;
    status->jobs = arena_alloc(arena, JOB_STATES, sizeof *status->jobs);
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        status->jobs[MIN((unsigned)job->record->info->state, JOB_STATES - 1)]++;
}

void status_answer(struct master *master, struct caller caller)
{
    struct draft draft;
    status_describe(master, reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_STATUS), &draft.arena);
    reply_send(master, caller, &draft, NULL);
}
