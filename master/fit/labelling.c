#include "master/fit/labelling.h"

#include "common/base/numbers.h"

#define BYTES_AT_ONCE (1020 * KIB) /* which then need no chunks */

#define RESULT(name) LLOYD__FETCH_LABELS__RESULT__##name
#define RESULTS 2

_Static_assert((int)LLOYD__LABELS__RESULT__LABELS == RESULT(LABELS) &&
                   (int)LLOYD__LABELS__RESULT__DISTANCES == RESULT(DISTANCES),
               "the client gets the tables in the workers' order");

static struct shape shape_of_labels(const Lloyd__FetchLabels *step, const struct round *round,
                                    size_t rows)
{
    struct shape shape = dense_shape(step->in_bytes ? VALUE_I8 : VALUE_I32, rows, 1);
    shape.has_ids = step->distances && round->shape.has_ids;
    return shape;
}

static size_t rows_wanted(const Lloyd__FetchLabels *step, const struct placed_shard *shard)
{
    return overlap(step->first_row, step->count, shard->offset, shard->rows);
}

void labelling_ask(Lloyd__FetchLabels *step, struct round *round)
{
    const struct placed_shard *shard = round->shards, *end = shard + round->shard_count;
    while (step->first_row >= shard->offset + shard->rows)
        shard++;
    /* Ids can be of any length, and only a shard's are sure to fit in a message. */
    const struct shape shape = shape_of_labels(step, round, 0);
    const uint64_t end_row = shape.has_ids ? shard->offset + shard->rows : round->shape.rows;
    step->count = MIN(end_row - step->first_row, BYTES_AT_ONCE / value_size(shape.type));
    for (; shard < end && rows_wanted(step, shard); shard++)
        round_ask_part(round, STEP(FETCH_LABELS), shard->part);
}

struct reply {
    size_t rows, taken;
    struct table tables[RESULTS];
};

static bool read_replies(const Lloyd__FetchLabels *step, const struct round *round,
                         struct reply *replies, struct error *error)
{
    for (size_t s = 0; s < round->shard_count; s++)
        replies[round->shards[s].part].rows += rows_wanted(step, &round->shards[s]);
    for (size_t p = 0; p < round->part_count; p++) {
        const size_t rows = replies[p].rows;
        if (rows && (!round_result(round, p, RESULT(LABELS), shape_of_labels(step, round, rows),
                                   &replies[p].tables[RESULT(LABELS)], error) ||
                     !round_result(round, p, RESULT(DISTANCES),
                                   dense_shape(VALUE_F64, step->distances ? rows : 0, 1),
                                   &replies[p].tables[RESULT(DISTANCES)], error)))
            return false;
    }
    return true;
}

struct buffer *labelling_join(const Lloyd__FetchLabels *step, struct round *round,
                              struct error *error)
{
    struct reply *replies = arena_alloc(&round->arena, round->part_count, sizeof *replies);
    if (!read_replies(step, round, replies, error))
        return NULL;
    struct table joined[RESULTS] = {0};
    for (size_t s = 0; s < round->shard_count; s++) {
        struct reply *reply = &replies[round->shards[s].part];
        const size_t rows = rows_wanted(step, &round->shards[s]);
        for (size_t t = 0; rows && t < RESULTS; t++) {
            const struct table *table = &reply->tables[t];
            const struct table piece =
                table->rows ? table_slice(table, reply->taken, rows) : *table;
            table_append(&joined[t], &piece);
        }
        reply->taken += rows;
    }
    struct buffer *packed = wire_pack_collection(joined, RESULTS, error);
    for (size_t t = 0; t < RESULTS; t++)
        table_free(&joined[t]);
    return packed;
}
