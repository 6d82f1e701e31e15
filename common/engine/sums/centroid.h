/* From one cluster's sums, dense or sparse, to its mean. */
#pragma once

#include "common/exact/grid.h"
#include "common/table/table.h"

/* Writes the mean in the layout of the sums, and returns how many values it has: no more than there
 * are columns, or cells in the sums after the size. Only sparse sums need `indices`. */
size_t centroid_of(const struct grid *grid, struct row sums, double *values, uint32_t *indices);
