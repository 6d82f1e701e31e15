/* `lloyd fit`: brings the data to a cluster, this process's own or a master's, and submits a job.
 */
#include <inttypes.h>

#include "client/cli/commands.h"
#include "client/cli/fit_arguments.h"
#include "client/cli/follower.h"
#include "client/cli/json.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

struct run {
    struct call *call;
    struct fit_arguments arguments;
    struct follower follower;
    struct input start;
    double began, loaded;
};

static bool read_input(struct run *run, struct input *input, const char *const *paths, size_t count,
                       const Lloyd__Reading *reading, struct error *error)
{
    struct follower *follower = &run->follower;
    if (!reading_load(input, paths, count, reading, follower->pool, error))
        return false;
    for (size_t w = 0; w < input->warnings.count; w++)
        string_list_add(&follower->warnings, alloc_printf("%s", input->warnings.items[w]));
    return fit_outputs_spare(&follower->outputs, input, error);
}

static bool find_rows(struct run *run, struct error *error)
{
    struct fit_arguments *arguments = &run->arguments;
    const struct venue *venue = &arguments->venue;
    struct input *data = &run->follower.data;
    if (venue->dataset)
        return venue_find_dataset(venue, run->call, data, &arguments->fit.dataset, error);
    return read_input(run, data, venue->paths, venue->path_count, &arguments->files.reading, error);
}

static bool read_start(struct run *run, struct error *error)
{
    const char *path = run->arguments.start;
    Lloyd__Fit *fit = &run->arguments.fit;
    if (!read_input(run, &run->start, &path, 1, NULL, error) ||
        !input_align(&run->start, &run->follower.data, error))
        return false;
    if (run->start.part_count > 1)
        return error_set(error, ERROR_INPUT, "%s: the centres must be in one file", path);
    if (fit->k && fit->k != run->start.rows)
        return error_set(error, ERROR_INPUT, "%s has %zu rows, but -k is %" PRIu64, path,
                         run->start.rows, fit->k);
    fit->k = run->start.rows;
    return true;
}

static bool bring_rows(struct run *run, struct error *error)
{
    struct call *call = run->call;
    struct venue *venue = &run->arguments.venue;
    const struct input *data = &run->follower.data;
    uint64_t *dataset = &run->arguments.fit.dataset;
    if (venue->is_embedded)
        return venue_embed(venue, call, data->parts, data->part_count, dataset, error);
    return venue->dataset || (call_dial(call, error) &&
                              client_add_dataset(call->client, "", 0, data, dataset, error));
}

static bool load(struct run *run, struct error *error)
{
    if (!find_rows(run, error))
        return false;
    if (run->arguments.start && !read_start(run, error))
        return error_prefix(error, "--start");
    return follower_listen(&run->follower, run->call, error) && bring_rows(run, error);
}

static bool submit(struct run *run, struct error *error)
{
    struct call *call = run->call;
    run->loaded = clock_seconds();
    Lloyd__Submit request = LLOYD__SUBMIT__INIT;
    request.fit = &run->arguments.fit;
    request.detached = run->arguments.detach;
    request.every_step = call->progress.trace != NULL;
    /* The master would make it sparse anyway, but only after it had been sent and stored. */
    const struct table *start = run->start.parts;
    struct table sparse = {0};
    if (start && table_is_sparse(run->follower.data.parts)) {
        sparse = table_convert(start, VALUE_F64, true);
        start = &sparse;
    }
    run->follower.job = client_submit(call->client, request, start, &call->arena, error);
    table_free(&sparse);
    return run->follower.job != NULL;
}

static bool fit(struct run *run, struct error *error)
{
    struct call *call = run->call;
    struct follower *follower = &run->follower;
    const bool ok = load(run, error) && submit(run, error) &&
                    (run->arguments.detach || follower_wait(follower, call, error));
    venue_leave(&run->arguments.venue, call, follower->job, run->arguments.detach);
    if (!ok || (!run->arguments.detach && !follower_write(follower, error)))
        return false;
    if (!run->arguments.detach)
        follower_report(follower, call, run->loaded - run->began, clock_seconds() - run->began);
    else if (call->json)
        json_print(json_pack("{so so}", "job", json_of_whole(follower->job->job), "warnings",
                             json_of_texts(&follower->warnings)),
                   stdout);
    else
        printf("%" PRIu64 "\n", follower->job->job);
    return true;
}

static bool run_fit(struct call *call, struct error *error)
{
    struct run run = {.call = call, .began = clock_seconds()};
    if (!fit_arguments_parse(&run.arguments, &run.follower.outputs, call, error))
        return false;
    alloc_keep_freed();
    run.follower.pool = venue_new_pool(&run.arguments.venue);
    const bool ok = fit_outputs_plan(&run.follower.outputs, call->json, error) && fit(&run, error);
    input_free(&run.start);
    follower_free(&run.follower);
    return ok;
}

const struct command fit_command = {
    .name = "fit",
    .operands = "DATA...",
    .summary = "cluster the rows of files, or of a dataset",
    .about =
        "Clusters the rows of DATA into -k clusters. DATA is .npy, delimited text (CSV, TSV, ...) "
        "or\n"
        "LIBSVM files, directories of such parts, - for standard input, or @NAME for a dataset on\n"
        "the cluster. Columns of text and identifiers are left out. Ctrl-C cancels the job.\n"
        "The same data and seed give the same result on any number of threads and workers.",
    .examples = "  lloyd fit customers.csv -k 5 --labels clusters.csv\n"
                "  lloyd fit vectors.npy -k 1024 --centroids centroids.npy --json\n"
                "  lloyd fit new.npy --start centroids.npy --max-iter 0 --labels labels.npy\n"
                "  lloyd fit parts/ -k 100 --init parallel --rounds 8 --trace steps.jsonl\n"
                "  zcat documents.svm.gz | lloyd fit - -k 20 --master ipc:///run/lloyd/clients\n"
                "  lloyd fit @vectors -k 4096 --detach --master ipc:///run/lloyd/clients",
    .run = run_fit,
};
