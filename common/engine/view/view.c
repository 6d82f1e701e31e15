#include "common/engine/view/view.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* A block's int16 copy is read once for each panel, so it should stay in the L2 cache. */
#define BLOCK_BYTES (128 * KIB)
#define LEAST_BLOCK_ROWS 128
#define SPARSE_BLOCK_ROWS 1024
/* Threads end together if each takes several blocks, but each block has its overhead. */
#define MOST_TURNS 8
#define LEAST_TURN_VALUES (16 * KIB)
#define COPIED_TOGETHER 16

static size_t choose_block_rows(const struct view *view)
{
    const size_t cached =
        view->sparse ? SPARSE_BLOCK_ROWS : BLOCK_BYTES / (view->columns * sizeof(int16_t));
    const size_t for_thread = divide_up(view->rows, view->threads);
    const size_t turns = clamp_size(for_thread * view->stride / LEAST_TURN_VALUES, 1, MOST_TURNS);
    const size_t shared_out = view->threads > 1 ? divide_up(for_thread, turns) : view->rows;
    return round_up(clamp_size(MIN(cached, shared_out), LEAST_BLOCK_ROWS, MOST_BLOCK_ROWS),
                    KERNEL_ROW_STEP);
}

static const void *padded(struct view *view, const void *items, size_t size)
{
    return items
               ? memcpy(arena_alloc(&view->arena, view->stride, size), items, view->columns * size)
               : NULL;
}

static void set_lenses(struct view *view, struct lens given, bool unit)
{
    struct lens lens = {.columns = view->columns,
                        .sources = padded(view, given.sources, sizeof *given.sources),
                        .fills = padded(view, given.fills, sizeof(double)),
                        .shifts = padded(view, given.shifts, sizeof(double)),
                        .factors = padded(view, given.factors, sizeof(double)),
                        .terms = given.terms};
    if (lens.factors && !lens.shifts)
        lens.shifts = arena_alloc(&view->arena, view->stride, sizeof(double));
    view->measured = view->addends = lens;
    view->scaling = (struct lens){.columns = view->columns};
    if (unit || lens.terms != TERMS_VALUES)
        return;
    view->scaling.shifts = lens.shifts;
    view->scaling.factors = lens.factors;
    view->addends.shifts = view->addends.factors = NULL;
}

/* NULL if the shard's rows can be read as they are, which is quicker. */
static const struct lens *if_needed(const struct lens *lens, const struct shard *shard)
{
    const bool needed = lens->sources || lens->fills || lens->factors ||
                        lens->terms != TERMS_VALUES || shard->kept ||
                        (shard->inverse_lengths &&
                         (shard->rows.type != VALUE_F32 || table_is_sparse(&shard->rows))) ||
                        shard->rows.type == VALUE_I8;
    return needed ? lens : NULL;
}

static const double *weights_of(struct view *view, const struct shard *shard)
{
    if (!shard->weights || !shard->kept)
        return shard->weights;
    double *weights = arena_alloc(&view->arena, shard->kept_count, sizeof *weights);
    for (size_t r = 0; r < shard->kept_count; r++)
        weights[r] = shard->weights[shard->kept[r]];
    return weights;
}

static void cut_into_blocks(struct view *view, const struct shard *shard)
{
    const double *weights = weights_of(view, shard);
    for (size_t row = 0; row < shard_rows(shard); row += view->block_rows) {
        const size_t count = MIN(view->block_rows, shard_rows(shard) - row);
        const size_t base = shard->kept ? 0 : row;
        const struct table rows =
            table_slice(&shard->rows, base, shard->kept ? shard->rows.rows : count);
        struct block *block = &view->blocks[view->block_count];
        *block = (struct block){
            .count = count,
            .dense = {rows.type, rows.values, rows.columns,
                      .lens = if_needed(&view->measured, shard),
                      .kept = shard->kept ? shard->kept + row : NULL,
                      .inverse_lengths =
                          shard->inverse_lengths ? shard->inverse_lengths + base : NULL},
            .addend_lens = if_needed(&view->addends, shard),
            .rows = view->sparse ? rows : (struct table){0},
            .addends = view->sparse ? rows : (struct table){0},
            .weights = weights ? weights + row : NULL,
            .offset = shard->offset + row,
            .index = view->block_count++,
            .first = view->places,
            .first_stored = row,
        };
        view->places += block_places(block);
    }
}

/* The kernels' reader, for sparse rows. `how` has all but the table. */
static struct table read_sparse(const struct table *rows, struct dense_rows how)
{
    size_t stored = 0;
    for (size_t r = 0; r < how.count; r++)
        stored += table_row(rows, how.kept ? how.kept[r] : r).count;
    const struct table read = table_new_sparse(VALUE_F64, how.count, rows->columns, stored);
    for (size_t r = 0, next = 0; r < how.count; read.offsets[++r] = next) {
        const size_t source = how.kept ? how.kept[r] : r;
        const struct row row = table_row(rows, source);
        for (size_t i = 0; i < row.count; i++, next++) {
            read.indices[next] = row.indices[i];
            ((double *)read.values)[next] =
                lens_value(how.lens, row.indices[i], value_at(rows->type, row.values, i),
                           how.inverse_lengths ? &how.inverse_lengths[source] : NULL);
        }
    }
    return read;
}

static void read_sparse_block(void *context, size_t item, unsigned thread)
{
    (void)thread;
    const struct view *view = context;
    struct block *block = &view->blocks[item];
    if (block->addend_lens)
        block->addends = read_sparse(&block->rows, block_addends(block, NULL, block->count));
    block->rows = view_scale(view, &block->addends);
}

struct view *view_new(const struct engine *engine, const struct shard *shards, size_t count,
                      const struct treatment *treatment)
{
    const struct treatment how = treatment ? *treatment : (struct treatment){0};
    struct view *view = alloc_zeroed(1, sizeof *view);
    view->engine = *engine;
    view->metric = how.metric ? how.metric : metric_numbered(0);
    view->threads = pool_threads(engine->pool);
    view->columns = how.lens.sources ? how.lens.columns : shards[0].rows.columns;
    view->stride = round_up(view->columns, KERNEL_LANES);
    view->sparse = table_is_sparse(&shards[0].rows);
    view->weighted = shards[0].weights != NULL;
    set_lenses(view, how.lens, shards[0].inverse_lengths != NULL);
    for (size_t s = 0; s < count; s++)
        view->rows += shard_rows(&shards[s]);

    view->block_rows = choose_block_rows(view);
    view->blocks = alloc_array(view->rows / view->block_rows + count, sizeof *view->blocks);
    view->shard_count = count;
    view->shard_blocks = alloc_zeroed(count + 1, sizeof *view->shard_blocks);
    for (size_t s = 0; s < count; s++) {
        cut_into_blocks(view, &shards[s]);
        view->shard_blocks[s + 1] = view->block_count;
    }
    if (view->sparse)
        pool_for(engine->pool, view->block_count, read_sparse_block, view);
    for (const struct block *block = view->blocks; block < view->blocks + view->block_count;
         block++)
        view->stored += view->sparse ? table_stored(&block->rows) : block->count * view->columns;
    return view;
}

void view_free(struct view *view)
{
    if (!view)
        return;
    for (size_t b = 0; b < view->block_count; b++) {
        table_free(&view->blocks[b].rows);
        table_free(&view->blocks[b].addends);
    }
    arena_free(&view->arena);
    free(view->blocks);
    free(view->shard_blocks);
    free(view);
}

struct table view_scale(const struct view *view, const struct table *addends)
{
    const struct lens *scaling = &view->scaling;
    if (!scaling->factors)
        return table_slice(addends, 0, addends->rows);
    if (table_is_sparse(addends))
        return read_sparse(addends, (struct dense_rows){.count = addends->rows, .lens = scaling});
    const struct table scaled = table_copy(addends);
    double *value = scaled.values;
    for (size_t r = 0; r < scaled.rows; r++)
        for (size_t j = 0; j < scaled.columns; j++, value++)
            *value = lens_value(scaling, j, *value, NULL);
    return scaled;
}

struct block_loop {
    const struct view *view;
    block_fn *run;
    void *context;
};

bool view_is_stopped(const struct view *view)
{
    return view->engine.stop && atomic_load_explicit(view->engine.stop, memory_order_relaxed);
}

static void run_block(void *context, size_t item, unsigned thread)
{
    const struct block_loop *loop = context;
    if (!view_is_stopped(loop->view))
        loop->run(loop->context, &loop->view->blocks[item], thread);
}

bool view_for_blocks(const struct view *view, block_fn *run, void *context)
{
    struct block_loop loop = {view, run, context};
    pool_for(view->engine.pool, view->block_count, run_block, &loop);
    return !view_is_stopped(view);
}

static int compare_row_to_block(const void *key, const void *item)
{
    const uint64_t row = *(const uint64_t *)key;
    const struct block *block = item;
    return row < block->offset ? -1 : row - block->offset >= block->count;
}

const struct block *view_find(const struct view *view, uint64_t row)
{
    return bsearch(&row, view->blocks, view->block_count, sizeof *view->blocks,
                   compare_row_to_block);
}

size_t view_places_before(const struct view *view, size_t block)
{
    return block < view->block_count ? view->blocks[block].first : view->places;
}

size_t view_blocks_within(const struct view *view, size_t places)
{
    size_t count = view->block_count;
    while (view_places_before(view, count) > places)
        count--;
    return count;
}

static struct table copy_dense_rows(const struct view *view, const uint64_t *rows, size_t count)
{
    const struct table copy = table_new_dense(VALUE_F64, count, view->columns);
    double *widened = alloc_array(MIN(count, COPIED_TOGETHER), view->stride * sizeof *widened);
    for (size_t first = 0, run = 0; first < count; first += run) {
        const struct block *block = view_find(view, rows[first]);
        pick_t picks[COPIED_TOGETHER];
        for (run = 0; run < MIN(count - first, COPIED_TOGETHER) &&
                      rows[first + run] - block->offset < block->count;
             run++)
            picks[run] = (pick_t)(rows[first + run] - block->offset);
        view->engine.kernel->widen(block_addends(block, picks, run), widened);
        for (size_t i = 0; i < run; i++)
            memcpy((double *)copy.values + (first + i) * copy.columns, widened + i * view->stride,
                   copy.columns * sizeof *widened);
    }
    free(widened);
    return copy;
}

struct table view_copy_rows(const struct view *view, const uint64_t *rows, size_t count)
{
    if (!view->sparse)
        return copy_dense_rows(view, rows, count);
    size_t stored = 0;
    for (size_t i = 0; i < count; i++) {
        const struct block *block = view_find(view, rows[i]);
        stored += table_row(&block->addends, rows[i] - block->offset).count;
    }
    const struct table copy = table_new_sparse(VALUE_F64, count, view->columns, stored);
    for (size_t i = 0, next = 0; i < count; copy.offsets[++i] = next) {
        const struct block *block = view_find(view, rows[i]);
        const struct row row = table_row(&block->addends, rows[i] - block->offset);
        for (size_t p = 0; p < row.count; p++) {
            const double value = value_at(block->addends.type, row.values, p);
            copy.indices[next] = row.indices[p];
            ((double *)copy.values)[next] = value;
            next += value != 0;
        }
    }
    return copy;
}

size_t block_places(const struct block *block)
{
    return round_up(block->count, KERNEL_ROW_STEP);
}
