#include "common/table/cutter.h"

#include "common/base/numbers.h"

#define SHARD_BYTES (8 * MIB)

struct cutter cutter_new(const struct table *parts, size_t count, size_t workers)
{
    size_t rows = 0, bytes = 0;
    for (size_t p = 0; p < count; p++) {
        rows += parts[p].rows;
        bytes += table_bytes(&parts[p]);
    }
    const size_t shards = round_up(bytes / SHARD_BYTES + 1, clamp_size(workers, 1, MAX(rows, 1)));
    return (struct cutter){.most_shards = shards + count,
                           .part = parts,
                           .end = parts + count,
                           .shard_rows = divide_up(rows, shards)};
}

bool cutter_next(struct cutter *cutter)
{
    for (; cutter->part < cutter->end && cutter->next_row == cutter->part->rows; cutter->part++)
        cutter->next_row = 0;
    if (cutter->part == cutter->end)
        return false;
    cutter->offset += cutter->shard.rows;
    cutter->shard = table_slice(cutter->part, cutter->next_row,
                                MIN(cutter->shard_rows, cutter->part->rows - cutter->next_row));
    cutter->next_row += cutter->shard.rows;
    return true;
}
