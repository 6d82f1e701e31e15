/* Submitting a fit, following it, and fetching its result. */
#include <stdlib.h>

#include "client/lib/connection.h"
#include "common/base/numbers.h"

#define WIDENED_AT_ONCE (32 * KIB)

Lloyd__Fit client_default_fit(void)
{
    Lloyd__Fit fit = LLOYD__FIT__INIT;
    fit.oversampling = 0.5;
    fit.rounds = 5;
    fit.max_iterations = 300;
    fit.tolerance = 1e-4;
    return fit;
}

Lloyd__JobInfo *client_submit(struct client *client, Lloyd__Submit request,
                              const struct table *start, struct arena *arena, struct error *error)
{
    do
        arc4random_buf(&request.token, sizeof request.token);
    while (!request.token);
    return client_query(client, (struct request){REQUEST(SUBMIT), &request, start}, arena, error);
}

static bool read_optional(const Lloyd__DataCollection *tables, size_t position, struct shape shape,
                          struct table *table, struct error *error)
{
    Lloyd__Table *wire = wire_item(tables, position);
    return !wire || !wire->shape || wire->shape->rows == 0 ||
           wire_read_table(wire, shape, table, error);
}

static bool read_scaling(const Lloyd__DataCollection *tables, struct fit_result *result,
                         struct error *error)
{
    const struct shape row = dense_shape(VALUE_F64, 1, result->centroids.columns);
    return read_optional(tables, LLOYD__FIT_DONE__RESULT__CENTRES, table_shape(&result->centroids),
                         &result->centres, error) &&
           read_optional(tables, LLOYD__FIT_DONE__RESULT__MEANS, row, &result->means, error) &&
           read_optional(tables, LLOYD__FIT_DONE__RESULT__FACTORS, row, &result->factors, error);
}

static bool read_explanation(const Lloyd__DataCollection *tables, struct fit_result *result,
                             struct error *error)
{
    const size_t k = result->centroids.rows;
    const Lloyd__Table *sample = wire_item(tables, LLOYD__FIT_DONE__RESULT__SAMPLE);
    struct shape rows = table_shape(&result->centroids);
    rows.rows = ANY_SIZE;
    rows.has_weights = sample && sample->shape && sample->shape->has_weights;
    struct table labels = {0};
    if (!read_optional(tables, LLOYD__FIT_DONE__RESULT__SPREADS, dense_shape(VALUE_F64, k, 3),
                       &result->spreads, error) ||
        !read_optional(tables, LLOYD__FIT_DONE__RESULT__SAMPLE, rows, &result->sample, error) ||
        !read_optional(tables, LLOYD__FIT_DONE__RESULT__SAMPLE_LABELS,
                       dense_shape(VALUE_I32, result->sample.rows, 1), &labels, error))
        return false;
    result->sample_labels = labels.values;
    for (size_t r = 0; r < result->sample.rows; r++)
        if (r >= labels.rows || (size_t)result->sample_labels[r] >= k)
            return error_set(error, ERROR_FAILED, "the master sent a row with no cluster");
    return true;
}

static bool read_result(const struct reply *reply, struct fit_result *result, struct error *error)
{
    const Lloyd__DataCollection *tables =
        wire_unpack(&result->arena, &lloyd__data_collection__descriptor, reply->body, error);
    Lloyd__Table *centroids = wire_item(tables, LLOYD__FIT_DONE__RESULT__CENTROIDS);
    const struct shape any = bare_shape(VALUE_F64, ANY_SIZE, ANY_SIZE,
                                        centroids && centroids->shape && centroids->shape->sparse);
    struct table sizes;
    if (!wire_read_table(centroids, any, &result->centroids, error) ||
        !wire_read_table(wire_item(tables, LLOYD__FIT_DONE__RESULT__SIZES),
                         dense_shape(VALUE_I64, 1, result->centroids.rows), &sizes, error) ||
        !read_scaling(tables, result, error) || !read_explanation(tables, result, error))
        return false;
    result->sizes = sizes.values;
    result->done = wire_copy(&result->arena, reply->head->fit_done);
    return true;
}

bool client_wait(struct client *client, uint64_t job, bool every_step, struct fit_result *result,
                 struct error *error)
{
    Lloyd__Wait head = LLOYD__WAIT__INIT;
    head.job = job;
    head.every_step = every_step;
    struct reply reply = {0};
    *result = (struct fit_result){0};
    const bool done =
        client_ask(client, (struct request){REQUEST(WAIT), .head = &head}, &reply, error) &&
        read_result(&reply, result, error);
    if (reply.head && reply.head->kind_case == LLOYD__CLIENT_REPLY__KIND_FAILURE)
        result->bad_value = wire_copy(&result->arena, reply.head->failure->place);
    reply_free(&reply);
    return done;
}

/* Bytes are widened a few at a time, which then stay in the cache and take no fresh pages. */
static bool hand_over(const struct table *labels, const double *distances, struct arena *arena,
                      labels_fn *take, void *context, struct error *error)
{
    if (labels->type == VALUE_I32)
        return take(context, labels, distances, error);
    const int8_t *narrow = labels->values;
    int32_t *wide = arena_bytes(arena, MIN(labels->rows, WIDENED_AT_ONCE) * sizeof *wide);
    for (size_t first = 0; first < labels->rows; first += WIDENED_AT_ONCE) {
        const struct table piece =
            table_over(VALUE_I32, MIN(labels->rows - first, WIDENED_AT_ONCE), 1, wide);
        for (size_t r = 0; r < piece.rows; r++)
            wide[r] = (int32_t)narrow[first + r];
        if (!take(context, &piece, NULL, error))
            return false;
    }
    return true;
}

static bool unpack_labels(struct reply *reply, bool in_full, uint64_t most, struct table *labels,
                          struct table *distances, struct error *error)
{
    const Lloyd__DataCollection *tables =
        wire_unpack(&reply->arena, &lloyd__data_collection__descriptor, reply->body, error);
    Lloyd__Table *wire = wire_item(tables, LLOYD__LABELS__RESULT__LABELS);
    const bool in_bytes =
        !in_full && wire && wire->shape && wire->shape->type == LLOYD__VALUE_TYPE__INT8;
    struct shape shape = dense_shape(in_bytes ? VALUE_I8 : VALUE_I32, ANY_SIZE, 1);
    shape.has_ids = wire && wire->shape && wire->shape->has_ids;
    if (!wire_read_table(wire, shape, labels, error) ||
        !wire_read_table(wire_item(tables, LLOYD__LABELS__RESULT__DISTANCES),
                         dense_shape(VALUE_F64, in_full ? labels->rows : 0, 1), distances, error))
        return false;
    return (labels->rows && labels->rows <= most) ||
           error_set(error, ERROR_FAILED, "the master sent the wrong number of labels");
}

static bool send_anew(struct client *client, struct request request, struct error *error)
{
    client_next_id(client);
    return client_send(client, request, error);
}

bool client_read_labels(struct client *client, const Lloyd__FitDone *done, bool in_full,
                        labels_fn *take, void *context, struct error *error)
{
    Lloyd__ReadLabels head = LLOYD__READ_LABELS__INIT;
    head.job = done->job;
    head.distances = in_full;
    head.compact = true;
    const struct request request = {REQUEST(READ_LABELS), .head = &head};
    struct reply reply = {0};
    bool ok = send_anew(client, request, error);
    while (ok && head.first_row < done->rows) {
        const enum outcome outcome = client_receive(client, request.kind, &reply, error);
        struct table labels = {0}, distances = {0};
        ok = outcome == OUTCOME_LOST || (outcome == OUTCOME_ANSWERED &&
                                         unpack_labels(&reply, in_full, done->rows - head.first_row,
                                                       &labels, &distances, error));
        /* The cluster works on the next ones while these are taken. */
        head.first_row += labels.rows;
        ok = ok && (head.first_row == done->rows || send_anew(client, request, error)) &&
             (labels.rows == 0 || hand_over(&labels, in_full ? distances.values : NULL,
                                            &reply.arena, take, context, error));
    }
    reply_free(&reply);
    return ok;
}

static void tell_of_job(struct client *client, Lloyd__ClientRequest__KindCase kind, uint64_t job)
{
    Lloyd__JobId head = LLOYD__JOB_ID__INIT;
    head.job = job;
    client_tell(client, (struct request){kind, .head = &head});
}

void client_release_job(struct client *client, uint64_t job)
{
    tell_of_job(client, REQUEST(RELEASE_JOB), job);
}

void client_discard_job(struct client *client, uint64_t job)
{
    tell_of_job(client, REQUEST(REMOVE_JOB), job);
}
