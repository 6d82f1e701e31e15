/* The local half of a Lloyd iteration: every row's label, kept from one pass to the next, and
 * what the changes do to each cluster's sums.
 *
 * It borrows its search and grid. Once a pass has returned false, for being stopped, the assignment
 * can only be freed. */
#pragma once

#include "common/engine/search/search.h"
#include "common/engine/sums/sums.h"

struct assignment {
    const struct view *view;
    struct search *search;
    struct centres *centres;
    int32_t *labels;      /* with the view's places */
    struct sums *sums;    /* NULL if only labels are wanted */
    bool started, is_due; /* its first pass, and its next */
    struct pairs *moves;
    atomic_bool *touched; /* per cluster: rows have come or gone since its gain was taken */
    atomic_size_t changed;
};

/* With a NULL grid it keeps no sums. */
struct assignment *assignment_new(struct search *search, const struct table *centres,
                                  const struct grid *grid);
void assignment_free(struct assignment *assignment);

/* With no ids, all the centres move. The next pass takes this in, and must come before another
 * move. */
void assignment_move(struct assignment *assignment, const struct cluster_rows *moved);

/* Labels every row, if the centres are new. `changed` counts the rows whose label is new: all of
 * them, the first time. */
bool assignment_pass(struct assignment *assignment, uint64_t *changed);

/* The same, and calls `visit` for each block while its rows are still in the cache. */
bool assignment_visit(struct assignment *assignment, block_fn *visit, void *context);

/* During a visit: whether the thread's `moves` has each row's distance to its centre. */
static inline bool assignment_knows_distances(const struct assignment *assignment)
{
    return assignment->is_due && !assignment->sums &&
           assignment->search->strategy->measures_in_only_pass;
}

/* The gains of the clusters that rows have entered or left since the last call. */
struct cluster_rows assignment_take_gains(struct assignment *assignment);
