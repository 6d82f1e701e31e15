#include "master/fit/step3.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/exact/random.h"

bool step3_read_errors(struct round *round, struct shard_errors *errors, struct error *error)
{
    struct exact *before = arena_alloc(&round->arena, round->shard_count + 1, sizeof *before);
    for (size_t s = 0; s < round->shard_count; s++) {
        const struct placed_shard *shard = &round->shards[s];
        Lloyd__Table *wire =
            wire_keyed_item(round->parts[shard->part].output->by_shard, shard->offset);
        if (!round_read_exact(wire, &before[s + 1], error))
            return false;
        exact_merge(&before[s + 1], &before[s]);
    }
    *errors = (struct shard_errors){before, exact_round(&before[round->shard_count])};
    return isfinite(errors->total) || error_set(error, ERROR_FAILED, "the error is out of range");
}

struct draws step3_master(struct round *round, const struct shard_errors *errors, uint64_t seed,
                          size_t first, size_t count)
{
    const struct random_stream stream = {seed, RANDOM_STEP3_TARGETS};
    struct draws draws = {table_new_dense(VALUE_I64, count, 1 + EXACT_DIGITS),
                          alloc_zeroed(round->shard_count + 2, sizeof *draws.starts)};
    struct exact *targets = arena_alloc(&round->arena, count, sizeof *targets);
    size_t *shards = arena_alloc(&round->arena, count, sizeof *shards);
    for (size_t i = 0; i < count; i++) {
        targets[i] = random_target(stream, first + i, errors->total);
        const size_t s = exact_first_above(errors->before + 1, round->shard_count, &targets[i]);
        exact_subtract(&targets[i], &errors->before[s]);
        round_ask_part(round, STEP(STEP4_LOCAL), round->shards[s].part);
        shards[i] = s;
        draws.starts[s + 2]++;
    }
    /* A counting sort, which leaves starts[s] at the first of shard s's draws. */
    for (size_t s = 2; s < round->shard_count + 2; s++)
        draws.starts[s] += draws.starts[s - 1];
    for (size_t i = 0; i < count; i++) {
        int64_t *row = (int64_t *)table_row(&draws.table, draws.starts[shards[i] + 1]++).values;
        row[0] = (int64_t)i;
        memcpy(row + 1, &targets[i], sizeof targets[i]);
    }
    return draws;
}

Lloyd__KeyValueDataCollection *step3_output(const struct round *round, const struct draws *draws,
                                            struct arena *arena)
{
    Lloyd__KeyValueDataCollection *keyed = wire_keyed(arena, draws->table.rows);
    for (size_t s = 0; s < round->shard_count; s++) {
        const struct table rows =
            table_slice(&draws->table, draws->starts[s], draws->starts[s + 1] - draws->starts[s]);
        if (rows.rows)
            wire_keyed_add(keyed, round->shards[s].offset, wire_table(arena, &rows));
    }
    return keyed;
}

void draws_free(struct draws *draws)
{
    table_free(&draws->table);
    free(draws->starts);
    *draws = (struct draws){0};
}
