/* A view's rows as int16 points: (row - origin) x scale, rounded.
 *
 * The origin and the scale come from a sample, so that an outlier does not cost the other rows
 * their resolution. A row that falls outside the ball is *far*: its point means nothing, and it
 * must be measured the plain way. */
#pragma once

#include "common/engine/view/view.h"

struct lattice_block {
    struct points points;
    pick_t *far_rows;
    size_t far_count;
    bool rounded;
    double error; /* the most that rounding has moved a near row */
};

struct lattice {
    const struct view *view;
    double *origin;
    float *float_origin; /* the same, if the rows are floats */
    double scale;
    double radius; /* before rounding, every near row is within this, in lattice units */
    size_t words;
    size_t stored;   /* the first so many blocks; others are rounded in a scratch for each thread */
    bool is_rounded; /* all that is stored; its owner sets this */
    size_t bytes;
    struct points points;
    struct lattice_block *blocks;
};

size_t lattice_blocks_within(const struct view *view, size_t memory);

/* Keeps as many blocks as fit in `memory`. A block is rounded when it is first asked for, which
 * leaves its rows in the cache for whatever is done with them next. */
void lattice_init(struct lattice *lattice, const struct view *view, size_t memory);
void lattice_free(struct lattice *lattice);

/* Good until this thread's next call. */
const struct lattice_block *lattice_block(const struct lattice *lattice, const struct block *block,
                                          unsigned thread);

/* The next block, which the same thread is likely to take: its points, or the rows to round. */
struct lookahead lattice_after(const struct lattice *lattice, const struct block *block);

/* The most that rounding can move a point. */
double lattice_worst_error(const struct lattice *lattice);
