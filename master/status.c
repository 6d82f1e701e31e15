#include "master/status.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/clients.h"
#include "master/jobs.h"
#include "master/placement.h"

#define JOB_STATES (LLOYD__JOB_INFO__STATE__CANCELLED + 1)
#define WORKER_STATES (LLOYD__WORKER_INFO__STATE__LOST + 1)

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

static void describe(const struct master *master, Lloyd__Status *status, struct arena *arena)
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
    describe(master, reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_STATUS), &draft.arena);
    reply_send(master, caller, &draft, NULL);
}

static void print_heading(FILE *out, const char *name, const char *help)
{
    const bool counter = strstr(name, "_total") != NULL;
    fprintf(out, "# HELP lloyd_%s %s\n# TYPE lloyd_%s %s\n", name, help, name,
            counter ? "counter" : "gauge");
}

static void print_value(FILE *out, const char *name, const char *help, uint64_t value)
{
    print_heading(out, name, help);
    fprintf(out, "lloyd_%s %" PRIu64 "\n", name, value);
}

/* One value for each of an enum's states from `first` on. */
static void print_by_state(FILE *out, const char *name, const char *help,
                           const ProtobufCEnumDescriptor *states, unsigned first,
                           const uint64_t *values)
{
    print_heading(out, name, help);
    for (unsigned s = first; s < states->n_values; s++) {
        fprintf(out, "lloyd_%s{state=\"", name);
        for (const char *c = states->values[s].name; *c; c++)
            fputc(tolower(*c), out);
        fprintf(out, "\"} %" PRIu64 "\n", values[s - first]);
    }
}

/* Workers' names need no escaping. */
static void print_by_worker(FILE *out, const char *name, const char *help,
                            const Lloyd__Status *status, size_t field)
{
    print_heading(out, name, help);
    for (size_t w = 0; w < status->n_workers; w++)
        fprintf(out, "lloyd_%s{worker=\"%s\"} %" PRIu64 "\n", name, status->workers[w]->name,
                *(const uint64_t *)((const char *)status->workers[w] + field));
}

char *master_metrics(const struct master *master)
{
    struct arena arena = {0};
    Lloyd__Status status = LLOYD__STATUS__INIT;
    describe(master, &status, &arena);
    uint64_t workers[WORKER_STATES] = {0};
    for (size_t w = 0; w < status.n_workers; w++)
        workers[status.workers[w]->state]++;

    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print_by_state(out, "workers", "Known workers.", &lloyd__worker_info__state__descriptor, 0,
                   workers);
    print_by_state(out, "jobs", "Jobs on record.", &lloyd__job_info__state__descriptor, 0,
                   status.jobs);
    print_by_state(out, "jobs_ended_total", "Jobs that have ended.",
                   &lloyd__job_info__state__descriptor, LLOYD__JOB_INFO__STATE__DONE,
                   master->counts.jobs_ended);
    print_value(out, "datasets", "Named datasets.", status.datasets);
    print_value(out, "shards", "Shards of all datasets.", status.shards);
    print_value(out, "shards_missing", "Shards on no connected worker.", status.shards_missing);
    print_value(out, "shards_short", "Shards with too few replicas.", status.shards_short);
    print_value(out, "shards_copied_total", "Shards copied between workers.",
                master->counts.shards_copied);
    print_value(out, "steps_total", "Steps asked of the workers.", master->counts.steps);
    print_value(out, "failovers_total", "Times that a job moved to other workers.",
                master->counts.replans);
    print_value(out, "workers_lost_total", "Times that a worker was lost.",
                master->counts.workers_lost);
    print_by_worker(out, "worker_memory_bytes", "A worker's memory budget.", &status,
                    offsetof(Lloyd__WorkerInfo, memory));
    print_by_worker(out, "worker_memory_reserved_bytes", "The part of it that jobs have reserved.",
                    &status, offsetof(Lloyd__WorkerInfo, memory_reserved));
    print_by_worker(out, "worker_shard_bytes", "The size of a worker's shards.", &status,
                    offsetof(Lloyd__WorkerInfo, bytes));
    fclose(out);
    arena_free(&arena);
    return text;
}
