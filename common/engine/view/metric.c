#include "common/engine/view/metric.h"

#include <math.h>

#include "common/base/numbers.h"

#define UNIT_TOLERANCE 0x1p-44

static double as_it_is(double cost)
{
    return cost;
}

static const struct metric euclidean = {FOLD_SQUARES, .cost_share = 1, .for_users = sqrt};

/* Between unit rows, 1 - cos is half of the squared Euclidean distance. */
static const struct metric cosine = {FOLD_SQUARES, .unit = true, .cost_share = 0.5,
                                     .for_users = as_it_is};

static const struct metric manhattan = {FOLD_MAGNITUDES, .cost_share = 1, .for_users = as_it_is};
static const struct metric chebyshev = {FOLD_LARGEST, .cost_share = 1, .for_users = as_it_is};

const struct metric *metric_numbered(unsigned number)
{
    static const struct metric *const all[] = {&euclidean, &cosine, &manhattan, &chebyshev};
    return number < COUNT_OF(all) ? all[number] : NULL;
}

bool make_unit(double *values, size_t count)
{
    double norm = 0;
    for (size_t i = 0; i < count; i++)
        norm += values[i] * values[i];
    if (norm < LEAST_SQUARED_LENGTH)
        return false;
    /* A unit row stays as it is, so that a cluster of equal rows has cost 0. */
    const double length = fabs(norm - 1) <= UNIT_TOLERANCE ? 1 : sqrt(norm);
    for (size_t i = 0; i < count; i++)
        values[i] /= length;
    return true;
}
