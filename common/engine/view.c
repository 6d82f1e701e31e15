#include "common/engine/view.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* A block's int16 copy is read once for each panel, so it should stay in the L2 cache. */
#define BLOCK_BYTES (128 * KIB)
#define LEAST_BLOCK_ROWS 128
#define MOST_BLOCK_ROWS 4096
#define SPARSE_BLOCK_ROWS 1024

static size_t choose_block_rows(const struct view *view)
{
    const size_t cached =
        view->sparse ? SPARSE_BLOCK_ROWS : BLOCK_BYTES / (view->columns * sizeof(int16_t));
    const size_t shared_out = view->rows / (8 * (size_t)view->threads);
    return round_up(clamp_size(MIN(cached, shared_out), LEAST_BLOCK_ROWS, MOST_BLOCK_ROWS),
                    KERNEL_ROW_STEP);
}

static void cut_into_blocks(struct view *view, const struct shard *shard)
{
    for (size_t row = 0; row < shard->rows.rows; row += view->block_rows) {
        struct block *block = &view->blocks[view->block_count];
        *block = (struct block){
            .rows = table_slice(&shard->rows, row, MIN(view->block_rows, shard->rows.rows - row)),
            .weights = shard->weights ? shard->weights + row : NULL,
            .offset = shard->offset + row,
            .index = view->block_count++,
            .first = view->places,
        };
        view->places += block_places(block);
    }
}

struct view *view_new(const struct engine *engine, const struct shard *shards, size_t count)
{
    struct view *view = alloc_zeroed(1, sizeof *view);
    view->engine = *engine;
    view->threads = pool_threads(engine->pool);
    view->columns = shards[0].rows.columns;
    view->stride = round_up(view->columns, KERNEL_LANES);
    view->sparse = table_is_sparse(&shards[0].rows);
    view->weighted = shards[0].weights != NULL;
    for (size_t s = 0; s < count; s++)
        view->rows += shards[s].rows.rows;

    view->block_rows = choose_block_rows(view);
    view->blocks = alloc_array(view->rows / view->block_rows + count, sizeof *view->blocks);
    view->shard_count = count;
    view->shard_blocks = alloc_zeroed(count + 1, sizeof *view->shard_blocks);
    for (size_t s = 0; s < count; s++) {
        cut_into_blocks(view, &shards[s]);
        view->shard_blocks[s + 1] = view->block_count;
    }
    return view;
}

void view_free(struct view *view)
{
    if (!view)
        return;
    free(view->blocks);
    free(view->shard_blocks);
    free(view);
}

struct block_loop {
    const struct view *view;
    block_fn *run;
    void *context;
};

static bool is_stopped(const struct view *view)
{
    return view->engine.stop && atomic_load_explicit(view->engine.stop, memory_order_relaxed);
}

static void run_block(void *context, size_t item, unsigned thread)
{
    const struct block_loop *loop = context;
    if (!is_stopped(loop->view))
        loop->run(loop->context, &loop->view->blocks[item], thread);
}

bool view_for_blocks(const struct view *view, block_fn *run, void *context)
{
    struct block_loop loop = {view, run, context};
    pool_for(view->engine.pool, view->block_count, run_block, &loop);
    return !is_stopped(view);
}

static int compare_row_to_block(const void *key, const void *item)
{
    const uint64_t row = *(const uint64_t *)key;
    const struct block *block = item;
    return row < block->offset ? -1 : row - block->offset >= block->rows.rows;
}

const struct block *view_find(const struct view *view, uint64_t row)
{
    return bsearch(&row, view->blocks, view->block_count, sizeof *view->blocks,
                   compare_row_to_block);
}

struct table view_copy_rows(const struct view *view, const uint64_t *rows, size_t count)
{
    struct row *found = alloc_array(count, sizeof *found);
    for (size_t i = 0; i < count; i++) {
        const struct block *block = view_find(view, rows[i]);
        found[i] = table_row(&block->rows, rows[i] - block->offset);
    }
    struct table stored = table_from_rows(&view->blocks[0].rows, found, count);
    const struct table doubles = table_convert(&stored, VALUE_F64, view->sparse);
    table_free(&stored);
    free(found);
    return doubles;
}

size_t block_places(const struct block *block)
{
    return round_up(block->rows.rows, KERNEL_ROW_STEP);
}
