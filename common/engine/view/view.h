/* The rows that one job sees: some shards, cut into blocks that threads take one at a time.
 *
 * A row has two forms. Its *addends* are what clusters sum, so centres come and go in that form.
 * Distances are between *measured* rows, which are the addends after scaling. Scaling so late keeps
 * centres exact in the data's units. Unit rows have one form, since they are scaled first.
 *
 * Dense rows are read through a lens where they lie. Sparse rows that need one are copied. A view
 * borrows its shards' arrays, and serves one task at a time. */
#pragma once

#include <stdatomic.h>

#include "common/base/arena.h"
#include "common/base/pool.h"
#include "common/engine/view/metric.h"
#include "common/kernel/kernel.h"
#include "common/table/table.h"

/* What a job computes with. None of it can change a result. */
struct engine {
    const struct kernel *kernel;
    struct pool *pool;
    size_t memory;           /* for what only buys speed; 0 for the default */
    bool plain;              /* use no shortcuts, for tests to compare with */
    bool always_screens;     /* and keeps leads, even where that does not pay: for tests */
    const atomic_bool *stop; /* abandons the work once set; may be NULL */
};

/* The arrays are optional and by stored row. A view's shards all have weights, or none has. */
struct shard {
    uint64_t offset; /* the number of its first row in the view; the others follow */
    struct table rows;
    const double *weights;
    const double *inverse_lengths; /* of its scaled rows, to make them unit rows */
    const size_t *kept;            /* the only rows to see, ascending */
    size_t kept_count;
};

/* How to see the rows. A zeroed one takes them as they are stored. */
struct treatment {
    const struct metric *metric;
    struct lens lens; /* whose arrays need no padding, and whose shifts may be left out */
};

struct block {
    size_t count;
    struct dense_rows dense;        /* as measured */
    const struct lens *addend_lens; /* for those */
    struct table rows, addends;     /* of a sparse view */
    const double *weights;
    uint64_t offset;
    size_t index;
    size_t first;        /* of its places in an array with one item for each row */
    size_t first_stored; /* its first row's place in the shard, unless only some rows are kept */
};

struct view {
    struct engine engine;
    const struct metric *metric;
    struct lens measured, addends;
    struct lens scaling; /* from addends to measured rows */
    unsigned threads;
    size_t rows, columns;
    size_t stride; /* the columns, padded for the kernels */
    size_t stored; /* values in all of its rows */
    bool sparse, weighted;
    struct block *blocks;
    size_t block_count;
    size_t block_rows;    /* the most that a block has */
    size_t places;        /* the length of an array with one item for each row */
    size_t *shard_blocks; /* shard s has blocks shard_blocks[s] up to shard_blocks[s + 1] */
    size_t shard_count;
    struct arena arena;
};

/* At least one shard, in row order, all of one type, layout and width. The treatment may be NULL,
 * and is copied. */
struct view *view_new(const struct engine *engine, const struct shard *shards, size_t count,
                      const struct treatment *treatment);
void view_free(struct view *view);

typedef void block_fn(void *context, const struct block *block, unsigned thread);

/* Returns false if it was stopped, and then some blocks were left out. */
bool view_for_blocks(const struct view *view, block_fn *run, void *context);
bool view_is_stopped(const struct view *view);

/* The block with a global row, or NULL if the view lacks it. */
const struct block *view_find(const struct view *view, uint64_t row);

/* The places of the first so many blocks, and the most blocks that have no more than `places`. */
size_t view_places_before(const struct view *view, size_t block);
size_t view_blocks_within(const struct view *view, size_t places);

/* Copies the addends of global rows, which the view must have, into a table of doubles. */
struct table view_copy_rows(const struct view *view, const uint64_t *rows, size_t count);

/* Addends in doubles, as measured rows. The result may borrow them; free it either way. */
struct table view_scale(const struct view *view, const struct table *addends);

static inline size_t shard_rows(const struct shard *shard)
{
    return shard->kept ? shard->kept_count : shard->rows.rows;
}

/* A row's place in its shard's table. */
static inline size_t block_stored_row(const struct block *block, size_t row)
{
    return block->dense.kept ? block->dense.kept[row] : block->first_stored + row;
}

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
    struct dense_rows rows = block->dense;
    rows.picks = picks;
    rows.count = count;
    return rows;
}

static inline struct dense_rows block_addends(const struct block *block, const pick_t *picks,
                                              size_t count)
{
    struct dense_rows rows = block_rows(block, picks, count);
    rows.lens = block->addend_lens;
    return rows;
}
