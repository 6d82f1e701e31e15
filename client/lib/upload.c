/* Streaming rows to the workers, a few shards at a time. */
#include "client/lib/connection.h"
#include "common/base/numbers.h"

#define SHARD_BYTES (8 * MIB)

struct upload {
    struct client *client;
    Lloyd__DatasetCreated plan;
    uint64_t rows_sent, rows_stored;
    unsigned in_flight;
    void (*progress)(void *context, uint64_t rows);
    void *context;
};

static bool create_dataset(struct upload *upload, struct shape shape, struct error *error)
{
    struct draft draft;
    struct reply reply = {0};
    Lloyd__Shape *request = client_draft(&draft, LLOYD__CLIENT_REQUEST__KIND_CREATE_DATASET);
    *request = *wire_shape(&draft.arena, shape);
    const bool created =
        client_send(upload->client, &draft, NULL, error) &&
        client_receive(upload->client, LLOYD__CLIENT_REPLY__KIND_DATASET_CREATED, &reply, error);
    if (created)
        upload->plan = *reply.head->dataset_created;
    reply_free(&reply);
    return created;
}

/* Waits until fewer than `limit` shards are on their way. */
static bool drain(struct upload *upload, unsigned limit, struct error *error)
{
    struct reply reply = {0};
    while (upload->in_flight >= limit &&
           client_receive(upload->client, LLOYD__CLIENT_REPLY__KIND_ROWS_STORED, &reply, error)) {
        upload->in_flight--;
        upload->rows_stored += reply.head->rows_stored->rows;
        if (upload->progress)
            upload->progress(upload->context, upload->rows_stored);
    }
    reply_free(&reply);
    return upload->in_flight < limit;
}

static bool send_shard(struct upload *upload, const struct table *rows, struct error *error)
{
    if (!drain(upload, MAX(upload->plan.in_flight, 1), error))
        return false;
    struct draft draft;
    Lloyd__AppendRows *request = client_draft(&draft, LLOYD__CLIENT_REQUEST__KIND_APPEND_ROWS);
    request->dataset = upload->plan.dataset;
    request->first_row = upload->rows_sent;
    request->rows = rows->rows;
    upload->rows_sent += rows->rows;
    upload->in_flight++;
    return client_send(upload->client, &draft, rows, error);
}

bool client_upload(struct client *client, const struct table *parts, size_t part_count,
                   void (*progress)(void *context, uint64_t rows), void *context, uint64_t *dataset,
                   struct error *error)
{
    struct upload upload = {.client = client, .progress = progress, .context = context};
    const struct shape shape = tables_shape(parts, part_count);
    size_t bytes = 0;
    for (size_t p = 0; p < part_count; p++)
        bytes += table_bytes(&parts[p]);
    if (!create_dataset(&upload, shape, error))
        return false;

    /* The same number of equal shards for every worker. */
    const size_t shards = round_up(divide_up(bytes, SHARD_BYTES), MAX(upload.plan.workers, 1));
    const size_t shard_rows = divide_up(shape.rows, MAX(shards, 1));
    for (const struct table *part = parts; part < parts + part_count; part++)
        for (size_t first = 0; first < part->rows; first += shard_rows) {
            const struct table rows = table_slice(part, first, MIN(shard_rows, part->rows - first));
            if (!send_shard(&upload, &rows, error))
                return false;
        }
    *dataset = upload.plan.dataset;
    return drain(&upload, 1, error);
}
