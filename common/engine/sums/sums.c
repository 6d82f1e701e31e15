#include "common/engine/sums/sums.h"

#include <stdlib.h>

#include "common/base/alloc.h"

struct sums *sums_new(const struct view *view, const struct grid *grid, size_t k)
{
    return (view->sparse ? sums_new_sparse : sums_new_dense)(view, grid, k);
}

struct summing {
    struct pairs moves; /* of a block's every row, to the one cluster */
    struct sums *sums;
    int32_t *nowhere;
};

static void sum_block(void *context, const struct block *block, unsigned thread)
{
    const struct summing *summing = context;
    struct pairs moves = summing->moves;
    moves.count = block->count;
    summing->sums->move(summing->sums, block, thread, &moves, summing->nowhere);
}

bool sums_of_all(const struct view *view, const struct grid *grid, struct table *total)
{
    struct pairs *moves = pairs_new(1, view->block_rows);
    int32_t *nowhere = alloc_array(view->block_rows, sizeof *nowhere);
    for (size_t row = 0; row < view->block_rows; row++) {
        pairs_add(moves, (pick_t)row, 0, 0);
        nowhere[row] = NO_CENTRE;
    }
    struct summing summing = {*moves, sums_new(view, grid, 1), nowhere};
    const bool finished = view_for_blocks(view, sum_block, &summing);
    *total = summing.sums->take(summing.sums, &(int32_t){0}, 1);
    summing.sums->free(summing.sums);
    pairs_free(moves, 1);
    free(nowhere);
    return finished;
}

void cluster_rows_free(struct cluster_rows *rows)
{
    table_free(&rows->ids);
    table_free(&rows->rows);
}
