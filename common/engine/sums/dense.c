/* Dense sums: k x d limbs, in a copy for each thread while memory allows. A row may enter one
 * copy and leave another, since only their total means anything. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/sums/sums.h"
#include "common/engine/sums/tally.h"

/* For the copies beyond the first. A plan leaves this share of the engine's memory spare. */
#define BYTES_FOR_COPIES (32 * MIB)
#define SHARE_FOR_COPIES 8

struct copy {
    pthread_mutex_t lock;
    int64_t *sizes;
    int64_t *limbs, *weights; /* by cluster, limb and column */
} __attribute__((aligned(64)));

struct dense_sums {
    struct sums sums;
    const struct view *view;
    const struct grid *grid;
    double *splitters, *weight_splitters;
    struct copy *copies;
    size_t copy_count;
};

static void move(struct sums *sums, const struct block *block, unsigned thread,
                 const struct pairs *moves, const int32_t *from)
{
    const struct dense_sums *dense = (struct dense_sums *)sums;
    struct copy *copy = &dense->copies[thread % dense->copy_count];
    const int32_t *to = moves->centres;
    const size_t count = moves->count;
    pthread_mutex_lock(&copy->lock);
    int64_t *sizes = copy->sizes;
    for (size_t i = 0; i < count; i++) {
        sizes[to[i]]++;
        if (from[i] != NO_CENTRE)
            sizes[from[i]]--;
    }
    const struct kernel *kernel = dense->view->engine.kernel;
    kernel->transfer(block_addends(block, moves->rows, count), block->weights, dense->splitters,
                     dense->grid->limbs, to, from, copy->limbs);
    if (block->weights)
        kernel->transfer(
            (struct dense_rows){VALUE_F64, block->weights, 1, moves->rows, .count = count}, NULL,
            dense->weight_splitters, dense->grid->limbs, to, from, copy->weights);
    pthread_mutex_unlock(&copy->lock);
}

struct taking {
    const struct dense_sums *dense;
    const int32_t *clusters;
    struct table table;
};

/* Empties some columns, from the kernels' layout into the grid's. */
static void take_columns(const struct grid *grid, int64_t *all_limbs, size_t cluster,
                         size_t columns, int64_t *cells)
{
    const size_t stride = round_up(columns, KERNEL_LANES), count = grid->limbs;
    for (size_t limb = 0; limb < count; limb++) {
        int64_t *limbs = all_limbs + (cluster * count + limb) * stride;
        for (size_t j = 0; j < columns; j++)
            cells[j * count + limb] = wrapping_sum(cells[j * count + limb], limbs[j]);
        memset(limbs, 0, columns * sizeof *limbs);
    }
}

static void take_cluster(void *context, size_t item, unsigned thread)
{
    (void)thread;
    const struct taking *taking = context;
    const struct dense_sums *dense = taking->dense;
    const struct grid *grid = dense->grid;
    const size_t cluster = (size_t)taking->clusters[item], columns = dense->view->columns;
    int64_t *cells = (int64_t *)taking->table.values + item * grid_cells(grid);
    memset(cells, 0, grid_cells(grid) * sizeof *cells);
    for (const struct copy *copy = dense->copies; copy < dense->copies + dense->copy_count;
         copy++) {
        cells[0] += copy->sizes[cluster];
        copy->sizes[cluster] = 0;
        take_columns(grid, copy->limbs, cluster, columns, cells + grid_cell(grid, 0));
        if (grid->weighted)
            take_columns(grid, copy->weights, cluster, 1, cells + grid_cell(grid, columns));
    }
}

static struct table take_gains(struct sums *sums, const int32_t *clusters, size_t count)
{
    const struct dense_sums *dense = (struct dense_sums *)sums;
    struct taking taking = {dense, clusters,
                            table_new_dense(VALUE_I64, count, grid_cells(dense->grid))};
    pool_for(dense->view->engine.pool, count, take_cluster, &taking);
    return taking.table;
}

static void free_sums(struct sums *sums)
{
    struct dense_sums *dense = (struct dense_sums *)sums;
    for (struct copy *copy = dense->copies; copy < dense->copies + dense->copy_count; copy++) {
        pthread_mutex_destroy(&copy->lock);
        free(copy->sizes);
        free(copy->limbs);
        free(copy->weights);
    }
    free(dense->copies);
    free(dense->splitters);
    free(dense->weight_splitters);
    free(dense);
}

static double *splitters_for(const struct grid *grid, size_t first, size_t columns)
{
    const size_t stride = round_up(columns, KERNEL_LANES);
    double *splitters = alloc_zeroed(grid->limbs * stride, sizeof *splitters);
    for (unsigned limb = 0; limb < grid->limbs; limb++)
        for (size_t j = 0; j < columns; j++)
            splitters[limb * stride + j] = grid_splitter(grid, first + j, limb);
    return splitters;
}

struct sums *sums_new_dense(const struct view *view, const struct grid *grid, size_t k)
{
    struct dense_sums *dense = alloc_zeroed(1, sizeof *dense);
    dense->sums = (struct sums){move, take_gains, free_sums};
    dense->view = view;
    dense->grid = grid;
    dense->splitters = splitters_for(grid, 0, view->columns);
    dense->weight_splitters = splitters_for(grid, view->columns, grid->weighted);

    const size_t cluster_bytes = grid->limbs * view->stride * sizeof(int64_t);
    assert(k > 0 && cluster_bytes > 0);
    const size_t memory = view->engine.memory ? view->engine.memory : SIZE_MAX;
    const size_t spare = MIN(memory / SHARE_FOR_COPIES, BYTES_FOR_COPIES);
    dense->copy_count = MIN(1 + spare / (k * cluster_bytes), view->threads);
    dense->copies = alloc_array(dense->copy_count, sizeof *dense->copies);
    for (struct copy *copy = dense->copies; copy < dense->copies + dense->copy_count; copy++) {
        pthread_mutex_init(&copy->lock, NULL);
        copy->sizes = alloc_cleared(k, sizeof *copy->sizes);
        copy->limbs = alloc_cleared(k, cluster_bytes);
        copy->weights =
            alloc_cleared(grid->weighted ? k * grid->limbs : 0, KERNEL_LANES * sizeof(int64_t));
    }
    return &dense->sums;
}
