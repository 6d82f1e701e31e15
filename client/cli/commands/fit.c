/* `lloyd fit`: brings the data to a cluster, this process's own or a master's, and submits a job.
 */
#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/data/selection.h"
#include "client/cli/data/start.h"
#include "client/cli/job/fit_rows.h"
#include "client/cli/text/json.h"
#include "client/explain/fit_page.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/numbers.h"
#include "common/format/names.h"
#include "common/wire/schema.h"

struct run {
    struct call *call;
    struct fit_arguments arguments;
    struct follower follower;
    struct input table; /* from --start, or else */
    struct model model;
    struct table start; /* borrowed from one of them */
    double began, loaded;
};

/* --- The start --- */

static bool start_from_table(struct run *run, struct error *error)
{
    const char *path = run->arguments.start;
    struct arena *arena = &run->call->arena;
    const struct input columns =
        selection_outline(&run->follower.data, &run->arguments.view, "", arena);
    /* Asked for by name, a column is not judged anew, as a date or a code. Places in the data's
     * file would mean nothing here. */
    const struct string_list *names = &columns.column_names;
    Lloyd__Reading reading = LLOYD__READING__INIT;
    if (names->count && name_position(names->items[0]) == NO_COLUMN)
        reading.wanted_columns = schema_texts(arena, names, &reading.n_wanted_columns);
    if (!follower_read(&run->follower, &run->table, &path, 1, &reading, error) ||
        !input_align(&run->table, &columns, error))
        return false;
    if (run->table.file_count > 1)
        return error_set(error, ERROR_INPUT, "%s: the centres must be in one file", path);
    for (size_t w = 0; w < run->table.warnings.count; w++)
        string_list_add(&run->follower.data.warnings,
                        alloc_printf("%s", run->table.warnings.items[w]));
    run->start = table_bare(run->table.parts);
    /* The master would make it sparse anyway, but only after it had been sent and stored. */
    if (columns.sparse)
        run->start = table_in_arena(arena, table_convert(&run->start, VALUE_F64, true));
    return true;
}

/* The fit goes on as the model's left off, unless the options say otherwise. */
static void inherit_view(struct run *run, bool sparse)
{
    struct fit_arguments *arguments = &run->arguments;
    const Lloyd__View *earlier = run->model.stored->view;
    Lloyd__View *view = &arguments->view;
    if (!options_given(&run->call->line, &view->metric))
        view->metric = earlier->metric;
    view->standardize |= earlier->standardize;
    arguments->fit.start_in_view = !arguments->standardize && view->metric == earlier->metric &&
                                   start_scaling_suits(&run->model, sparse);
    if (arguments->fit.start_in_view && earlier->standardize) {
        view->means = earlier->means;
        view->n_means = earlier->n_means;
        view->factors = earlier->factors;
        view->n_factors = earlier->n_factors;
    }
}

static bool start_from_model(struct run *run, struct error *error)
{
    struct fit_arguments *arguments = &run->arguments;
    struct input *data = &run->follower.data;
    struct model *model = &run->model;
    struct arena *arena = &run->call->arena;
    if (!fit_outputs_spare_file(&run->follower.outputs, &model->status, error) ||
        !(arguments->venue.dataset ? start_check_index_base(model, data, error)
                                   : start_align_indices(model, data, error)) ||
        !selection_match(&arguments->view, data, model, &arguments->files, arena, error) ||
        !selection_check_dresses(&arguments->view, data, model, arena, error))
        return false;
    run->follower.by_model = true;
    const struct shape rows = {.columns = data->columns, .sparse = data->sparse};
    inherit_view(run, rows.sparse);
    run->start = start_of_model(model, rows, &arguments->fit, arena);
    return true;
}

static bool read_start(struct run *run, struct error *error)
{
    const char *path = run->arguments.start;
    Lloyd__Fit *fit = &run->arguments.fit;
    const uint64_t k = fit->k;
    if (!(run->model.stored ? start_from_model : start_from_table)(run, error))
        return false;
    fit->k = run->start.rows;
    return k == 0 || k == fit->k ||
           error_set(error, ERROR_INPUT, "%s has %zu %s, but -k is %" PRIu64, path, run->start.rows,
                     run->model.stored ? "clusters" : "rows", k);
}

/* --- The job --- */

static bool parse(struct run *run, struct error *error)
{
    struct call *call = run->call;
    struct fit_arguments *arguments = &run->arguments;
    struct fit_outputs *outputs = &run->follower.outputs;
    const struct option_spec own[] = {
        {"clusters", 'k', "K", .whole = &arguments->fit.k, .least = 1,
         .help = "the number of clusters"},
        {"start", 0, "FILE", .text = &arguments->start,
         .help = "start from a model or a table of centres; implies -k"},
        {"detach", .flag = &arguments->detach,
         .help = "submit the job to the master, print its id and return"},
    };
    fit_arguments_declare(arguments, own, COUNT_OF(own), outputs, ALL_OUTPUTS, call);
    if (!fit_arguments_parse(arguments, call, error))
        return false;
    if (!arguments->start && !arguments->fit.k)
        return error_set(error, ERROR_INPUT, "give the number of clusters with -k, or --start");
    if (arguments->detach && !call_need_master(call, error))
        return error_prefix(error, "--detach");
    for (enum fit_output which = 0; arguments->detach && which < OUTPUT_COUNT; which++)
        if (outputs->paths[which])
            return error_set(error, ERROR_INPUT,
                             "--detach writes no files: give the outputs to lloyd job wait");
    return true;
}

/* A summary needs only the spreads, which come with the least sample. Whoever waits for a detached
 * job may want anything. */
static uint32_t rows_to_explain(const struct run *run)
{
    if (run->arguments.detach || run->follower.outputs.paths[OUTPUT_REPORT])
        return PAGE_SAMPLE_ROWS;
    return run->call->json ? 0 : 1;
}

static bool load(struct run *run, struct error *error)
{
    const char *start = run->arguments.start;
    if (start && model_is_at(start) && !model_read(&run->model, start, error))
        return error_prefix(error, "--start");
    if (!fit_rows_find(&run->arguments, &run->model, &run->follower, run->call, error))
        return false;
    if (start && !read_start(run, error))
        return error_prefix(error, "--start");
    return follower_listen(&run->follower, run->call, error) &&
           fit_rows_bring(&run->arguments, &run->follower.data, run->call, error);
}

static bool submit(struct run *run, struct error *error)
{
    struct call *call = run->call;
    run->loaded = clock_seconds();
    Lloyd__Submit request = LLOYD__SUBMIT__INIT;
    request.fit = &run->arguments.fit;
    request.fit->explain = rows_to_explain(run);
    request.detached = run->arguments.detach;
    request.every_step = call->progress.trace != NULL;
    run->follower.job = client_submit(
        call->client, request, run->arguments.start ? &run->start : NULL, &call->arena, error);
    return run->follower.job != NULL;
}

static bool fit(struct run *run, struct error *error)
{
    struct call *call = run->call;
    struct follower *follower = &run->follower;
    const bool ok = load(run, error) && submit(run, error) &&
                    (run->arguments.detach || follower_wait(follower, call, error));
    venue_leave(&run->arguments.venue, call, follower->job, run->arguments.detach);
    if (!ok || (!run->arguments.detach && !follower_write(follower, call, error)))
        return false;
    if (!run->arguments.detach)
        follower_report(follower, call,
                        (struct fit_summary){.load_seconds = run->loaded - run->began,
                                             .total_seconds = clock_seconds() - run->began});
    else if (call->json)
        json_print(json_pack("{so so}", "job", json_of_whole(follower->job->job), "warnings",
                             json_of_texts(&follower->data.warnings)),
                   stdout);
    else
        printf("%" PRIu64 "\n", follower->job->job);
    return true;
}

static bool run_fit(struct call *call, struct error *error)
{
    struct run run = {.call = call, .began = clock_seconds()};
    if (!parse(&run, error))
        return false;
    alloc_keep_freed();
    run.follower.pool = venue_new_pool(&run.arguments.venue);
    const bool ok = fit_outputs_plan(&run.follower.outputs, call, error) && fit(&run, error);
    input_free(&run.table);
    model_free(&run.model);
    follower_free(&run.follower);
    return ok;
}

const struct command fit_command = {
    .name = "fit",
    .operands = "DATA...",
    .summary = "cluster the rows of files, or of a dataset",
    .about =
        "Clusters the rows of DATA into -k clusters. DATA is files (CSV and the like, .npy,\n"
        ".fvecs, .bvecs, sparse .npz or LIBSVM, compressed or not), directories of such parts,\n"
        "- for standard input, or @NAME for a dataset on the cluster.\n"
        "Columns of text and identifiers are left out. Ctrl-C cancels the job.\n"
        "The same data and seed give the same result on any number of threads and workers.",
    .examples = "  lloyd fit customers.csv -k 5 --standardize --report clusters.html\n"
                "  lloyd fit customers.csv -k 5 --labels clusters.csv --model customers.lloyd\n"
                "  lloyd fit vectors.npy -k 1024 --centroids centroids.npy --json\n"
                "  lloyd fit new.csv --start customers.lloyd --model newer.lloyd\n"
                "  lloyd fit parts/ -k 100 --init parallel --rounds 8 --trace steps.jsonl\n"
                "  lloyd fit documents.svm.gz -k 20 --master ipc:///run/lloyd/clients\n"
                "  lloyd fit @vectors -k 4096 --detach --master ipc:///run/lloyd/clients",
    .run = run_fit,
};
