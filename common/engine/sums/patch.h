/* Bringing one cluster's sums up to date by only the cells that have changed. A few rows that move
 * touch few of a sparse cluster's cells, so a patch is far shorter than the sums.
 *
 * The sums are an owning table of one row, or a zeroed table for none. */
#pragma once

#include "common/table/table.h"

/* The patch's cells take the place of those in the sums. A dense patch has them all. */
void patch_apply(struct table *sums, struct row patch, size_t cells);

/* Adds sparse increments to the sums, and turns them into the patch that does the same. */
void patch_add(struct table *sums, struct table *increments);

static inline struct row sums_row(const struct table *sums)
{
    return sums->rows ? table_row(sums, 0) : (struct row){0};
}
