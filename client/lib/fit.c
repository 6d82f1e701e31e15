/* Submitting a fit, following it, and fetching its result. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/connection.h"
#include "common/base/alloc.h"

_Static_assert((int)LLOYD__FIT__INIT__PARALLEL == INIT_PARALLEL &&
                   (int)LLOYD__FIT__EMPTY_RULE__DROP == EMPTY_DROP &&
                   (int)LLOYD__PROGRESS__PHASE__LLOYD == PHASE_LLOYD,
               "the enums go on the wire as they are");

struct fit_options fit_default_options(void)
{
    return (struct fit_options){
        .oversampling = 0.5, .rounds = 5, .max_iterations = 300, .tolerance = 1e-4};
}

static bool submit(struct client *client, uint64_t dataset, const struct fit_options *options,
                   struct error *error)
{
    struct draft draft;
    Lloyd__Fit *request = client_draft(&draft, LLOYD__CLIENT_REQUEST__KIND_FIT);
    request->dataset = dataset;
    request->k = options->k;
    request->init = (Lloyd__Fit__Init)options->init;
    request->oversampling = options->oversampling;
    request->rounds = options->rounds;
    request->seed = options->seed;
    request->max_iterations = options->max_iterations;
    request->tolerance = options->tolerance;
    request->empty = (Lloyd__Fit__EmptyRule)options->empty;
    request->every_step = options->every_step;
    return client_send(client, &draft, options->start, error);
}

static bool follow(struct client *client, fit_progress_fn *progress, void *context,
                   struct reply *reply, struct error *error)
{
    while (client_receive(client, LLOYD__CLIENT_REPLY__KIND_FIT_DONE, reply, error)) {
        if (reply->head->kind_case == LLOYD__CLIENT_REPLY__KIND_FIT_DONE)
            return true;
        const Lloyd__Progress *step = reply->head->progress;
        if (progress && (unsigned)step->phase <= PHASE_LLOYD)
            progress(context, &(struct fit_progress){(enum fit_phase)step->phase, step->step,
                                                     step->method, step->done, step->total,
                                                     step->changed, step->cost, step->seconds});
    }
    return false;
}

static bool read_result(struct reply *reply, struct fit_result *result, struct error *error)
{
    const Lloyd__DataCollection *tables = reply_collection(reply, error);
    Lloyd__Table *wire = wire_item(tables, LLOYD__FIT_DONE__RESULT__CENTROIDS);
    const struct shape any = {VALUE_F64, ANY_SIZE, ANY_SIZE,
                              wire && wire->shape && wire->shape->sparse};
    struct table centroids, sizes;
    if (!wire_read_table(wire, any, &centroids, error) ||
        !wire_read_table(wire_item(tables, LLOYD__FIT_DONE__RESULT__SIZES),
                         dense_shape(VALUE_I64, 1, centroids.rows), &sizes, error))
        return false;
    const Lloyd__FitDone *done = reply->head->fit_done;
    *result = (struct fit_result){
        .rows = done->rows,
        .centroids = table_copy(&centroids),
        .sizes = alloc_copy(sizes.values, centroids.rows, sizeof *result->sizes),
        .cost = done->cost,
        .iterations = done->iterations,
        .converged = done->converged,
        .method = alloc_printf("%s", done->method),
        .init_seconds = done->init_seconds,
        .lloyd_seconds = done->lloyd_seconds,
        .warnings = alloc_array(done->n_warnings, sizeof *result->warnings),
        .warning_count = done->n_warnings,
    };
    for (size_t w = 0; w < done->n_warnings; w++)
        result->warnings[w] = alloc_printf("%s", done->warnings[w]);
    return true;
}

/* Fetches some labels from row `*next` on, and moves it past them. */
static bool read_some_labels(struct client *client, uint64_t job, struct fit_result *result,
                             uint64_t *next, struct reply *reply, struct error *error)
{
    struct draft draft;
    Lloyd__ReadLabels *request = client_draft(&draft, LLOYD__CLIENT_REQUEST__KIND_READ_LABELS);
    request->job = job;
    request->first_row = *next;
    request->distances = result->distances != NULL;
    if (!client_send(client, &draft, NULL, error) ||
        !client_receive(client, LLOYD__CLIENT_REPLY__KIND_LABELS, reply, error))
        return false;

    const Lloyd__DataCollection *tables = reply_collection(reply, error);
    struct table labels, distances;
    if (!wire_read_table(wire_item(tables, LLOYD__LABELS__RESULT__LABELS),
                         dense_shape(VALUE_I32, ANY_SIZE, 1), &labels, error) ||
        !wire_read_table(wire_item(tables, LLOYD__LABELS__RESULT__DISTANCES),
                         dense_shape(VALUE_F64, result->distances ? labels.rows : 0, 1), &distances,
                         error))
        return false;
    if (labels.rows == 0 || labels.rows > result->rows - *next)
        return error_set(error, ERROR_FAILED, "the master sent the wrong number of labels");
    memcpy(result->labels + *next, labels.values, table_bytes(&labels));
    if (result->distances)
        memcpy(result->distances + *next, distances.values, table_bytes(&distances));
    *next += labels.rows;
    return true;
}

static bool read_labels(struct client *client, bool with_distances, struct fit_result *result,
                        struct reply *reply, struct error *error)
{
    const uint64_t job = reply->head->fit_done->job;
    result->labels = alloc_array(result->rows, sizeof *result->labels);
    if (with_distances)
        result->distances = alloc_array(result->rows, sizeof *result->distances);
    for (uint64_t next = 0; next < result->rows;)
        if (!read_some_labels(client, job, result, &next, reply, error))
            return false;
    return true;
}

bool client_fit(struct client *client, uint64_t dataset, const struct fit_options *options,
                fit_progress_fn *progress, void *context, struct fit_result *result,
                struct error *error)
{
    struct reply reply = {0};
    *result = (struct fit_result){0};
    const bool done = submit(client, dataset, options, error) &&
                      follow(client, progress, context, &reply, error) &&
                      read_result(&reply, result, error) &&
                      (!options->want_labels ||
                       read_labels(client, options->want_distances, result, &reply, error));
    if (reply.head && reply.head->kind_case == LLOYD__CLIENT_REPLY__KIND_FAILURE &&
        reply.head->failure->place) {
        result->has_bad_value = true;
        result->bad_row = reply.head->failure->place->row;
        result->bad_column = reply.head->failure->place->column;
    }
    reply_free(&reply);
    return done;
}

void fit_result_free(struct fit_result *result)
{
    table_free(&result->centroids);
    free(result->sizes);
    free(result->method);
    for (size_t w = 0; w < result->warning_count; w++)
        free(result->warnings[w]);
    free(result->warnings);
    free(result->labels);
    free(result->distances);
    *result = (struct fit_result){0};
}
