/* From one cluster's sums, dense or sparse, to its mean. */
#pragma once

#include "common/exact/grid.h"
#include "common/table/table.h"

/* Gives one row of doubles, in the layout of the sums. */
struct table centroid_of(const struct grid *grid, struct row sums);
