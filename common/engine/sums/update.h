/* The other half of a Lloyd iteration: from the sums of all the views to new centres.
 *
 * It keeps each view's latest sums, so that a view need only report the clusters that changed. It
 * borrows the pool and the grid. */
#pragma once

#include "common/engine/sums/sums.h"

/* Rows that leave their clusters to fill empty ones, for one update only. */
struct refills {
    struct table rows;
    double *weights; /* if the data has any */
    int32_t *from, *to;
};

struct update;

struct update *update_new(struct pool *pool, const struct grid *grid, const struct metric *metric,
                          bool sparse, size_t k, size_t views);
void update_free(struct update *update);

/* Patches a view's sums for some clusters. If `whole`, it had no rows before. */
void update_set_sums(struct update *update, size_t view, const struct cluster_rows *sums,
                     bool whole);

int64_t update_size(const struct update *update, size_t cluster);

/* Sets each centre to the mean of its rows, and returns those that moved. An empty cluster that is
 * not refilled keeps its centre, and so does one whose unit rows cancel out. `refills` may be NULL.
 */
struct cluster_rows update_centres(struct update *update, const struct refills *refills,
                                   struct table *centres);
