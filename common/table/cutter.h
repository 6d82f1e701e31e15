/* Cuts tables of one kind into shards: runs of rows of about the same size, small enough to be sent
 * and copied one at a time. It borrows the tables, and copies only a shard that spans several. */
#pragma once

#include "common/base/numbers.h"
#include "common/table/table.h"

#define SHARD_BYTES (8 * MIB)

struct cutter {
    struct table shard; /* from cutter_next() until the next call, or cutter_free() */
    uint64_t offset;    /* of its first row among all the rows */
    size_t most_shards;

    const struct table *part, *end;
    size_t next_row, shard_rows;
};

/* Makes a multiple of `workers` shards where it can, so that they share out evenly. */
struct cutter cutter_new(const struct table *parts, size_t count, size_t workers);
bool cutter_next(struct cutter *cutter);
void cutter_free(struct cutter *cutter);
