/* Add-and-remove refinement, after Fritzke's breathing k-means.
 *
 * Lloyd cannot move a spare centre across a gap. So each *breath* splits some of the costliest
 * clusters, lets Lloyd settle, merges as many of the pairs that cost least to join, and lets it
 * settle again. Breaths get shallower each time that one fails, and the best centres are kept.
 *
 * This is only the policy. Its caller runs Lloyd and fetches rows, wherever they are:
 *
 *   settle; while (breathing_judge()) { fetch members; breathing_in(); settle; breathing_out();
 * settle; }
 */
#pragma once

#include "common/engine/spread.h"
#include "common/engine/view/view.h"

struct breathing {
    /* Set by the caller. The pointer is borrowed. */
    const struct engine *engine;
    struct treatment treatment;
    uint64_t seed;
    size_t k, depth;       /* the second is how many centres a breath adds */
    size_t depth_per_loss; /* a failure takes one centre in so many off the depth */
    unsigned most_breaths, most_failures;
    double least_gain; /* as a share of the cost, for a breath not to have failed */

    struct table best;
    double best_cost;
    unsigned breaths, failures;

    /* The clusters to split next, and a member of each: */
    size_t count;
    int32_t *clusters;
    uint64_t *members;
};

/* The seed for the members in the next measurement. */
uint64_t breathing_seed(const struct breathing *breathing);

/* Takes in settled centres, with spreads that have members. Returns whether to breathe again. */
bool breathing_judge(struct breathing *breathing, const struct table *centres,
                     const struct spread *spreads, double cost);

void breathing_in(const struct breathing *breathing, const struct table *members,
                  struct table *centres);

/* Takes each cluster's weight. Returns false if it was stopped. */
bool breathing_out(const struct breathing *breathing, const double *weights, struct table *centres);

void breathing_free(struct breathing *breathing);
