/* Submitting a fit, following it, and fetching its result. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/connection.h"
#include "common/base/alloc.h"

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
                         dense_shape(VALUE_I64, 1, result->centroids.rows), &sizes, error))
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

/* Takes the labels that start at row `*next`, and moves it past them. */
static bool take_labels(struct reply *reply, struct fit_result *result, uint64_t *next,
                        struct error *error)
{
    const Lloyd__DataCollection *tables =
        wire_unpack(&reply->arena, &lloyd__data_collection__descriptor, reply->body, error);
    struct table labels, distances;
    if (!wire_read_table(wire_item(tables, LLOYD__LABELS__RESULT__LABELS),
                         dense_shape(VALUE_I32, ANY_SIZE, 1), &labels, error) ||
        !wire_read_table(wire_item(tables, LLOYD__LABELS__RESULT__DISTANCES),
                         dense_shape(VALUE_F64, result->distances ? labels.rows : 0, 1), &distances,
                         error))
        return false;
    if (labels.rows == 0 || labels.rows > result->done->rows - *next)
        return error_set(error, ERROR_FAILED, "the master sent the wrong number of labels");
    memcpy(result->labels + *next, labels.values, table_bytes(&labels));
    if (result->distances)
        memcpy(result->distances + *next, distances.values, table_bytes(&distances));
    *next += labels.rows;
    return true;
}

bool client_read_labels(struct client *client, bool with_distances, struct fit_result *result,
                        struct error *error)
{
    const uint64_t rows = result->done->rows;
    const size_t row_bytes = sizeof(int32_t) + (with_distances ? sizeof(double) : 0);
    if (rows > memory_size() / row_bytes)
        return error_set(error, ERROR_FAILED, "the labels would not fit in this machine's memory");
    result->labels = arena_adopt(&result->arena, alloc_array(rows, sizeof(int32_t)));
    if (with_distances)
        result->distances = arena_adopt(&result->arena, alloc_array(rows, sizeof(double)));

    Lloyd__ReadLabels head = LLOYD__READ_LABELS__INIT;
    head.job = result->done->job;
    head.distances = with_distances;
    const struct request request = {REQUEST(READ_LABELS), .head = &head};
    struct reply reply = {0};
    bool ok = true;
    while (ok && head.first_row < rows)
        ok = client_ask(client, request, &reply, error) &&
             take_labels(&reply, result, &head.first_row, error);
    reply_free(&reply);
    return ok;
}

void client_release_job(struct client *client, uint64_t job)
{
    Lloyd__JobId head = LLOYD__JOB_ID__INIT;
    head.job = job;
    client_tell(client, (struct request){REQUEST(RELEASE_JOB), .head = &head});
}
