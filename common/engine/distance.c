#include "common/engine/distance.h"

#include <string.h>

#include "common/base/numbers.h"

/* Below this share of |x|^2 + |c|^2, the expanded form has lost more than 12 of its bits. */
#define TRUSTED_SHARE 0x1p-12

static double direct_distance(enum value_type type, struct row row, struct row centre)
{
    double sum = 0;
    for (size_t i = 0, j = 0; i < row.count || j < centre.count;) {
        const uint32_t row_column = i < row.count ? row.indices[i] : UINT32_MAX;
        const uint32_t centre_column = j < centre.count ? centre.indices[j] : UINT32_MAX;
        const double x = row_column <= centre_column ? value_at(type, row.values, i++) : 0;
        const double c = centre_column <= row_column ? ((const double *)centre.values)[j++] : 0;
        sum += (x - c) * (x - c);
    }
    return sum;
}

static double trusted_or_direct(const struct centres *centres, size_t id, enum value_type type,
                                struct row row, double norm, double expanded)
{
    if (expanded < (norm + centres->norms[id]) * TRUSTED_SHARE)
        return direct_distance(type, row, table_row(&centres->sparse, id));
    return expanded;
}

static double coordinate(const struct centres *centres, int32_t id, size_t column)
{
    const struct column_index *index = &centres->index;
    size_t first = index->starts[column], count = index->starts[column + 1] - first;
    if (count == centres->padded_count)
        return index->values[first + (size_t)id];
    for (; count > 1; count -= count / 2)
        first += index->ids[first + count / 2] <= id ? count / 2 : 0;
    return count && index->ids[first] == id ? index->values[first] : 0;
}

static double sparse_distance(const struct centres *centres, int32_t id, enum value_type type,
                              struct row row)
{
    double product = 0;
    for (size_t i = 0; i < row.count; i++)
        product += value_at(type, row.values, i) * coordinate(centres, id, row.indices[i]);
    const double norm = sparse_norm(type, row);
    return trusted_or_direct(centres, (size_t)id, type, row, norm,
                             (norm + centres->norms[id]) - (product + product));
}

/* A zero term changes no sum, so these have the same bits as sparse_distance(). */
static void sparse_distances(const struct centres *centres, enum value_type type, struct row row,
                             double *distances)
{
    const struct kernel *kernel = centres->view->engine.kernel;
    const struct column_index *index = &centres->index;
    double *products = memset(distances, 0, centres->padded_count * sizeof *distances);
    for (size_t i = 0; i < row.count; i++) {
        const double x = value_at(type, row.values, i);
        const size_t first = index->starts[row.indices[i]], end = index->starts[row.indices[i] + 1];
        if (end - first == centres->padded_count)
            kernel->add_scaled(products, index->values + first, x, centres->padded_count);
        else
            for (size_t p = first; p < end; p++)
                products[index->ids[p]] += x * index->values[p];
    }
    const double norm = sparse_norm(type, row);
    if (kernel->expand(products, centres->norms, norm, TRUSTED_SHARE, centres->padded_count))
        for (size_t c = 0; c < centres->count; c++)
            distances[c] = trusted_or_direct(centres, c, type, row, norm, distances[c]);
}

void distance_of_pairs(const struct centres *centres, const struct block *block,
                       const pick_t *picks, const int32_t *ids, size_t count, double *distances)
{
    const struct view *view = centres->view;
    if (view->sparse) {
        for (size_t i = 0; i < count; i++)
            distances[i] = sparse_distance(centres, ids[i], block->rows.type,
                                           table_row(&block->rows, picks ? picks[i] : i));
        return;
    }
    view->engine.kernel->distances(block_rows(block, picks, count), centres->dense, ids, distances);
}

void distance_to_all(const struct centres *centres, const struct block *block, pick_t row,
                     double *distances)
{
    const struct view *view = centres->view;
    if (view->sparse) {
        sparse_distances(centres, block->rows.type, table_row(&block->rows, row), distances);
        return;
    }
    double *widened = distances + centres->padded_count;
    view->engine.kernel->widen(block_rows(block, &row, 1), widened);
    view->engine.kernel->distances_to_all(widened, view->stride, centres->dense, centres->count,
                                          distances);
}
