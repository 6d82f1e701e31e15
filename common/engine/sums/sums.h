/* What the moves of one view's rows have added to each cluster's sums, or taken from them: its
 * *gain*. They borrow the view and the grid. */
#pragma once

#include "common/engine/view/pairs.h"
#include "common/engine/view/view.h"
#include "common/exact/grid.h"

/* Some clusters, with a row for each. */
struct cluster_rows {
    struct table ids; /* VALUE_I32, one column */
    struct table rows;
};

void cluster_rows_free(struct cluster_rows *rows);

/* The first member of each layout's own state. */
struct sums {
    /* Called from any thread. Move i is from cluster from[i], which may be NO_CENTRE. */
    void (*move)(struct sums *sums, const struct block *block, unsigned thread,
                 const struct pairs *moves, const int32_t *from);
    /* A row of grid_cells() for each of the clusters, which must include all that rows have moved
     * to or from. Their gains start again from 0. */
    struct table (*take)(struct sums *sums, const int32_t *clusters, size_t count);
    void (*free)(struct sums *sums);
};

struct sums *sums_new(const struct view *view, const struct grid *grid, size_t k);

/* The sums of k clusters, given a label for each row of a view that numbers them from 0. With NULL
 * they are all in the first. Returns false if it was stopped. */
bool sums_by_label(const struct view *view, const struct grid *grid, const int32_t *labels,
                   size_t k, struct cluster_rows *sums);

struct sums *sums_new_dense(const struct view *view, const struct grid *grid, size_t k);
struct sums *sums_new_sparse(const struct view *view, const struct grid *grid, size_t k);
