/* Puts nearby centres in the same group, so that one bound rules out the whole group for most
 * rows. Any order would give the same results. */
#pragma once

#include "common/engine/centres.h"

/* Rearranges `order`, the ids of all the dense centres, so that each run of `size` is close. */
void grouping_arrange(const struct centres *centres, size_t size, int32_t *order);
