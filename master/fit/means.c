#include "master/fit/means.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/view/distance.h"

/* Of a sparse row's sum of squares: far more than the expanded form and the sums' drift can lose.
 */
#define SPARSE_DOUBT 0x1p-40

/* --- Dense: the means themselves, and their differences from a row --- */

struct dense_means {
    struct means means;
    const struct table *rows;
    struct table addends;
    struct centres *measured;
};

static double measure_dense(struct means *means, const struct block *block, pick_t row)
{
    distance_to_all(((struct dense_means *)means)->measured, block, row, means->distances);
    return 0;
}

static void include_dense(struct means *means, const struct block *block, pick_t row,
                          int32_t cluster, double weight)
{
    const struct dense_means *dense = (struct dense_means *)means;
    const struct table mean = table_slice(&dense->addends, (size_t)cluster, 1);
    const double *values = table_row(dense->rows, block->offset + row).values;
    const double share = weight / (means->weights[cluster] += weight);
    double *own = mean.values;
    for (size_t j = 0; j < mean.columns; j++)
        own[j] += share * (values[j] - own[j]);
    centres_move(dense->measured, &cluster, &mean);
}

static void free_dense(struct means *means)
{
    table_free(&((struct dense_means *)means)->addends);
    centres_free(((struct dense_means *)means)->measured);
}

static struct means *new_dense(const struct local *local, const struct table *centres)
{
    struct dense_means *dense = alloc_array(1, sizeof *dense);
    *dense = (struct dense_means){{.measure = measure_dense, include_dense, free_dense},
                                  local->rows,
                                  table_copy(centres),
                                  centres_new(local->view, centres)};
    return &dense->means;
}

/* --- Sparse: the sums by column, so that a move touches only the row's own columns --- */

struct sparse_means {
    struct means means;
    const struct kernel *kernel;
    size_t lanes;
    double heaviest; /* of the rows. Weights count in these, so that no square overflows. */
    double *sums;
    double *squares, *inverses; /* by cluster: of its sums, and of its weight */
};

static double measure_sparse(struct means *means, const struct block *block, pick_t row)
{
    const struct sparse_means *sparse = (struct sparse_means *)means;
    double *distances = means->distances;
    const double norm =
        sparse->kernel->multiply_sparse(&block->rows, row, sparse->sums, sparse->lanes, distances);
    for (size_t c = 0; c < means->count; c++) {
        const double inverse = sparse->inverses[c];
        distances[c] = norm + inverse * (inverse * sparse->squares[c] - 2 * distances[c]);
    }
    for (size_t c = means->count; c < sparse->lanes; c++)
        distances[c] = INFINITY;
    return norm * SPARSE_DOUBT;
}

static void include_sparse(struct means *means, const struct block *block, pick_t row,
                           int32_t cluster, double weight)
{
    const struct sparse_means *sparse = (struct sparse_means *)means;
    const struct row values = table_row(&block->rows, row);
    const double share = weight / sparse->heaviest;
    double growth = 0;
    for (size_t i = 0; i < values.count; i++) {
        double *sum = &sparse->sums[values.indices[i] * sparse->lanes + (size_t)cluster];
        const double term = share * real_at(block->rows.type, values.values, i);
        growth += term * (2 * *sum + term);
        *sum += term;
    }
    sparse->squares[cluster] += growth;
    sparse->inverses[cluster] = sparse->heaviest / (means->weights[cluster] += weight);
}

static void free_sparse(struct means *means)
{
    const struct sparse_means *sparse = (struct sparse_means *)means;
    free(sparse->sums);
    free(sparse->squares);
    free(sparse->inverses);
}

static struct means *new_sparse(const struct local *local, size_t lanes)
{
    const struct view *view = local->view;
    double heaviest = view->weighted ? 0 : 1;
    for (size_t r = 0; view->weighted && r < view->rows; r++)
        heaviest = MAX(local->rows->weights[r], heaviest);
    struct sparse_means *sparse = alloc_array(1, sizeof *sparse);
    *sparse = (struct sparse_means){{.measure = measure_sparse, include_sparse, free_sparse},
                                    view->engine.kernel,
                                    lanes,
                                    heaviest,
                                    alloc_cleared(view->columns, lanes * sizeof(double)),
                                    alloc_zeroed(lanes, sizeof(double)),
                                    alloc_zeroed(lanes, sizeof(double))};
    return &sparse->means;
}

struct means *means_new(const struct local *local, const struct table *centres,
                        const int32_t *labels)
{
    const struct view *view = local->view;
    const size_t lanes = round_up(centres->rows, KERNEL_LANES);
    struct means *means = view->sparse ? new_sparse(local, lanes) : new_dense(local, centres);
    means->count = centres->rows;
    means->weights = alloc_zeroed(means->count, sizeof *means->weights);
    means->distances = alloc_cleared(distance_scratch_for(view, means->count), sizeof(double));
    for (const struct block *block = view->blocks; block < view->blocks + view->block_count;
         block++)
        for (size_t r = 0; r < block->count; r++)
            means->include(means, block, (pick_t)r, labels[block->offset + r],
                           block_weight(block, r));
    return means;
}

void means_free(struct means *means)
{
    means->free(means);
    free(means->weights);
    free(means->distances);
    free(means);
}
