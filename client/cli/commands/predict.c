/* `lloyd predict`: a job that only labels, for a dataset or for each batch of the files' rows. */
#include <math.h>

#include "client/cli/commands/commands.h"
#include "client/cli/data/selection.h"
#include "client/cli/data/start.h"
#include "client/cli/job/follower.h"
#include "client/cli/job/venue.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/numbers.h"
#include "common/exact/exact.h"

#define DEFAULT_BATCH_BYTES (64 * MIB)
#define BATCHES_IN_MEMORY 8

struct prediction {
    struct call *call;
    struct venue venue;
    struct reading_options files;
    size_t batch_bytes;
    struct follower follower;
    struct model model;
    Lloyd__Fit fit;
    Lloyd__View view;

    /* Of the jobs so far. */
    Lloyd__FitDone done;
    struct exact cost;
    uint64_t *sizes;
};

/* --- The model's view --- */

static bool take_view(struct prediction *prediction, struct error *error)
{
    Lloyd__View *view = &prediction->view;
    *view = *prediction->model.stored->view;
    view->missing =
        start_missing(&prediction->model, &prediction->files, &prediction->follower.data);
    return view->missing != LLOYD__VIEW__MISSING__MEAN || view->n_means ||
           error_set(error, ERROR_INPUT,
                     "%s has no means to fill gaps with: give --missing skip, or fit it with "
                     "--missing mean",
                     prediction->model.name);
}

/* --- The jobs --- */

static bool add_result(struct prediction *prediction, const struct fit_result *result,
                       struct error *error)
{
    const Lloyd__FitDone *done = result->done;
    if (result->centroids.rows != prediction->model.centroids.rows)
        return error_set(error, ERROR_FAILED, "the master sent the wrong number of clusters");
    struct exact cost = {0};
    for (size_t t = 0; t < done->n_cost_terms; t++)
        exact_add(&cost, done->cost_terms[t]);
    exact_merge(&prediction->cost, &cost);
    prediction->done.cost = exact_round(&prediction->cost);
    prediction->done.rows += done->rows;
    prediction->done.skipped += done->skipped;
    prediction->done.filled += done->filled;
    for (size_t c = 0; c < result->centroids.rows; c++)
        prediction->sizes[c] += result->sizes[c];
    return isfinite(prediction->done.cost) ||
           error_set(error, ERROR_INPUT, "the values are too large: the cost overflows");
}

/* Labels the rows of fit.dataset, on the master that has been dialled, and hangs up. */
static bool run_job(struct prediction *prediction, struct shape rows, struct error *error)
{
    struct call *call = prediction->call;
    struct follower *follower = &prediction->follower;
    struct arena arena = {0};
    Lloyd__Fit fit = prediction->fit;
    Lloyd__View view = prediction->view;
    fit.view = &view;
    const struct table start = start_of_model(&prediction->model, rows, &fit, &arena);
    Lloyd__Submit request = LLOYD__SUBMIT__INIT;
    request.fit = &fit;
    call->progress.rows_labelled = &prediction->done.rows;
    follower->first_row = prediction->done.rows;
    const Lloyd__JobInfo *job = follower->job =
        client_submit(call->client, request, &start, &arena, error);
    const bool ok = job && follower_wait(follower, call, error) &&
                    add_result(prediction, &follower->result, error);
    /* Its record would hold nothing that the model does not. */
    if (job && !prediction->venue.is_embedded && !*call->dialling.interrupted &&
        (ok || error->kind != ERROR_UNREACHABLE))
        client_discard_job(call->client, job->job);
    venue_leave(&prediction->venue, call, job, false);
    follower->job = NULL;
    arena_free(&follower->result.arena);
    arena_free(&arena);
    return ok;
}

static bool check_layout(const struct model *model, bool sparse, struct error *error)
{
    return start_scaling_suits(model, sparse) ||
           error_set(error, ERROR_INPUT,
                     "%s takes only %s rows, like those it was fitted to: standardising centres "
                     "dense rows and not sparse ones, which changes their cosines",
                     model->name, sparse ? "dense" : "sparse");
}

static bool check_dresses(struct prediction *prediction, struct error *error)
{
    return selection_check_dresses(&prediction->view, &prediction->follower.data,
                                   &prediction->model, &prediction->call->arena, error);
}

static bool label_dataset(struct prediction *prediction, struct error *error)
{
    struct call *call = prediction->call;
    const struct model *model = &prediction->model;
    struct input *data = &prediction->follower.data;
    Lloyd__View *view = &prediction->view;
    if (!venue_find_dataset(&prediction->venue, call, data, &prediction->fit.dataset, error))
        return false;
    const bool sparse = data->sparse;
    return take_view(prediction, error) && check_layout(model, sparse, error) &&
           start_check_index_base(model, data, error) &&
           selection_choose(view, data, &prediction->files, &call->arena, error) &&
           selection_match(view, data, model, &prediction->files, &call->arena, error) &&
           check_dresses(prediction, error) &&
           run_job(prediction, (struct shape){.columns = data->columns, .sparse = sparse}, error);
}

static bool label_rows(struct prediction *prediction, const struct table *rows, struct error *error)
{
    struct call *call = prediction->call;
    struct venue *venue = &prediction->venue;
    uint64_t *dataset = &prediction->fit.dataset;
    if (venue->is_embedded
            ? venue_embed(venue, call, rows, 1, dataset, error)
            : call_dial(call, error) && client_add_rows(call->client, rows, dataset, error))
        return run_job(prediction, table_shape(rows), error);
    venue_leave(venue, call, NULL, false);
    return false;
}

/* Columns that the user chose come in the user's order. The readers have matched any others. */
static bool meet_files(struct prediction *prediction, struct error *error)
{
    const struct follower *follower = &prediction->follower;
    return fit_outputs_spare(&follower->outputs, &follower->data, error) &&
           (!prediction->files.columns ||
            selection_match(&prediction->view, &follower->data, &prediction->model,
                            &prediction->files, &prediction->call->arena, error));
}

static bool take_batch(void *context, const struct table *batch, size_t first_row,
                       struct error *error)
{
    struct prediction *prediction = context;
    return (first_row > 0 || meet_files(prediction, error)) &&
           check_layout(&prediction->model, table_is_sparse(batch), error) &&
           check_dresses(prediction, error) && label_rows(prediction, batch, error);
}

static bool label_files(struct prediction *prediction, struct error *error)
{
    const struct model *model = &prediction->model;
    const struct venue *venue = &prediction->venue;
    struct follower *follower = &prediction->follower;
    if (!take_view(prediction, error) || !fit_outputs_allow_any_count(&follower->outputs, error))
        return false;
    Lloyd__Reading reading = start_reading(model, &prediction->files);
    if (!options_given(&prediction->call->line, &prediction->files.reading.precision) &&
        model->stored->precision == LLOYD__VALUE_TYPE__FLOAT32)
        reading.precision = LLOYD__READING__PRECISION__FLOAT;
    const struct stream stream = {.columns = model->centroids.columns,
                                  .index_base = model->stored->index_base,
                                  .batch_bytes = prediction->batch_bytes,
                                  .take = take_batch,
                                  .context = prediction};
    return reading_stream(&follower->data, venue->paths, venue->path_count, &reading, &stream,
                          follower->pool, error);
}

/* --- The command --- */

static bool parse(struct prediction *prediction, struct error *error)
{
    struct call *call = prediction->call;
    const struct option_spec batch = {
        "batch",    0,
        "SIZE",     .size = &prediction->batch_bytes,
        .least = 1, .help = "how much to read at a time (default 64M)"};
    fit_outputs_declare(&prediction->follower.outputs, 1U << OUTPUT_LABELS, call);
    call_declare_json(call);
    reading_declare(&prediction->files, call);
    call_declare(call, &batch, 1);
    venue_declare(&prediction->venue, call);
    return call_parse(call, error) && reading_settle(&prediction->files, error) &&
           venue_settle(&prediction->venue, call, 1, &prediction->files.reading, error);
}

static bool predict(struct prediction *prediction, struct error *error)
{
    struct call *call = prediction->call;
    struct follower *follower = &prediction->follower;
    struct model *model = &prediction->model;
    if (!fit_outputs_plan(&follower->outputs, call, error) ||
        !model_read(model, call->line.operands[0], error) ||
        !fit_outputs_spare_file(&follower->outputs, &model->status, error))
        return false;
    prediction->sizes = arena_alloc(&call->arena, model->centroids.rows, sizeof(uint64_t));
    return (prediction->venue.dataset ? label_dataset : label_files)(prediction, error) &&
           fit_outputs_finish(&follower->outputs, error);
}

static bool run_predict(struct call *call, struct error *error)
{
    const double began = clock_seconds();
    struct prediction prediction = {
        .call = call, .fit = LLOYD__FIT__INIT, .done = LLOYD__FIT_DONE__INIT};
    prediction.fit.predict = prediction.fit.start_in_view = prediction.follower.by_model = true;
    prediction.fit.view = &prediction.view;
    if (!parse(&prediction, error))
        return false;
    prediction.batch_bytes = prediction.batch_bytes
                                 ? prediction.batch_bytes
                                 : MIN(DEFAULT_BATCH_BYTES, memory_for_work() / BATCHES_IN_MEMORY);
    alloc_keep_freed();
    prediction.follower.pool = venue_new_pool(&prediction.venue);
    const bool ok = predict(&prediction, error);
    const struct fit_result total = {.done = &prediction.done,
                                     .centroids = prediction.model.centroids,
                                     .sizes = prediction.sizes};
    if (ok)
        follower_report(&prediction.follower, call,
                        (struct fit_summary){.fit = &prediction.fit,
                                             .result = &total,
                                             .total_seconds = clock_seconds() - began});
    follower_free(&prediction.follower);
    model_free(&prediction.model);
    return ok;
}

const struct command predict_command = {
    .name = "predict",
    .operands = "MODEL DATA...",
    .summary = "give rows their nearest cluster in a model",
    .about =
        "Gives each row of DATA its nearest cluster in a model from lloyd fit --model; --labels\n"
        "writes them. DATA is as for lloyd fit, and may be larger than memory. Its columns are\n"
        "matched to the model's by name, and others are ignored. The metric and the scaling are\n"
        "the model's, and so are --missing and --id unless you give them.",
    .examples = "  lloyd predict customers.lloyd new.csv --labels clusters.csv\n"
                "  lloyd predict customers.lloyd new.csv --missing skip --id email --labels -\n"
                "  lloyd predict codebook.lloyd parts/ --labels codes.npy --json\n"
                "  lloyd predict codebook.lloyd @vectors --labels codes.npy --master "
                "ipc:///run/lloyd/clients",
    .run = run_predict,
};
