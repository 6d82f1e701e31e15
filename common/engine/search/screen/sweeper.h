/* Chooses how to meet rows that have no lower bounds with all of a roster's centres.
 *
 * The gaps between seeds may rule out most of them. Otherwise a sweep measures each row against
 * balls around them, if they are many and narrow; against their shadows, if they lie near a few
 * axes; in bytes, if they are far apart; or in full. All but the last give only lower bounds and a
 * guess, and leave more to the contest. So each thread keeps to a way while that costs less than
 * the next would.
 *
 * A sweeper borrows the roster, and is good until its centres move. */
#pragma once

#include "common/engine/search/screen/contest.h"

/* The most groups that a roster should have for a sweep. */
size_t sweeper_groups(const struct lattice *lattice, size_t centres);

struct sweeper *sweeper_new(const struct roster *roster, bool has_gaps);
void sweeper_free(struct sweeper *sweeper);

/* If so, run the contest on the gaps, and do not sweep. */
bool sweeper_prefers_gaps(const struct sweeper *sweeper, const struct contest *contest);

/* Sets the contest's `swept`, and its lower bounds to cover every centre. `above` gets an upper
 * bound on each row's distance to its slot, and may be `swept.nearest`. */
void sweeper_sweep(const struct sweeper *sweeper, struct contest *contest, int16_t *above);

/* After a contest that has run, either way. */
void sweeper_judge(struct sweeper *sweeper, const struct contest *contest);
