/* The cluster's status and the master's counts, as Prometheus text. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "master/status.h"

#define WORKER_STATES (LLOYD__WORKER_INFO__STATE__LOST + 1)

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
    status_describe(master, &status, &arena);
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
