#include "common/engine/view/census.h"

#include <float.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/view/centres.h"
#include "common/engine/view/pairs.h"

struct census {
    const struct view *view;
    double *zeros;         /* a centre */
    int32_t *first;        /* its number, for each row of a block */
    struct pairs *scratch; /* for each thread */
    double *rows;          /* likewise */
    void *results;
    atomic_uint_fast64_t count;
};

static const double *squared_lengths(const struct census *census, const struct block *block,
                                     unsigned thread)
{
    double *norms = census->scratch[thread].distances;
    if (census->view->sparse)
        for (size_t r = 0; r < block->count; r++)
            norms[r] = sparse_norm(block->rows.type, table_row(&block->rows, r));
    else
        census->view->engine.kernel->distances(block_rows(block, NULL, block->count), FOLD_SQUARES,
                                               census->zeros, census->first, norms);
    return norms;
}

static size_t count_gaps(const struct census *census, const struct block *block, pick_t row,
                         unsigned thread)
{
    const struct view *view = census->view;
    double *widened = census->rows + thread * view->stride;
    if (!view->sparse)
        view->engine.kernel->widen(block_rows(block, &row, 1), widened);
    const struct row values =
        view->sparse ? table_row(&block->rows, row) : (struct row){view->columns, widened, NULL};
    size_t gaps = 0;
    for (size_t i = 0; i < values.count; i++)
        gaps += isnan(value_at(view->sparse ? block->rows.type : VALUE_F64, values.values, i)) != 0;
    return gaps;
}

static void find_gaps(void *context, const struct block *block, unsigned thread)
{
    struct census *census = context;
    const double *norms = squared_lengths(census, block, thread);
    bool *has_gap = (bool *)census->results + block->first;
    size_t gaps = 0;
    for (size_t r = 0; r < block->count; r++) {
        has_gap[r] = isnan(norms[r]);
        if (has_gap[r])
            gaps += count_gaps(census, block, (pick_t)r, thread);
    }
    census->count += gaps;
}

static void invert_lengths(void *context, const struct block *block, unsigned thread)
{
    struct census *census = context;
    const double *norms = squared_lengths(census, block, thread);
    double *inverses = (double *)census->results + block->first;
    size_t flawed = 0;
    for (size_t r = 0; r < block->count; r++)
        inverses[r] = 1 / sqrt(norms[r]);
    for (size_t r = 0; r < block->count; r++)
        if (!(norms[r] >= LEAST_SQUARED_LENGTH && norms[r] <= DBL_MAX)) {
            inverses[r] = norms[r] < LEAST_SQUARED_LENGTH ? INFINITY : NAN;
            flawed++;
        }
    census->count += flawed;
}

static bool take_census(const struct view *view, block_fn *run, void *results, uint64_t *count)
{
    const size_t stride = view->sparse ? 0 : view->stride;
    struct census census = {
        .view = view,
        .zeros = alloc_zeroed(stride, sizeof *census.zeros),
        .first = alloc_zeroed(view->block_rows, sizeof *census.first),
        .scratch = pairs_new(view->threads, view->block_rows),
        .rows = alloc_array(view->threads * view->stride, sizeof *census.rows),
        .results = results,
    };
    const bool finished = view_for_blocks(view, run, &census);
    *count = census.count;
    free(census.zeros);
    free(census.first);
    pairs_free(census.scratch, view->threads);
    free(census.rows);
    return finished;
}

bool census_gaps(const struct view *view, bool *has_gap, uint64_t *gaps)
{
    return take_census(view, find_gaps, has_gap, gaps);
}

bool census_inverse_lengths(const struct view *view, double *inverse_lengths, uint64_t *flawed)
{
    return take_census(view, invert_lengths, inverse_lengths, flawed);
}
