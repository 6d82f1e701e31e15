#include "common/engine/view/distance.h"

#include <math.h>
#include <string.h>

#include "common/base/numbers.h"

/* Below this share of |x|^2 + |c|^2, the expanded form has lost more than 12 of its bits. */
#define TRUSTED_SHARE 0x1p-12
/* Of columns that are stored whole, which are added together. */
#define LONGEST_RUN 32

static double direct_distance(enum fold fold, enum value_type type, struct row row,
                              struct row centre)
{
    double sum = 0;
    for (struct row_merge m = row_merge(type, row, centre); row_merge_next(&m);)
        sum = fold_in(fold, sum, m.first - m.second);
    return sum;
}

static double trusted_or_direct(const struct centres *centres, size_t id, enum value_type type,
                                struct row row, double norm, double expanded)
{
    if (expanded < (norm + centres->norms[id]) * TRUSTED_SHARE)
        return direct_distance(FOLD_SQUARES, type, row, table_row(&centres->sparse, id));
    return expanded;
}

static inline double coordinate(const struct centres *centres, size_t id, size_t column)
{
    if (centres->whole)
        return centres->whole[column * centres->lanes + id];
    const struct column_index *index = &centres->index;
    const size_t first = index->starts[column], count = index->starts[column + 1] - first;
    if (count == centres->padded_count)
        return index->values[first + id];
    const size_t place = sparse_position((struct row){count, NULL, index->ids + first}, id);
    return place < count && index->ids[first + place] == id ? index->values[first + place] : 0;
}

static inline double sparse_distance(const struct centres *centres, size_t id, enum value_type type,
                                     struct row row)
{
    double product = 0, norm = 0;
    for (size_t i = 0; i < row.count; i++) {
        const double x = real_at(type, row.values, i);
        product += x * coordinate(centres, id, row.indices[i]);
        norm += x * x;
    }
    return trusted_or_direct(centres, id, type, row, norm,
                             (norm + centres->norms[id]) - (product + product));
}

/* Not in squares. The centre's norm speaks for the columns that the row lacks, where it can. */
static double sparse_magnitudes(const struct centres *centres, size_t id, enum value_type type,
                                struct row row)
{
    const enum fold fold = centres->view->metric->fold;
    const double norm = centres->norms[id];
    double inside = 0, covered = 0;
    for (size_t i = 0; i < row.count; i++) {
        const double c = coordinate(centres, id, row.indices[i]);
        inside = fold_in(fold, inside, real_at(type, row.values, i) - c);
        covered = fold_in(fold, covered, c);
    }
    if (fold == FOLD_LARGEST && (covered < norm || inside >= norm))
        return MAX(inside, norm);
    if (fold == FOLD_MAGNITUDES && inside + (norm - covered) >= norm * TRUSTED_SHARE)
        return inside + (norm - covered);
    return direct_distance(fold, type, row, table_row(&centres->sparse, id));
}

/* As the kernel's multiply_sparse(). */
static double multiply_by_index(const struct centres *centres, enum value_type type, struct row row,
                                double *products)
{
    const struct kernel *kernel = centres->view->engine.kernel;
    const struct column_index *index = &centres->index;
    memset(products, 0, centres->padded_count * sizeof *products);
    struct scaled_column run[LONGEST_RUN];
    size_t length = 0;
    for (size_t i = 0; i < row.count; i++) {
        const double x = real_at(type, row.values, i);
        const size_t first = index->starts[row.indices[i]], end = index->starts[row.indices[i] + 1];
        const bool is_whole = end - first == centres->padded_count;
        run[length] = (struct scaled_column){index->values + first, x};
        length += is_whole;
        if (length && (!is_whole || length == LONGEST_RUN || i + 1 == row.count)) {
            kernel->add_columns(products, run, length, centres->padded_count);
            length = 0;
        }
        for (size_t p = first; !is_whole && p < end; p++)
            products[index->ids[p]] += x * index->values[p];
    }
    return sparse_norm(type, row);
}

/* A zero term changes no sum, so these have the same bits as sparse_distance(). */
static void sparse_distances(const struct centres *centres, const struct table *rows, pick_t row,
                             double *distances)
{
    const struct kernel *kernel = centres->view->engine.kernel;
    const double norm =
        centres->whole
            ? kernel->multiply_sparse(rows, row, centres->whole, centres->lanes, distances)
            : multiply_by_index(centres, rows->type, table_row(rows, row), distances);
    if (kernel->expand(distances, centres->norms, norm, TRUSTED_SHARE, centres->padded_count))
        for (size_t c = 0; c < centres->count; c++)
            distances[c] =
                trusted_or_direct(centres, c, rows->type, table_row(rows, row), norm, distances[c]);
}

void distance_of_pairs(const struct centres *centres, const struct block *block,
                       const pick_t *picks, const int32_t *ids, size_t count, double *distances)
{
    const struct view *view = centres->view;
    const enum fold fold = view->metric->fold;
    if (!view->sparse) {
        view->engine.kernel->distances(block_rows(block, picks, count), fold, centres->dense, ids,
                                       distances);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const struct row row = table_row(&block->rows, picks ? picks[i] : i);
        distances[i] = fold == FOLD_SQUARES
                           ? sparse_distance(centres, (size_t)ids[i], block->rows.type, row)
                           : sparse_magnitudes(centres, (size_t)ids[i], block->rows.type, row);
    }
}

void distance_to_all(const struct centres *centres, const struct block *block, pick_t row,
                     double *distances)
{
    const struct view *view = centres->view;
    if (centres->count == 1 || (view->sparse && view->metric->fold != FOLD_SQUARES)) {
        for (int32_t c = 0; c < (int32_t)centres->count; c++)
            distance_of_pairs(centres, block, &row, &c, 1, distances + c);
    } else if (view->sparse) {
        sparse_distances(centres, &block->rows, row, distances);
        return; /* the norms have padded them */
    } else {
        double *widened = distances + centres->padded_count;
        view->engine.kernel->widen(block_rows(block, &row, 1), widened);
        view->engine.kernel->distances_to_all(widened, view->stride, view->metric->fold,
                                              centres->dense, centres->count, distances);
    }
    for (size_t c = centres->count; c < centres->padded_count; c++)
        distances[c] = INFINITY;
}

void distance_nearest_of_few(const struct centres *centres, const struct block *block,
                             int32_t *nearest, double *distances)
{
    const struct kernel *kernel = centres->view->engine.kernel;
    kernel->nearest_of_few(&block->rows, centres->whole, centres->lanes, centres->norms,
                           TRUSTED_SHARE, nearest, distances);
    for (size_t r = 0; r < block->count; r++)
        if (nearest[r] < 0) {
            _Alignas(CACHE_LINE) double all[FEW_CENTRES];
            sparse_distances(centres, &block->rows, (pick_t)r, all);
            const struct ranking best = kernel->rank(all, centres->lanes);
            nearest[r] = (int32_t)best.position;
            distances[r] = best.least;
        }
}

void distance_prefetch(const struct centres *centres, const struct block *block, pick_t next,
                       pick_t later)
{
    const struct column_index *index = &centres->index;
    const struct row soon = table_row(&block->rows, next), after = table_row(&block->rows, later);
    if (centres->whole)
        return;
    for (size_t i = 0; i < after.count; i++)
        __builtin_prefetch(&index->starts[after.indices[i]]);
    for (size_t i = 0; i < soon.count; i++) {
        const size_t first = index->starts[soon.indices[i]];
        if (index->starts[soon.indices[i] + 1] - first < centres->padded_count)
            __builtin_prefetch(&index->ids[first]);
        __builtin_prefetch(&index->values[first]);
        __builtin_prefetch(&index->values[first + 8]);
    }
}
