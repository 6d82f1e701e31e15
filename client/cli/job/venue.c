#include "client/cli/job/venue.h"

#include <inttypes.h>

#include "client/cli/data/outline.h"
#include "client/lib/model.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"

void venue_declare(struct venue *venue, struct call *call)
{
    *venue = (struct venue){.options.workers = 1};
    struct embedded_options *embedded = &venue->options;
    const struct option_spec options[] = {
        {.help = "Running without --master"},
        {"workers", 0, "N", .whole = &embedded->workers, .least = 1, .most = EMBEDDED_MAX_WORKERS,
         .help = "workers in this process"},
        {"threads", 0, "N", .whole = &venue->threads, .least = 1, .most = POOL_MAX_THREADS,
         .help = "threads for each (default: share out the processors)"},
        {"memory", 0, "SIZE", .size = &venue->memory, .least = 1,
         .help = "what to keep within, besides mapped files, such as 512M; less only costs time"},
    };
    call_declare_master(call);
    call_declare(call, options, COUNT_OF(options));
}

static bool check_dataset(const struct venue *venue, const struct call *call,
                          const Lloyd__Reading *reading, struct error *error)
{
    if (venue->path_count > 1)
        return error_set(error, ERROR_INPUT,
                         "@%s must be the only data; write ./@%s for a file of that name",
                         venue->dataset, venue->dataset);
    if (!reading_is_default(reading))
        return error_set(error, ERROR_INPUT,
                         "@%s was read when it was added: of the reading options, only --columns, "
                         "--exclude, --weights and --missing apply",
                         venue->dataset);
    return call_need_master(call, error) || error_prefix(error, "@%s", venue->dataset);
}

bool venue_settle(struct venue *venue, const struct call *call, size_t first,
                  const Lloyd__Reading *reading, struct error *error)
{
    const struct command_line *line = &call->line;
    const struct embedded_options *embedded = &venue->options;
    venue->paths = (const char *const *)line->operands + first;
    venue->path_count = line->operand_count - first;
    venue->is_embedded = !call->dialling.endpoint;
    for (size_t i = 0; i < venue->path_count; i++)
        if (venue->paths[i][0] == '@')
            venue->dataset = venue->paths[i] + 1;
    if (model_is_at(*venue->paths))
        return error_set(error, ERROR_INPUT,
                         "%s is a model, not data: see lloyd show, lloyd predict and --start",
                         *venue->paths);
    if (!venue->is_embedded &&
        (options_given(line, &venue->threads) || options_given(line, &embedded->workers) ||
         options_given(line, &venue->memory)))
        return error_set(error, ERROR_INPUT,
                         "--threads, --workers and --memory are for the embedded cluster, and do "
                         "not go with --master or LLOYD_MASTER");
    memory_limit(venue->memory);
    return !venue->dataset || check_dataset(venue, call, reading, error);
}

struct pool *venue_new_pool(struct venue *venue)
{
    const unsigned threads = venue->threads * venue->options.workers;
    return venue->options.pool = pool_new(threads ? threads : pool_default_threads());
}

bool venue_find_dataset(const struct venue *venue, struct call *call, struct input *outline,
                        uint64_t *dataset, struct error *error)
{
    if (!call_dial(call, error))
        return false;
    const Lloyd__DatasetInfo *info =
        client_show_dataset(call->client, venue->dataset, &call->arena, error);
    if (!info)
        return false;
    if (!info->complete)
        return error_set(error, ERROR_INPUT, "dataset %s is being added or removed", info->name);
    *dataset = info->id;
    if (!outline_dataset(outline, info->shape, info->schema, error))
        return false;
    reading_warn(outline);
    return true;
}

bool venue_embed(struct venue *venue, struct call *call, const struct table *parts, size_t count,
                 uint64_t *dataset, struct error *error)
{
    venue->embedded = embedded_start(parts, count, &venue->options, error);
    if (!venue->embedded)
        return false;
    *dataset = EMBEDDED_DATASET;
    call->dialling.switchboard = embedded_switchboard(venue->embedded);
    return call_dial(call, error);
}

/* A signal takes the job with it, even a detached one, whose id would never be printed. */
void venue_leave(struct venue *venue, struct call *call, const Lloyd__JobInfo *job, bool detached)
{
    if (job && *call->dialling.interrupted &&
        !client_cancel_job(call->client, job->job, &call->arena, &(struct error){0}) &&
        !venue->is_embedded) {
        progress_end(&call->progress);
        fprintf(stderr, "lloyd: job %" PRIu64 " may go on: see lloyd job cancel\n", job->job);
    }
    if (job && !detached)
        client_release_job(call->client, job->job);
    call_hang_up(call);
    embedded_stop(venue->embedded);
    venue->embedded = NULL;
}
