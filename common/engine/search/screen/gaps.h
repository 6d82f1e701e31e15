/* Distances from older seeds to new ones. A row at most u from its seed is at least gap - u from
 * every centre in a group. */
#pragma once

#include "common/engine/search/screen/roster.h"

/* For each of the roster's groups, `count` distances: from each point to the group's nearest
 * centre, less `allowance`. The caller frees
 * the table. */
int16_t *gaps_measure(const struct roster *roster, struct points points, size_t count,
                      int allowance);
