/* A sweep over a ball around each of a roster's leaves, in place of their centres. No centre is
 * nearer to a row than its ball is. The balls borrow the roster. */
#pragma once

#include "common/engine/search/screen/contest.h"

struct balls {
    struct points middles; /* doubled */
    size_t count, leaf;    /* each is around so many slots */
    int16_t *radii;        /* the largest in each group */
};

struct balls balls_new(const struct roster *roster);
void balls_free(struct balls balls);

/* Into the contest's `swept`, whose distances are then only lower bounds. `above` is as for
 * sweeper_sweep(). */
void balls_sweep(const struct balls *balls, const struct contest *contest, int16_t *above);
