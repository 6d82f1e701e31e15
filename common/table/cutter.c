#include "common/table/cutter.h"

struct cutter cutter_new(const struct table *parts, size_t count, size_t workers)
{
    size_t rows = 0, bytes = 0;
    for (size_t p = 0; p < count; p++) {
        rows += parts[p].rows;
        bytes += table_bytes(&parts[p]);
    }
    const size_t shards = round_up(bytes / SHARD_BYTES + 1, clamp_size(workers, 1, MAX(rows, 1)));
    return (struct cutter){.most_shards = shards,
                           .part = parts,
                           .end = parts + count,
                           .shard_rows = divide_up(rows, shards)};
}

/* Borrows up to so many of the next rows, from one part. It has none at the end. */
static struct table take(struct cutter *cutter, size_t most)
{
    for (; cutter->part < cutter->end && cutter->next_row == cutter->part->rows; cutter->part++)
        cutter->next_row = 0;
    if (cutter->part == cutter->end || most == 0)
        return (struct table){0};
    const size_t first = cutter->next_row, count = MIN(most, cutter->part->rows - first);
    cutter->next_row += count;
    return table_slice(cutter->part, first, count);
}

bool cutter_next(struct cutter *cutter)
{
    struct table *shard = &cutter->shard;
    cutter->offset += shard->rows;
    table_free(shard);
    *shard = take(cutter, cutter->shard_rows);
    for (struct table more; (more = take(cutter, cutter->shard_rows - shard->rows)).rows;) {
        if (!shard->owned)
            *shard = table_copy(shard);
        table_append(shard, &more);
    }
    return shard->rows > 0;
}

void cutter_free(struct cutter *cutter)
{
    table_free(&cutter->shard);
}
