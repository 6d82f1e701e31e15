/* The rows that one job sees: some shards, cut into blocks that threads take one at a time.
 *
 * The engine reads dense rows only through block_rows() and the kernels' one reader, so a new
 * row type or transformation belongs in those two. A view borrows its shards' tables and weights,
 * and serves one task at a time. */
#pragma once

#include <stdatomic.h>

#include "common/base/pool.h"
#include "common/kernel/kernel.h"
#include "common/table/table.h"

/* What a job computes with. None of it can change a result. */
struct engine {
    const struct kernel *kernel;
    struct pool *pool;
    size_t memory;           /* for what only buys speed; 0 for the default */
    bool plain;              /* use no shortcuts, for tests to compare with */
    const atomic_bool *stop; /* abandons the work once set; may be NULL */
};

struct shard {
    uint64_t offset; /* the global number of its first row */
    struct table rows;
    const double *weights; /* or NULL, alike in all of a view's shards */
};

struct block {
    struct table rows;
    const double *weights;
    uint64_t offset;
    size_t index;
    size_t first; /* of its places in an array with one item for each row */
};

struct view {
    struct engine engine;
    unsigned threads;
    size_t rows, columns;
    size_t stride; /* the columns, padded for the kernels */
    bool sparse, weighted;
    struct block *blocks;
    size_t block_count;
    size_t block_rows;    /* the most that a block has */
    size_t places;        /* the length of an array with one item for each row */
    size_t *shard_blocks; /* shard s has blocks shard_blocks[s] up to shard_blocks[s + 1] */
    size_t shard_count;
};

/* At least one shard, in row order, all of one type, layout and width. */
struct view *view_new(const struct engine *engine, const struct shard *shards, size_t count);
void view_free(struct view *view);

typedef void block_fn(void *context, const struct block *block, unsigned thread);

/* Returns false if it was stopped, and then some blocks were left out. */
bool view_for_blocks(const struct view *view, block_fn *run, void *context);

/* The block with a global row, or NULL if the view lacks it. */
const struct block *view_find(const struct view *view, uint64_t row);

/* Copies global rows, which the view must have, into a table of doubles. */
struct table view_copy_rows(const struct view *view, const uint64_t *rows, size_t count);

static inline double block_weight(const struct block *block, size_t row)
{
    return block->weights ? block->weights[row] : 1;
}

/* A block's rows, padded as the kernels want their bounds. */
size_t block_places(const struct block *block);

/* The picked rows of a dense block, or its first `count` if `picks` is NULL. */
static inline struct dense_rows block_rows(const struct block *block, const pick_t *picks,
                                           size_t count)
{
    return (struct dense_rows){block->rows.type, block->rows.values, block->rows.columns, picks,
                               count};
}
