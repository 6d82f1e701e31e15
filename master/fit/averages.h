/* The columns' weighted means and variances, from a few Total steps with different terms.
 *
 * Means are correctly rounded, so a constant column has a variance of exactly 0. */
#pragma once

#include "common/exact/grid.h"
#include "master/fit/round.h"

struct averages {
    /* Set by the caller, and borrowed: */
    Lloyd__View *view;              /* gains the means and factors that it needs */
    struct arena *arena;            /* which owns them */
    const struct table *survey;     /* of the values, with 0 for gaps */
    const struct bit_span *weights; /* or NULL */
    bool has_gaps;

    /* The step that it has asked for: */
    Lloyd__Sight__Terms terms;
    struct grid grid;

    /* The step before: */
    struct grid earlier_grid;
    int64_t *earlier_sums;
};

bool averages_are_needed(const Lloyd__View *view);

/* Each asks for the next Total, and the second for none once the view is complete. */
bool averages_begin(struct averages *averages, struct round *round);
bool averages_advance(struct averages *averages, struct round *round, struct error *error);

void averages_free(struct averages *averages);
