/* A sweep over the *shadows* of rows and centres: their coordinates on a few axes that the centres
 * lie along, and their length in all other directions. Shadows are no farther apart than the
 * points that cast them. They borrow the roster. */
#pragma once

#include "common/engine/search/screen/contest.h"

/* NULL unless a few axes have nearly all of the centres' spread. */
struct shadows *shadows_new(const struct roster *roster);
void shadows_free(struct shadows *shadows);

size_t shadows_axes(const struct shadows *shadows);

/* Into the contest's `swept`, whose distances are then only lower bounds. */
void shadows_sweep(const struct shadows *shadows, const struct contest *contest);
