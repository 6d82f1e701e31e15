/* Streaming rows to the workers, a few shards at a time. */
#include "client/lib/connection.h"
#include "common/base/numbers.h"
#include "common/table/cutter.h"

/* An upload that keeps losing its master may be what brings it down. */
#define MOST_ATTEMPTS 5

struct upload {
    const struct table *parts;
    size_t part_count;
};

static enum outcome stream_rows(struct client *client, const Lloyd__DatasetCreated *plan,
                                struct upload rows, struct error *error)
{
    const struct client_listener *listener = client_listener(client);
    struct cutter cutter = cutter_new(rows.parts, rows.part_count, plan->workers);
    const uint64_t total = tables_shape(rows.parts, rows.part_count).rows;
    Lloyd__AppendRows head = LLOYD__APPEND_ROWS__INIT;
    head.dataset = plan->dataset;
    const struct request request = {REQUEST(APPEND_ROWS), &head, &cutter.shard};
    struct reply reply = {0};
    enum outcome outcome = OUTCOME_ANSWERED;
    client_next_id(client);
    for (uint64_t stored = 0, in_flight = 0; stored < total && outcome == OUTCOME_ANSWERED;) {
        if (in_flight < MAX(plan->in_flight, 1) && cutter_next(&cutter)) {
            head.first_row = cutter.offset;
            head.rows = cutter.shard.rows;
            in_flight++;
            outcome = client_send(client, request, error) ? OUTCOME_ANSWERED : OUTCOME_FAILED;
            continue;
        }
        outcome = client_receive(client, request.kind, &reply, error);
        if (outcome == OUTCOME_ANSWERED) {
            in_flight--;
            stored += reply.head->rows_stored->rows;
            if (listener->on_upload)
                listener->on_upload(listener->context, stored, total);
        }
    }
    reply_free(&reply);
    cutter_free(&cutter);
    return outcome;
}

/* Only the last answer may have been lost, and then the name is taken. */
static bool was_completed(struct client *client, const char *name, uint64_t dataset,
                          struct arena *arena)
{
    const Lloyd__DatasetInfo *info =
        *name ? client_show_dataset(client, name, arena, &(struct error){0}) : NULL;
    return info && info->id == dataset && info->complete;
}

static enum outcome upload(struct client *client, const Lloyd__CreateDataset *head,
                           struct upload rows, uint64_t *dataset, struct arena *arena,
                           struct error *error)
{
    const Lloyd__DatasetCreated *plan =
        client_query(client, (struct request){REQUEST(CREATE_DATASET), .head = head}, arena, error);
    if (!plan)
        return OUTCOME_FAILED;
    *dataset = plan->dataset;
    const enum outcome outcome = stream_rows(client, plan, rows, error);
    if (outcome == OUTCOME_LOST && was_completed(client, head->name, *dataset, arena))
        return OUTCOME_ANSWERED;
    return outcome;
}

bool client_add_tables(struct client *client, Lloyd__CreateDataset head, const struct table *parts,
                       size_t count, uint64_t *dataset, struct error *error)
{
    const struct upload rows = {parts, count};
    struct arena arena = {0};
    head.shape = wire_shape(&arena, tables_shape(parts, count));
    enum outcome outcome = OUTCOME_LOST;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && outcome == OUTCOME_LOST; attempt++)
        outcome = upload(client, &head, rows, dataset, &arena, error);
    arena_free(&arena);
    if (outcome == OUTCOME_LOST)
        error_set(error, ERROR_UNREACHABLE, "the master was lost in each of %d tries to upload",
                  MOST_ATTEMPTS);
    return outcome == OUTCOME_ANSWERED;
}

bool client_add_rows(struct client *client, const struct table *rows, uint64_t *dataset,
                     struct error *error)
{
    const Lloyd__CreateDataset head = LLOYD__CREATE_DATASET__INIT;
    return client_add_tables(client, head, rows, 1, dataset, error);
}
