#include "common/engine/sums/sums.h"

#include <stdlib.h>

#include "common/base/alloc.h"

struct sums *sums_new(const struct view *view, const struct grid *grid, size_t k)
{
    return (view->sparse ? sums_new_sparse : sums_new_dense)(view, grid, k);
}

struct summing {
    struct sums *sums;
    const int32_t *labels;
    struct pairs every_row; /* of a block, to cluster 0 */
    int32_t *nowhere;
};

static void sum_block(void *context, const struct block *block, unsigned thread)
{
    const struct summing *summing = context;
    struct pairs moves = summing->every_row;
    moves.count = block->count;
    if (summing->labels)
        moves.centres = (int32_t *)summing->labels + block->offset;
    summing->sums->move(summing->sums, block, thread, &moves, summing->nowhere);
}

bool sums_by_label(const struct view *view, const struct grid *grid, const int32_t *labels,
                   size_t k, struct cluster_rows *sums)
{
    struct pairs *moves = pairs_new(1, view->block_rows);
    int32_t *nowhere = alloc_array(view->block_rows, sizeof *nowhere);
    for (size_t row = 0; row < view->block_rows; row++) {
        pairs_add(moves, (pick_t)row, 0, 0);
        nowhere[row] = NO_CENTRE;
    }
    struct summing summing = {sums_new(view, grid, k), labels, *moves, nowhere};
    const bool finished = view_for_blocks(view, sum_block, &summing);
    sums->ids = table_new_dense(VALUE_I32, k, 1);
    for (size_t c = 0; c < k; c++)
        ((int32_t *)sums->ids.values)[c] = (int32_t)c;
    sums->rows = summing.sums->take(summing.sums, sums->ids.values, k);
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
