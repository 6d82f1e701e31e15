#include <xxhash.h>
/* It makes the same names stand for functions that use the processor's widest vectors. */
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include "common/base/numbers.h"
#include "worker/vault/vault.h"

#define OFFSETS_AT_ONCE 1024

/* As if they started at 0. */
static uint64_t add_offsets(uint64_t sum, const uint64_t *offsets, size_t rows)
{
    for (size_t r = 0; r < rows; r += OFFSETS_AT_ONCE) {
        uint64_t ends[OFFSETS_AT_ONCE];
        const size_t count = MIN(OFFSETS_AT_ONCE, rows - r);
        for (size_t i = 0; i < count; i++)
            ends[i] = offsets[r + i + 1] - offsets[0];
        sum = XXH3_64bits_withSeed(ends, count * sizeof *ends, sum);
    }
    return sum;
}

/* Each piece seeds the next. */
static uint64_t checksum_of(const struct table *table)
{
    const bool sparse = table_is_sparse(table);
    const uint64_t shape[] = {table->type, table->rows, sparse ? 0 : table->columns};
    const struct row first = table_row(table, 0);
    const size_t stored = table_stored(table);
    uint64_t sum = XXH3_64bits(shape, sizeof shape);
    sum = XXH3_64bits_withSeed(first.values, stored * value_size(table->type), sum);
    if (sparse) {
        sum = add_offsets(sum, table->offsets, table->rows);
        sum = XXH3_64bits_withSeed(first.indices, stored * sizeof *first.indices, sum);
    }
    if (table_has_ids(table)) {
        size_t size = 0;
        const char *ids = table_ids(table, 0, table->rows, &size);
        sum = XXH3_64bits_withSeed(ids, size, add_offsets(sum, table->ids.offsets, table->rows));
    }
    if (table->weights)
        sum = XXH3_64bits_withSeed(table->weights, table->rows * sizeof *table->weights, sum);
    return sum;
}

struct shard_label shard_label(uint64_t dataset, uint64_t offset, const struct table *rows)
{
    const uint64_t checksum = checksum_of(rows);
    return (struct shard_label){dataset, offset, rows->rows, table_bytes(rows), MAX(checksum, 1)};
}
