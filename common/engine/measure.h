/* What a pruned pass does not know: each row's distance to its centre, and what follows from it. */
#pragma once

#include "common/engine/assignment.h"
#include "common/engine/shortlist.h"
#include "common/engine/spread.h"
#include "common/exact/exact.h"

/* What to find out beside the cost and the sizes. */
struct wishes {
    size_t farthest; /* rows */
    enum {
        NO_SPREADS,
        WITH_DISTANCES,
        WITH_MEMBERS
    } spreads;       /* as Measure.Spreads */
    uint64_t seed;   /* for the members */
    bool unsurveyed; /* so a value may be NaN, or too large */
};

/* Owns its arrays. */
struct measurement {
    struct exact cost;
    bool needs_survey; /* to be sure that there is a cost at all */
    int64_t *sizes;
    struct shortlist farthest; /* sorted, and with none at distance 0 */
    struct spread *spreads;    /* if they were wished for */
};

/* Makes the pass that is due, if any. Returns false if it was stopped; free the result either way.
 */
bool measure(struct assignment *assignment, struct wishes wishes, struct measurement *measurement);
void measurement_free(struct measurement *measurement);

/* Copies the labels of a range of one shard's stored rows and, unless `distances` is NULL, their
 * distances as users know them. A row that the view does not see gets NO_CENTRE and NaN. */
void measure_rows(const struct assignment *assignment, size_t shard, size_t first, size_t count,
                  int32_t *labels, double *distances);
