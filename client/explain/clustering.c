#include "client/explain/clustering.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/view/centres.h"

/* So that wide data is never taken for narrow, whose columns are all shown. */
#define LEAST_COLUMNS 32

/* The columns of FitDone's SPREADS. */
enum {
    SPREAD_WEIGHT = 0,
    SPREAD_DISTANCES = 2
};

double cell_at(const struct table *table, size_t row, size_t column)
{
    const struct row cells = table_row(table, row);
    const double *values = cells.values;
    if (!cells.indices)
        return table_is_sparse(table) ? 0 : values[column];
    const size_t place = sparse_position(cells, column);
    return place < cells.count && cells.indices[place] == column ? values[place] : 0;
}

static void weigh(struct clustering *clustering)
{
    const struct fit_result *result = clustering->result;
    double *shares = clustering->shares = alloc_array(clustering->k, sizeof *shares);
    for (size_t c = 0; c < clustering->k; c++) {
        const double size = (double)result->sizes[c];
        shares[c] = result->spreads.rows ? cell_at(&result->spreads, c, SPREAD_WEIGHT) : size;
        clustering->weighted |= shares[c] != size;
        clustering->weight += shares[c];
        clustering->rows += result->sizes[c];
    }
    for (size_t c = 0; c < clustering->k; c++)
        shares[c] /= clustering->weight;
}

/* Dense centres are added relative to the first, so that a constant column comes out exact. */
static double *mean_of(const struct table *centres, const double *shares)
{
    const bool dense = !table_is_sparse(centres);
    const double *first = centres->values;
    double *mean = alloc_zeroed(centres->columns, sizeof *mean);
    for (size_t c = 0; c < centres->rows; c++) {
        const struct row centre = table_row(centres, c);
        const double *values = centre.values;
        for (size_t i = 0; i < centre.count; i++)
            mean[dense ? i : centre.indices[i]] += shares[c] * (values[i] - (dense ? first[i] : 0));
    }
    for (size_t j = 0; dense && j < centres->columns; j++)
        mean[j] += first[j];
    return mean;
}

static void measure_rows(struct clustering *clustering)
{
    const struct fit_result *result = clustering->result;
    const struct shard centres = {.rows =
                                      result->centres.rows ? result->centres : result->centroids};
    struct treatment treatment = {0};
    if (result->factors.rows && !clustering->metric->unit) {
        treatment.lens.shifts = table_is_sparse(&centres.rows) ? NULL : result->means.values;
        treatment.lens.factors = result->factors.values;
    }
    struct view *view =
        view_new(&(struct engine){.kernel = kernel_supported(0)}, &centres, 1, &treatment);
    clustering->centres = view_scale(view, &centres.rows);
    if (result->sample.rows)
        clustering->sample = view_scale(view, &result->sample);
    view_free(view);
}

static void renumber(struct table *table, const uint32_t *places, size_t columns)
{
    struct table copy = table_copy(table);
    for (size_t i = 0; i < table_stored(&copy); i++)
        copy.indices[i] = places[copy.indices[i]];
    copy.columns = columns;
    table_free(table);
    *table = copy;
}

static void drop_unused_columns(struct clustering *clustering)
{
    struct table *tables[] = {&clustering->centroids, &clustering->centres, &clustering->sample};
    const size_t count = clustering->sample.rows ? 3 : 2, all = clustering->columns;
    uint32_t *places = alloc_zeroed(all, sizeof *places);
    for (size_t t = 0; t < count; t++) {
        const uint32_t *indices = table_row(tables[t], 0).indices;
        for (size_t i = 0; i < table_stored(tables[t]); i++)
            places[indices[i]] = 1;
    }
    clustering->sources = alloc_zeroed(all, sizeof *clustering->sources);
    clustering->columns = 0;
    for (uint32_t j = 0; j < all; j++)
        if (places[j] || j < LEAST_COLUMNS) {
            places[j] = (uint32_t)clustering->columns;
            clustering->sources[clustering->columns++] = j;
        }
    for (size_t t = 0; t < count; t++)
        renumber(tables[t], places, clustering->columns);
    free(places);
}

struct clustering clustering_new(const struct fit_result *result, const Lloyd__View *view,
                                 const struct input *columns)
{
    const struct metric *metric = metric_numbered(view->metric);
    struct clustering clustering = {
        .result = result,
        .names = &columns->column_names,
        .first_number = table_is_sparse(&result->centroids) ? columns->index_base : 1,
        .metric = metric ? metric : metric_numbered(0),
        .k = result->centroids.rows,
        .columns = result->centroids.columns,
        .centroids = table_bare(&result->centroids),
    };
    weigh(&clustering);
    measure_rows(&clustering);
    if (table_is_sparse(&clustering.centroids))
        drop_unused_columns(&clustering);
    clustering.means = mean_of(&clustering.centroids, clustering.shares);
    clustering.middle = mean_of(&clustering.centres, clustering.shares);
    return clustering;
}

void clustering_free(struct clustering *clustering)
{
    free(clustering->sources);
    free(clustering->shares);
    free(clustering->means);
    free(clustering->middle);
    table_free(&clustering->centroids);
    table_free(&clustering->centres);
    table_free(&clustering->sample);
}

double clustering_spread(const struct clustering *clustering, size_t cluster)
{
    const struct table *spreads = &clustering->result->spreads;
    if (!spreads->rows || clustering->shares[cluster] == 0)
        return NAN;
    return cell_at(spreads, cluster, SPREAD_DISTANCES) / cell_at(spreads, cluster, SPREAD_WEIGHT);
}

char *clustering_column_name(const struct clustering *clustering, size_t column)
{
    column = clustering->sources ? clustering->sources[column] : column;
    return column < clustering->names->count
               ? alloc_printf("%s", clustering->names->items[column])
               : alloc_printf("column %zu", column + clustering->first_number);
}

static int compare_by_falling_size(const void *a, const void *b, void *context)
{
    const uint64_t *sizes = context;
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return sizes[first] != sizes[second] ? COMPARE(sizes[second], sizes[first])
                                         : COMPARE(first, second);
}

size_t *largest_first(const uint64_t *sizes, size_t k)
{
    size_t *order = alloc_array(k, sizeof *order);
    for (size_t c = 0; c < k; c++)
        order[c] = c;
    qsort_r(order, k, sizeof *order, compare_by_falling_size, (void *)sizes);
    return order;
}
