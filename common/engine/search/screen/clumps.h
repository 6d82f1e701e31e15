/* Very short points in runs of neighbours, each inside a ball. In images, tracks and time series,
 * neighbouring rows are alike, so a single seed can pass most runs by without reading them.
 *
 * A row is at least as far from the seed as its ball's centre is, less the radius. A run is passed
 * by only if that is beyond the reach of all its rows. Upper bounds only fall while seeding, so an
 * old maximum of them still holds. Clumps borrow their lattice. */
#pragma once

#include "common/engine/search/screen/contest.h"

struct clumps;

struct clumps *clumps_new(const struct lattice *lattice);
void clumps_free(struct clumps *clumps);

/* Sets the reach of the block's rows, and `distances` to the roster's one seed. A row that is
 * passed by gets 0 for both. */
void clumps_scan(struct clumps *clumps, const struct contest *contest, const int16_t *upper,
                 int16_t *distances);
