/* The installed face of the client, which keeps protobuf and our own types out of users' programs.
 * Only this file's functions are exported. */
#include "client/lib/lloyd.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/embedded/embedded.h"
#include "client/lib/client.h"
#include "common/base/alloc.h"

#define SAME(public, own) _Static_assert((int)(public) == (int)(own), #public)
SAME(LLOYD_FAILED, ERROR_FAILED);
SAME(LLOYD_BAD_INPUT, ERROR_INPUT);
SAME(LLOYD_UNREACHABLE, ERROR_UNREACHABLE);
SAME(LLOYD_FLOAT, VALUE_F32);
SAME(LLOYD_DOUBLE, VALUE_F64);
SAME(LLOYD_PARALLEL, LLOYD__FIT__INIT__PARALLEL);
SAME(LLOYD_CHEBYSHEV, LLOYD__VIEW__METRIC__CHEBYSHEV);

struct lloyd_client {
    struct client *client;
    char *master;
    struct embedded *embedded;
    uint64_t held;      /* the last job waited for, whose memory the cluster keeps for its labels */
    struct error error; /* of the current call */
};

struct owned_result {
    struct lloyd_result shown;
    struct fit_result fit;
};

/* Ends every call: passes the error on if it failed. */
static bool finish(const struct lloyd_client *client, bool succeeded, struct lloyd_error *error)
{
    if (!succeeded) {
        error->kind = (enum lloyd_failure)client->error.kind;
        snprintf(error->message, sizeof error->message, "%s", client->error.message);
    }
    return succeeded;
}

static bool borrow_table(const struct lloyd_table *given, struct table *table, struct error *error)
{
    *table = table_over((enum value_type)given->type, given->rows, given->columns, given->values);
    table->offsets = (uint64_t *)given->offsets;
    table->indices = (uint32_t *)given->indices;
    table->weights = (double *)given->weights;
    if (given->type != LLOYD_FLOAT && given->type != LLOYD_DOUBLE)
        return error_set(error, ERROR_INPUT, "a table's type is LLOYD_FLOAT or LLOYD_DOUBLE");
    if (!given->rows || !given->columns || !given->values)
        return error_set(error, ERROR_INPUT, "a table needs rows, columns and values");
    if (!given->offsets != !given->indices)
        return error_set(error, ERROR_INPUT, "a sparse table needs both offsets and indices");
    return true;
}

/* --- Connecting --- */

static bool embed(struct lloyd_client *client, const struct lloyd_options *options)
{
    struct table rows;
    if (borrow_table(options->rows, &rows, &client->error))
        client->embedded = embedded_start_on(&rows, options->threads, &client->error);
    return client->embedded != NULL;
}

struct lloyd_client *lloyd_open(const struct lloyd_options *options, struct lloyd_error *error)
{
    struct lloyd_client *client = alloc_zeroed(1, sizeof *client);
    struct client_options dialling = {.key = options->key,
                                      .master_key = options->master_key,
                                      .interrupted = options->interrupted};
    if (!options->master == !options->rows)
        error_set(&client->error, ERROR_INPUT, "name a master or give rows, and not both");
    else if (options->master)
        dialling.endpoint = client->master = alloc_printf("%s", options->master);
    else if (embed(client, options))
        dialling.switchboard = embedded_switchboard(client->embedded);
    if (dialling.endpoint || dialling.switchboard)
        client->client = client_open(&dialling, &client->error);
    if (finish(client, client->client != NULL, error))
        return client;
    lloyd_close(client);
    return NULL;
}

void lloyd_close(struct lloyd_client *client)
{
    if (!client)
        return;
    client_close(client->client);
    embedded_stop(client->embedded);
    free(client->master);
    free(client);
}

/* --- Datasets --- */

bool lloyd_add_dataset(struct lloyd_client *client, const char *name,
                       const struct lloyd_table *rows, struct lloyd_error *error)
{
    Lloyd__CreateDataset request = LLOYD__CREATE_DATASET__INIT;
    request.name = (char *)name;
    struct table table;
    uint64_t dataset;
    const bool added =
        (*name || error_set(&client->error, ERROR_INPUT, "a dataset needs a name")) &&
        borrow_table(rows, &table, &client->error) && table_check(&table, &client->error) &&
        client_add_tables(client->client, request, &table, 1, &dataset, &client->error);
    return finish(client, added, error);
}

bool lloyd_remove_dataset(struct lloyd_client *client, const char *name, struct lloyd_error *error)
{
    return finish(client, client_remove_dataset(client->client, name, &client->error), error);
}

/* --- Jobs --- */

static void hold(struct lloyd_client *client, uint64_t job)
{
    if (client->held && client->held != job)
        client_release_job(client->client, client->held);
    client->held = job;
}

struct lloyd_fit lloyd_default_fit(uint64_t k)
{
    const Lloyd__Fit fit = client_default_fit();
    return (struct lloyd_fit){
        .k = k, .restarts = 1, .max_iterations = fit.max_iterations, .tolerance = fit.tolerance};
}

static const Lloyd__JobInfo *submit(struct client *client, bool detached, const char *name,
                                    const struct lloyd_fit *wanted, struct arena *arena,
                                    struct error *error)
{
    struct table start = {0};
    if (wanted->predict && !wanted->start) {
        error_set(error, ERROR_INPUT, "a prediction needs centres, as its start");
        return NULL;
    }
    if (wanted->start &&
        !(borrow_table(wanted->start, &start, error) && table_check(&start, error)))
        return NULL;
    start = table_bare(&start);
    const Lloyd__DatasetInfo *dataset = client_show_dataset(client, name, arena, error);
    if (!dataset)
        return NULL;
    Lloyd__View view = LLOYD__VIEW__INIT;
    view.metric = (Lloyd__View__Metric)wanted->metric;
    view.missing = dataset->schema ? dataset->schema->missing : LLOYD__VIEW__MISSING__REFUSE;
    Lloyd__Fit fit = client_default_fit();
    fit.dataset = dataset->id;
    fit.view = &view;
    fit.k = wanted->k;
    fit.init = (Lloyd__Fit__Init)wanted->init;
    fit.seed = wanted->seed;
    fit.restarts = wanted->restarts;
    fit.sample = wanted->sample;
    fit.refine = wanted->refine;
    fit.predict = wanted->predict;
    fit.max_iterations = wanted->predict ? 0 : wanted->max_iterations;
    fit.tolerance = wanted->tolerance;
    Lloyd__Submit request = LLOYD__SUBMIT__INIT;
    request.fit = &fit;
    request.detached = detached;
    return client_submit(client, request, wanted->start ? &start : NULL, arena, error);
}

bool lloyd_submit(struct lloyd_client *client, const char *dataset, const struct lloyd_fit *fit,
                  uint64_t *job, struct lloyd_error *error)
{
    struct arena arena = {0};
    hold(client, 0);
    /* An embedded cluster runs a job only for this client, which may want the labels next. */
    const bool detached = !client->embedded;
    const Lloyd__JobInfo *info =
        submit(client->client, detached, dataset, fit, &arena, &client->error);
    const bool submitted = info != NULL;
    if (submitted)
        *job = info->job;
    arena_free(&arena);
    return finish(client, submitted, error);
}

bool lloyd_cancel(struct lloyd_client *client, uint64_t job, struct lloyd_error *error)
{
    struct arena arena = {0};
    const bool cancelled = client_cancel_job(client->client, job, &arena, &client->error) != NULL;
    arena_free(&arena);
    return finish(client, cancelled, error);
}

/* --- Results --- */

static struct lloyd_result show_result(const struct fit_result *fit)
{
    const struct table *centroids = &fit->centroids;
    return (struct lloyd_result){
        .centroids = {LLOYD_DOUBLE, centroids->rows, centroids->columns, centroids->values,
                      centroids->offsets, centroids->indices, NULL},
        .sizes = fit->sizes,
        .rows = fit->done->rows,
        .iterations = fit->done->iterations,
        .cost = fit->done->cost,
        .converged = fit->done->converged,
        .warnings = (const char *const *)fit->done->warnings,
        .warning_count = fit->done->n_warnings,
    };
}

static void name_place(const Lloyd__Failure__Place *place, struct error *error)
{
    if (place->column == UINT64_MAX)
        error_prefix(error, "row %" PRIu64 " (from 0)", place->row);
    else
        error_prefix(error, "row %" PRIu64 ", column %" PRIu64 " (from 0)", place->row,
                     place->column);
    if (place->in_start)
        error_prefix(error, "the starting centres");
}

struct lloyd_result *lloyd_wait(struct lloyd_client *client, uint64_t job,
                                struct lloyd_error *error)
{
    struct owned_result *result = alloc_zeroed(1, sizeof *result);
    if (client_wait(client->client, job, false, &result->fit, &client->error)) {
        hold(client, job);
        result->shown = show_result(&result->fit);
        return &result->shown;
    }
    if (result->fit.bad_value)
        name_place(result->fit.bad_value, &client->error);
    lloyd_free_result(&result->shown);
    finish(client, false, error);
    return NULL;
}

void lloyd_free_result(struct lloyd_result *result)
{
    if (result)
        arena_free(&((struct owned_result *)result)->fit.arena);
    free(result);
}

static bool copy_labels(void *context, const struct table *labels, const double *distances,
                        struct error *error)
{
    (void)distances, (void)error;
    int32_t **next = context;
    memcpy(*next, labels->values, labels->rows * sizeof **next);
    *next += labels->rows;
    return true;
}

bool lloyd_read_labels(struct lloyd_client *client, const struct lloyd_result *result,
                       int32_t *labels, struct lloyd_error *error)
{
    const Lloyd__FitDone *done = ((const struct owned_result *)result)->fit.done;
    const bool read =
        client_read_labels(client->client, done, false, copy_labels, &labels, &client->error);
    client_release_job(client->client, done->job);
    return finish(client, read, error);
}
