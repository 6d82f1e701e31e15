/* The reference distance, which defines every result. It is squared Euclidean, in doubles, with no
 * fused operations. A row belongs to the centre with the least, and a tie to the lowest index.
 *
 * Dense: the squared differences, added in eight interleaved lanes (see kernel/rows.h).
 * Sparse: (|x|^2 + |c|^2) - 2 x.c, each added up in column order, and the squared differences in
 * column order where cancellation would show. */
#pragma once

#include "common/engine/centres.h"

/* From row picks[i], or row i if `picks` is NULL, to centre ids[i]. */
void distance_of_pairs(const struct centres *centres, const struct block *block, unsigned thread,
                       const pick_t *picks, const int32_t *ids, size_t count, double *distances);

/* From one row to every centre. `distances` has room for centres->padded_count. */
void distance_to_all(const struct centres *centres, const struct block *block, unsigned thread,
                     pick_t row, double *distances);
