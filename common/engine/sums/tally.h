/* One cluster's sums while they are being put together, in the cells of grid.h.
 *
 * For sparse data it remembers which cells it has touched, so that its work follows the non-zeros
 * and not the width. Each thread has a tally of its own, which borrows the grid. */
#pragma once

#include "common/exact/grid.h"
#include "common/table/table.h"

struct tally {
    const struct grid *grid;
    bool sparse;
    int64_t *cells;    /* made on first use */
    uint64_t *touched; /* a bit for each cell */
};

struct tally *tallies_new(unsigned threads, const struct grid *grid, bool sparse);
void tallies_free(struct tally *tallies, unsigned threads);

/* Adds a sparse row of sums. */
void tally_add_sums(struct tally *tally, struct row sums);

/* Adds a row of data, or with a `sign` of -1 takes it out. */
void tally_add_row(struct tally *tally, enum value_type type, struct row row, double weight,
                   int sign);

/* Gives a table of one row, in the data's layout, and empties the tally. */
struct table tally_take_sums(struct tally *tally);

/* Wraps around, because a partial sum may be out of range though the total is not. */
static inline int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* How many rows a cluster's sums are of. */
static inline int64_t sums_size(struct row sums)
{
    return sums.count && (!sums.indices || sums.indices[0] == 0) ? *(const int64_t *)sums.values
                                                                 : 0;
}
