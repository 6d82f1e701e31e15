/* Dense sums: k x d limbs, in a copy for each thread while memory allows. A row may enter one
 * copy and leave another, since only their total means anything. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search.h"
#include "common/engine/sums.h"
#include "common/engine/tally.h"

#define BYTES_FOR_COPIES (32 * MIB)

struct copy {
    pthread_mutex_t lock;
    int64_t *sizes;
    int64_t *limbs;   /* by cluster, limb and column */
    double *products; /* the two terms of a weighted row */
} __attribute__((aligned(64)));

struct dense_sums {
    struct sums sums;
    const struct view *view;
    const struct grid *grid;
    size_t stride, cluster_stride;
    double *splitters;
    struct copy *copies;
    size_t copy_count;
};

static void transfer_weighted(const struct dense_sums *dense, const struct copy *copy,
                              const struct block *block, pick_t row, int32_t to, int32_t from)
{
    const struct kernel *kernel = dense->view->engine.kernel;
    const size_t columns = dense->view->columns;
    double *rounded = copy->products, *errors = rounded + columns + 1;
    kernel->widen(block_rows(block, &row, 1), rounded);
    rounded[columns] = 1;
    for (size_t j = 0; j <= columns; j++)
        exact_product(block->weights[row], rounded[j], &rounded[j], &errors[j]);
    kernel->transfer((struct dense_rows){VALUE_F64, rounded, columns + 1, NULL, 2},
                     dense->splitters, dense->grid->limbs, (int32_t[]){to, to},
                     (int32_t[]){from, from}, copy->limbs);
}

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
    if (block->weights)
        for (size_t i = 0; i < count; i++)
            transfer_weighted(dense, copy, block, moves->rows[i], to[i], from[i]);
    else
        dense->view->engine.kernel->transfer(block_rows(block, moves->rows, count),
                                             dense->splitters, dense->grid->limbs, to, from,
                                             copy->limbs);
    pthread_mutex_unlock(&copy->lock);
}

struct reading {
    const struct dense_sums *dense;
    const int32_t *clusters;
    struct table table;
};

static void read_cluster(void *context, size_t item, unsigned thread)
{
    (void)thread;
    const struct reading *reading = context;
    const struct dense_sums *dense = reading->dense;
    const struct grid grid = *dense->grid;
    const size_t cluster = (size_t)reading->clusters[item];
    int64_t *cells = (int64_t *)reading->table.values + item * grid_cells(&grid);
    memset(cells, 0, grid_cells(&grid) * sizeof *cells);
    for (const struct copy *copy = dense->copies; copy < dense->copies + dense->copy_count;
         copy++) {
        cells[0] += copy->sizes[cluster];
        for (size_t limb = 0; limb < grid.limbs; limb++) {
            const int64_t *limbs =
                copy->limbs + cluster * dense->cluster_stride + limb * dense->stride;
            for (size_t j = 0; j < grid.columns; j++) {
                int64_t *cell = &cells[grid_cell(&grid, j) + limb];
                *cell = wrapping_sum(*cell, limbs[j]);
            }
        }
    }
}

static struct table read_sums(struct sums *sums, const int32_t *clusters, size_t count)
{
    const struct dense_sums *dense = (struct dense_sums *)sums;
    struct reading reading = {dense, clusters,
                              table_new_dense(VALUE_I64, count, grid_cells(dense->grid))};
    pool_for(dense->view->engine.pool, count, read_cluster, &reading);
    return reading.table;
}

static void free_sums(struct sums *sums)
{
    struct dense_sums *dense = (struct dense_sums *)sums;
    for (struct copy *copy = dense->copies; copy < dense->copies + dense->copy_count; copy++) {
        pthread_mutex_destroy(&copy->lock);
        free(copy->sizes);
        free(copy->limbs);
        free(copy->products);
    }
    free(dense->copies);
    free(dense->splitters);
    free(dense);
}

struct sums *sums_new_dense(const struct view *view, const struct grid *grid, size_t k)
{
    struct dense_sums *dense = alloc_zeroed(1, sizeof *dense);
    dense->sums = (struct sums){move, read_sums, free_sums};
    dense->view = view;
    dense->grid = grid;
    dense->stride = round_up(grid->columns, KERNEL_LANES);
    dense->cluster_stride = grid->limbs * dense->stride;
    dense->splitters = alloc_zeroed(dense->cluster_stride, sizeof *dense->splitters);
    for (unsigned limb = 0; limb < grid->limbs; limb++)
        for (size_t j = 0; j < grid->columns; j++)
            dense->splitters[limb * dense->stride + j] = grid_splitter(grid, j, limb);

    const size_t cluster_bytes = dense->cluster_stride * sizeof(int64_t);
    assert(k > 0 && cluster_bytes > 0);
    dense->copy_count = clamp_size(BYTES_FOR_COPIES / (k * cluster_bytes), 1, view->threads);
    dense->copies = alloc_array(dense->copy_count, sizeof *dense->copies);
    for (struct copy *copy = dense->copies; copy < dense->copies + dense->copy_count; copy++) {
        pthread_mutex_init(&copy->lock, NULL);
        copy->sizes = alloc_cleared(k, sizeof *copy->sizes);
        copy->limbs = alloc_cleared(k, cluster_bytes);
        copy->products = alloc_array(2 * dense->stride, sizeof *copy->products);
    }
    return &dense->sums;
}
