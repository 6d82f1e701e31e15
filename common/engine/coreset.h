/* A weighted sample that stands in for all the rows, whatever centres are tried on it.
 *
 * Each row is drawn on its own, with a chance that grows with its cost and with the smallness of
 * its cluster, and its weight is divided by that chance. So rare and outlying groups are not
 * missed. */
#pragma once

#include "common/engine/assignment.h"
#include "common/engine/shortlist.h"

/* A row's chance is its weight x (its cluster's rate + `per_cost` x its cost), or 1 if that is
 * less. */
struct chances {
    const double *rates;
    double per_cost;
    uint64_t seed;
    size_t most; /* rows; far more than are likely to be drawn */
};

/* The scores are the new weights. Returns false if it was stopped; free the rows either way. */
bool coreset_draw(const struct assignment *assignment, struct chances chances,
                  struct shortlist *rows);
