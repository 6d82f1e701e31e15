/* Puts nearby centres in the same group, so that one bound rules out the whole group for most
 * rows. Any order would give the same results. */
#pragma once

#include "common/engine/view/centres.h"

/* The ids of dense centres, ordered so that each run of `size` is close, and within it each run of
 * `leaf`, which divides that. The caller frees them. */
int32_t *grouping_order(const struct centres *centres, size_t size, size_t leaf);
