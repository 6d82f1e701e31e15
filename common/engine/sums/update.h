/* The other half of a Lloyd iteration: from what the views' moves did to the sums, to new centres.
 *
 * It keeps each cluster's total over all the views. It borrows the pool and the grid. */
#pragma once

#include "common/engine/sums/sums.h"

/* Rows that leave their clusters to fill empty ones, for one update only. */
struct refills {
    struct table rows;
    double *weights; /* if the data has any */
    int32_t *from, *to;
};

struct update;

/* Every cluster starts empty. */
struct update *update_new(struct pool *pool, const struct grid *grid, const struct metric *metric,
                          bool sparse, size_t k);
void update_free(struct update *update);

/* Adds the gains of `count` views to the totals. */
void update_add(struct update *update, const struct cluster_rows *gains, size_t count);

int64_t update_size(const struct update *update, size_t cluster);

/* Sets each centre to the mean of its rows, and returns those that moved. An empty cluster that is
 * not refilled keeps its centre, and so does one whose unit rows cancel out. `refills` may be NULL.
 */
struct cluster_rows update_centres(struct update *update, const struct refills *refills,
                                   const struct table *centres);
