/* Which rows fill the empty clusters.
 *
 * The empty clusters, in index order, take the rows farthest from their centres, passing over rows
 * at distance 0 and a cluster's last row. At most one row is passed over for each cluster that has
 * any, so the k farthest are enough. */
#pragma once

#include "common/engine/sums/update.h"
#include "master/fit/round.h"

/* A zeroed plan has no rows. */
struct refill_plan {
    size_t count;
    uint64_t *rows;         /* global numbers */
    struct refills refills; /* whose table is empty until the rows have been fetched */
};

/* Reads the replies to a Measure of the k farthest rows. Moves the rows in `sizes` too. */
bool refill_plan(const struct round *round, int64_t *sizes, size_t k, struct refill_plan *plan,
                 struct error *error);
void refill_plan_free(struct refill_plan *plan);
