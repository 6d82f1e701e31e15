#include "master/fit/round.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/sums/tally.h"
#include "common/engine/view/survey.h"
#include "common/exact/exact.h"

void round_replan(struct round *round, struct placed_shard *shards, size_t shard_count,
                  size_t part_count)
{
    round_free(round);
    round->shards = shards;
    round->shard_count = shard_count;
    round->parts = alloc_zeroed(part_count, sizeof *round->parts);
    round->part_count = part_count;
}

void round_free(struct round *round)
{
    round_close(round);
    free(round->shards);
    free(round->parts);
}

bool round_open(struct round *round, struct error *error)
{
    round->finished = round->next;
    round->next = NO_STEP;
    for (struct part *part = round->parts; part < round->parts + round->part_count; part++) {
        if (!part->asked)
            continue;
        part->asked = false;
        part->output =
            wire_unpack(&round->arena, &lloyd__step_output__descriptor, part->reply, error);
        buffer_release(part->reply);
        part->reply = NULL;
        if (!part->output)
            return false;
    }
    return true;
}

void round_close(struct round *round)
{
    for (size_t p = 0; p < round->part_count; p++) {
        buffer_release(round->parts[p].reply);
        round->parts[p] = (struct part){.asked = round->parts[p].asked};
    }
    arena_free(&round->arena);
}

bool round_ask(struct round *round, step_kind step)
{
    for (size_t p = 0; p < round->part_count; p++)
        round_ask_part(round, step, p);
    return true;
}

bool round_ask_part(struct round *round, step_kind step, size_t part)
{
    round->next = step;
    return round->parts[part].asked = true;
}

Lloyd__Progress progress_of(Lloyd__Progress__Phase phase, const char *step, uint64_t done,
                            uint64_t total)
{
    Lloyd__Progress report = LLOYD__PROGRESS__INIT;
    report.phase = phase;
    report.step = (char *)step;
    report.done = done;
    report.total = total;
    report.changed = -1;
    report.cost = NAN;
    return report;
}

Lloyd__Progress *round_report(struct round *round, Lloyd__Progress__Phase phase, const char *step,
                              uint64_t done, uint64_t total)
{
    assert(round->report_count < MOST_REPORTS);
    round->reports[round->report_count] = progress_of(phase, step, done, total);
    return &round->reports[round->report_count++];
}

struct shape round_centres_shape(const struct round *round, size_t rows)
{
    return bare_shape(VALUE_F64, rows, round->seen.columns, round->seen.sparse);
}

bool round_result(const struct round *round, size_t part, size_t position, struct shape shape,
                  struct table *table, struct error *error)
{
    return wire_read_table(wire_item(round->parts[part].output->results, position), shape, table,
                           error);
}

static bool place_rows(const struct round *round, size_t part, struct row *placed, size_t count,
                       struct table *rows, double *weights, struct error *error)
{
    struct table positions, given = {0};
    if (!wire_read_ids(wire_item(round->parts[part].output->results, LLOYD__PICKED_ROWS__POSITIONS),
                       count, &positions, error) ||
        !round_result(round, part, LLOYD__PICKED_ROWS__ROWS,
                      round_centres_shape(round, positions.rows), rows, error) ||
        (weights && !round_result(round, part, LLOYD__PICKED_ROWS__WEIGHTS,
                                  dense_shape(VALUE_F64, positions.rows, 1), &given, error)))
        return false;
    for (size_t i = 0; i < positions.rows; i++) {
        const int32_t position = ((const int32_t *)positions.values)[i];
        placed[position] = table_row(rows, i);
        if (weights)
            weights[position] = value_at(VALUE_F64, given.values, i);
    }
    return !survey_first_bad(rows, survey_limit(round->shape.rows, rows->columns)).found ||
           error_set(error, ERROR_FAILED, "a worker sent a row that is not in the data");
}

bool round_gather_rows(const struct round *round, size_t count, struct table *rows, double *weights,
                       struct error *error)
{
    struct row *placed = alloc_zeroed(count, sizeof *placed);
    struct table like = {0};
    bool valid = true;
    for (size_t p = 0; valid && p < round->part_count; p++)
        valid =
            !round->parts[p].output || place_rows(round, p, placed, count, &like, weights, error);
    for (size_t i = 0; valid && i < count; i++)
        valid = placed[i].values || error_set(error, ERROR_FAILED, "no worker sent a drawn row");
    if (valid)
        *rows = table_from_rows(&like, placed, count);
    free(placed);
    return valid;
}

bool round_gather_shortlist(const struct round *round, size_t position, size_t clusters,
                            struct shortlist *list, struct error *error)
{
    for (size_t p = 0; p < round->part_count; p++) {
        struct table places, scores;
        if (!round_result(round, p, position, dense_shape(VALUE_I64, ANY_SIZE, 2), &places,
                          error) ||
            !round_result(round, p, position + 1, dense_shape(VALUE_F64, places.rows, 1), &scores,
                          error))
            return false;
        for (size_t i = 0; i < places.rows; i++) {
            const uint64_t *place = table_row(&places, i).values;
            const double score = value_at(VALUE_F64, scores.values, i);
            if (place[1] >= clusters || !(score > 0))
                return error_set(error, ERROR_FAILED, "a worker listed an impossible row");
            shortlist_offer(list, (struct scored_row){score, place[0], (int32_t)place[1]});
        }
    }
    shortlist_sort(list);
    return true;
}

bool round_add_counts(const struct round *round, size_t position, size_t count, uint64_t spare,
                      struct table *sums, struct error *error)
{
    *sums = table_new_dense(VALUE_I64, 1, count);
    uint64_t *totals = memset(sums->values, 0, table_bytes(sums)),
             missing = round->seen.rows + spare;
    bool fits = true;
    for (size_t p = 0; p < round->part_count; p++) {
        struct table counts;
        if (!round_result(round, p, position, table_shape(sums), &counts, error))
            return false;
        for (size_t i = 0; i < count; i++) {
            const uint64_t rows = ((const uint64_t *)counts.values)[i];
            fits &= !__builtin_sub_overflow(missing, rows, &missing);
            totals[i] += rows;
        }
    }
    return (fits && missing <= spare) ||
           error_set(error, ERROR_FAILED, "the workers did not count each row once");
}

bool round_read_exact(Lloyd__Table *wire, struct exact *number, struct error *error)
{
    struct table digits;
    if (!wire_read_table(wire, dense_shape(VALUE_I64, 1, EXACT_DIGITS), &digits, error))
        return false;
    memcpy(number, digits.values, sizeof *number);
    return exact_is_settled(number) || error_set(error, ERROR_FAILED, "a sum is malformed");
}
