/* Getting a contest's bounds ready for a Lloyd pass, and its reach with them.
 *
 * Those that return a count leave so many rows at the start of `contested`: the rows that the
 * bounds may not settle. */
#pragma once

#include "common/engine/search/screen/contest.h"
#include "common/engine/search/screen/history.h"
#include "common/engine/search/screen/sweeper.h"

/* From nothing: each row takes some centre for its own. Unless the bounds `are_kept`, they
 * must be the sweep's own arrays. */
size_t upkeep_make(struct contest *contest, const struct sweeper *sweeper, bool are_kept);

/* From the rows' labels, and the gaps from each of the roster's centres to its groups. */
size_t upkeep_by_gaps(struct contest *contest, const int16_t *gaps, const int32_t *labels);

/* From those of the pass before. The history may be NULL. */
size_t upkeep_follow(struct contest *contest, const struct history *history);

/* Leaves a row out of this contest, and knowing nothing in the next. */
void upkeep_forget(const struct contest *contest, pick_t row);
