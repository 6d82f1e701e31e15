/* The reference distance, which defines every result. It is in doubles, with no fused operations. A
 * row belongs to the centre with the least, and a tie to the lowest index.
 *
 * Dense: the differences, folded in eight interleaved lanes (see kernel/reference.h).
 * Sparse, in squares: (|x|^2 + |c|^2) - 2 x.c, each added up in column order. In magnitudes: those
 * of the row's columns, and the rest of |c|. Where cancellation would show, either is the
 * differences folded in column order. */
#pragma once

#include "common/base/numbers.h"
#include "common/engine/view/centres.h"

/* From row picks[i], or row i if `picks` is NULL, to centre ids[i]. */
void distance_of_pairs(const struct centres *centres, const struct block *block,
                       const pick_t *picks, const int32_t *ids, size_t count, double *distances);

static inline size_t distance_scratch_for(const struct view *view, size_t centres)
{
    return round_up(centres, KERNEL_LANES) + (view->sparse ? 0 : view->stride);
}

static inline size_t distance_scratch(const struct centres *centres)
{
    return distance_scratch_for(centres->view, centres->count);
}

/* From one row to every centre, and infinity in the padding. `distances` has room for
 * distance_scratch(). */
void distance_to_all(const struct centres *centres, const struct block *block, pick_t row,
                     double *distances);

/* For centres_are_few(): each row's centre, and its distance. */
void distance_nearest_of_few(const struct centres *centres, const struct block *block,
                             int32_t *nearest, double *distances);

/* A hint that distance_to_all() will be asked about these sparse rows, in this order. */
void distance_prefetch(const struct centres *centres, const struct block *block, pick_t next,
                       pick_t later);
