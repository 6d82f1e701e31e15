/* What must be known of each stored row before a job can see it: whether it has gaps, and its
 * length.
 *
 * Each takes a view of all the rows, fills an array with the view's places, and returns false if it
 * was stopped. */
#pragma once

#include "common/engine/view/view.h"

bool census_gaps(const struct view *view, bool *has_gap, uint64_t *gaps);

/* Of the measured rows. It is infinite for a row with no direction, and NaN for one whose length
 * is not a finite number; `flawed` counts both. */
bool census_inverse_lengths(const struct view *view, double *inverse_lengths, uint64_t *flawed);
