#include <xxhash.h>

#include "common/base/numbers.h"
#include "worker/vault/vault.h"

#define OFFSETS_AT_ONCE 1024

/* Each piece seeds the next. */
static uint64_t checksum_of(const struct table *table)
{
    const bool sparse = table_is_sparse(table);
    const uint64_t shape[] = {table->type, table->rows, sparse ? 0 : table->columns};
    const struct row first = table_row(table, 0);
    const size_t stored = table_stored(table);
    uint64_t sum = XXH3_64bits(shape, sizeof shape);
    sum = XXH3_64bits_withSeed(first.values, stored * value_size(table->type), sum);
    if (!sparse)
        return sum;
    for (size_t r = 0; r < table->rows; r += OFFSETS_AT_ONCE) {
        uint64_t ends[OFFSETS_AT_ONCE];
        const size_t count = MIN(OFFSETS_AT_ONCE, table->rows - r);
        for (size_t i = 0; i < count; i++)
            ends[i] = table->offsets[r + i + 1] - table->offsets[0];
        sum = XXH3_64bits_withSeed(ends, count * sizeof *ends, sum);
    }
    return XXH3_64bits_withSeed(first.indices, stored * sizeof *first.indices, sum);
}

struct shard_label shard_label(uint64_t dataset, uint64_t offset, const struct table *rows)
{
    const uint64_t checksum = checksum_of(rows);
    return (struct shard_label){dataset, offset, rows->rows, table_bytes(rows), MAX(checksum, 1)};
}
