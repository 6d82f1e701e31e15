#include "client/explain/projection.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/exact/random.h"

#define POWER_STEPS 24
/* Beside the centres, which weigh 1 together. */
#define SAMPLE_WEIGHT 0.01
/* A direction that shrinks to this share of another was made of rounding errors. */
#define NOISE 1e-12

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += a[j] * b[j];
    return sum;
}

static void add_scaled(double *sum, const double *values, double factor, size_t count)
{
    for (size_t j = 0; j < count; j++)
        sum[j] += factor * values[j];
}

/* Returns the largest magnitude that it had. Dividing by that first keeps the squares in range. */
static double normalise(double *direction, size_t count)
{
    double largest = 0;
    for (size_t j = 0; j < count; j++)
        largest = fold_in(FOLD_LARGEST, largest, direction[j]);
    for (size_t j = 0; largest > 0 && j < count; j++)
        direction[j] /= largest;
    make_unit(direction, count);
    return largest;
}

/* From the middle. Sparse rows are not moved there, which would fill them in. */
static void place(const struct table *rows, const double *middle, const double *direction,
                  double *places)
{
    const bool sparse = table_is_sparse(rows);
    const double origin = sparse ? dot(middle, direction, rows->columns) : 0;
    for (size_t r = 0; r < rows->rows; r++) {
        const struct row row = table_row(rows, r);
        const double *values = row.values;
        double sum = -origin;
        for (size_t i = 0; i < row.count; i++)
            sum += sparse ? values[i] * direction[row.indices[i]]
                          : (values[i] - middle[i]) * direction[i];
        places[r] = sum;
    }
}

/* Adds each row's difference from the middle, times its factor. */
static void pull(const struct table *rows, const double *middle, const double *factors, double *sum)
{
    const bool sparse = table_is_sparse(rows);
    double total = 0;
    for (size_t r = 0; r < rows->rows; r++) {
        const struct row row = table_row(rows, r);
        const double *values = row.values;
        for (size_t i = 0; i < row.count; i++)
            sum[sparse ? row.indices[i] : i] += factors[r] * (values[i] - (sparse ? 0 : middle[i]));
        total += factors[r];
    }
    if (sparse)
        add_scaled(sum, middle, -total, rows->columns);
}

static void place_all(const struct clustering *clustering, const double *direction,
                      const struct projection_axis *axis)
{
    place(&clustering->sample, clustering->middle, direction, axis->rows);
    place(&clustering->centres, clustering->middle, direction, axis->centres);
}

/* Multiplies a direction by the covariance. The axis lends its arrays. */
static void power_step(const struct clustering *clustering, double *direction,
                       const struct projection_axis *axis)
{
    place_all(clustering, direction, axis);
    for (size_t r = 0; r < clustering->sample.rows; r++)
        axis->rows[r] *= SAMPLE_WEIGHT / (double)clustering->sample.rows;
    for (size_t c = 0; c < clustering->k; c++)
        axis->centres[c] *= clustering->shares[c];
    memset(direction, 0, clustering->columns * sizeof *direction);
    pull(&clustering->sample, clustering->middle, axis->rows, direction);
    pull(&clustering->centres, clustering->middle, axis->centres, direction);
}

/* Finds the strongest direction at right angles to `taken`, which may be zero. Returns how strong.
 */
static double find_direction(const struct clustering *clustering, const double *taken,
                             double *direction, struct projection_axis *axis)
{
    const size_t columns = clustering->columns;
    double strength = 0;
    for (int step = 0; step < POWER_STEPS; step++) {
        power_step(clustering, direction, axis);
        add_scaled(direction, taken, -dot(direction, taken, columns), columns);
        strength = normalise(direction, columns);
    }
    axis->kind = AXIS_MIXED;
    axis->columns.wanted = AXIS_COLUMNS;
    for (size_t j = 0; j < columns; j++)
        leaders_offer(&axis->columns, j, fabs(direction[j]));
    if (direction[axis->columns.columns[0]] < 0)
        add_scaled(direction, direction, -2, columns);
    place_all(clustering, direction, axis);
    return strength;
}

static void mix_columns(const struct clustering *clustering, struct projection *projection)
{
    const size_t columns = clustering->columns;
    double *none = alloc_zeroed(3 * columns, sizeof *none), *x = none + columns, *y = x + columns;
    random_fractions((struct random_stream){0, RANDOM_SAMPLE}, 0, 2 * columns, x);
    const double across = find_direction(clustering, none, x, &projection->x);
    if (find_direction(clustering, x, y, &projection->y) <= across * NOISE)
        projection->y.kind = AXIS_UNUSED;
    free(none);
}

static void take_column(const struct fit_result *result, size_t column,
                        struct projection_axis *axis)
{
    axis->kind = AXIS_COLUMN;
    axis->columns = (struct leaders){.count = 1, .columns = {column}};
    for (size_t r = 0; r < result->sample.rows; r++)
        axis->rows[r] = cell_at(&result->sample, r, column);
    for (size_t c = 0; c < result->centroids.rows; c++)
        axis->centres[c] = cell_at(&result->centroids, c, column);
}

static struct projection_axis axis_new(const struct clustering *clustering)
{
    return (struct projection_axis){.rows = alloc_cleared(clustering->sample.rows, sizeof(double)),
                                    .centres = alloc_cleared(clustering->k, sizeof(double))};
}

struct projection projection_new(const struct clustering *clustering)
{
    struct projection projection = {axis_new(clustering), axis_new(clustering)};
    if (clustering->columns > 2 || clustering->metric->unit) {
        mix_columns(clustering, &projection);
        return projection;
    }
    take_column(clustering->result, 0, &projection.x);
    if (clustering->columns == 2)
        take_column(clustering->result, 1, &projection.y);
    return projection;
}

void projection_free(struct projection *projection)
{
    free(projection->x.rows);
    free(projection->x.centres);
    free(projection->y.rows);
    free(projection->y.centres);
}
