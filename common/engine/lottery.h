/* Draws different rows, each in proportion to its weight among those not drawn yet.
 *
 * A row scores its weight over an exponential variate, and the highest scores win (Efraimidis and
 * Spirakis). A row's variate depends only on the seed and its number. */
#pragma once

#include "common/engine/shortlist.h"
#include "common/engine/view/view.h"
#include "common/exact/random.h"

/* A row's score for its fraction, or 0 if that is sure to be below `threshold`, as nearly all are.
 */
static inline double lottery_score(double weight, double fraction, double threshold)
{
    /* The variate is above half of 1 - fraction. */
    return 2 * weight >= threshold * (1 - fraction) ? weight / random_exponential(fraction) : 0;
}

/* Returns false if it was stopped; free the winners either way. */
bool lottery_draw(const struct view *view, uint64_t seed, size_t count, struct shortlist *winners);
