/* Sparse sums: memory follows the moves and not k x d. They are noted as they come, and added up
 * cluster by cluster when the gains are taken. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/sums/sums.h"
#include "common/engine/sums/tally.h"

#define ROWS_AHEAD ((size_t)6)

struct change {
    int32_t cluster;
    uint32_t block;
    pick_t row;
    int8_t sign;
};

struct changes {
    struct change *items;
    size_t count, capacity;
} __attribute__((aligned(64)));

struct sparse_sums {
    struct sums sums;
    const struct view *view;
    size_t k;
    struct changes *noted; /* for each thread */
    struct tally *tallies;
    /* While the gains are taken: */
    const int32_t *wanted;
    struct table *gains;
    struct change *sorted;
    size_t *starts; /* of each cluster's changes */
};

static void move(struct sums *sums, const struct block *block, unsigned thread,
                 const struct pairs *moves, const int32_t *from)
{
    struct changes *noted = &((struct sparse_sums *)sums)->noted[thread];
    noted->items = alloc_reserve(noted->items, &noted->capacity, noted->count + 2 * moves->count,
                                 sizeof *noted->items);
    for (size_t i = 0; i < moves->count; i++) {
        const pick_t row = moves->rows[i];
        const uint32_t index = (uint32_t)block->index;
        noted->items[noted->count++] = (struct change){moves->centres[i], index, row, 1};
        if (from[i] != NO_CENTRE)
            noted->items[noted->count++] = (struct change){from[i], index, row, -1};
    }
}

static void sort_changes(struct sparse_sums *sparse)
{
    struct changes *const end = sparse->noted + sparse->view->threads;
    size_t *starts = sparse->starts = alloc_zeroed(sparse->k + 2, sizeof *starts);
    for (const struct changes *noted = sparse->noted; noted < end; noted++)
        for (size_t i = 0; i < noted->count; i++)
            starts[noted->items[i].cluster + 2]++;
    for (size_t c = 2; c < sparse->k + 2; c++)
        starts[c] += starts[c - 1];
    sparse->sorted = alloc_array(starts[sparse->k + 1], sizeof *sparse->sorted);
    for (struct changes *noted = sparse->noted; noted < end; noted++) {
        for (size_t i = 0; i < noted->count; i++)
            sparse->sorted[starts[noted->items[i].cluster + 1]++] = noted->items[i];
        noted->count = 0;
    }
}

/* A cluster's rows lie far apart. One's place must come before it can be fetched. GCC would drop
 * a call of this, as having no effect. */
__attribute__((always_inline)) static inline void
fetch_rows(const struct view *view, struct change soon, struct change later)
{
    const struct row row = table_row(&view->blocks[soon.block].addends, soon.row);
    __builtin_prefetch(&view->blocks[later.block].addends.offsets[later.row]);
    for (size_t line = 0; line < 2; line++) {
        __builtin_prefetch((const char *)row.indices + line * CACHE_LINE);
        __builtin_prefetch((const char *)row.values + line * CACHE_LINE);
    }
}

static void add_changes(void *context, size_t item, unsigned thread)
{
    const struct sparse_sums *sparse = context;
    const int32_t cluster = sparse->wanted[item];
    struct tally *tally = &sparse->tallies[thread];
    const size_t end = sparse->starts[cluster + 1];
    for (size_t i = sparse->starts[cluster]; i < end; i++) {
        if (i + 2 * ROWS_AHEAD < end)
            fetch_rows(sparse->view, sparse->sorted[i + ROWS_AHEAD],
                       sparse->sorted[i + 2 * ROWS_AHEAD]);
        const struct change change = sparse->sorted[i];
        const struct block *block = &sparse->view->blocks[change.block];
        tally_add_row(tally, block->addends.type, table_row(&block->addends, change.row),
                      block_weight(block, change.row), change.sign);
    }
    sparse->gains[item] = tally_take_sums(tally);
}

static struct table take_gains(struct sums *sums, const int32_t *clusters, size_t count)
{
    struct sparse_sums *sparse = (struct sparse_sums *)sums;
    sparse->wanted = clusters;
    sparse->gains = alloc_array(count, sizeof *sparse->gains);
    sort_changes(sparse);
    pool_for(sparse->view->engine.pool, count, add_changes, sparse);
    free(sparse->sorted);
    free(sparse->starts);

    struct row *rows = alloc_array(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = table_row(&sparse->gains[i], 0);
    struct table like = table_new_sparse(VALUE_I64, 0, grid_cells(sparse->tallies->grid), 0);
    const struct table table = table_from_rows(&like, rows, count);
    table_free(&like);
    for (size_t i = 0; i < count; i++)
        table_free(&sparse->gains[i]);
    free(sparse->gains);
    free(rows);
    return table;
}

static void free_sums(struct sums *sums)
{
    struct sparse_sums *sparse = (struct sparse_sums *)sums;
    for (unsigned t = 0; t < sparse->view->threads; t++)
        free(sparse->noted[t].items);
    tallies_free(sparse->tallies, sparse->view->threads);
    free(sparse->noted);
    free(sparse);
}

struct sums *sums_new_sparse(const struct view *view, const struct grid *grid, size_t k)
{
    struct sparse_sums *sparse = alloc_zeroed(1, sizeof *sparse);
    *sparse = (struct sparse_sums){
        .sums = {move, take_gains, free_sums},
        .view = view,
        .k = k,
        .noted = alloc_cleared(view->threads, sizeof *sparse->noted),
        .tallies = tallies_new(view->threads, grid, true),
    };
    return &sparse->sums;
}
