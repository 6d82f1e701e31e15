/* What "nearest" means. Rows go to the centre with the least *reference distance*, which
 * distance.h defines, and a metric says how that is made and what it stands for. */
#pragma once

#include "common/kernel/kernel.h"

/* Below this squared length, underflow may have cost a row its direction. */
#define LEAST_SQUARED_LENGTH 1e-290

struct metric {
    enum fold fold;
    bool unit;         /* rows and centres are scaled to length 1 */
    double cost_share; /* of a reference distance, that is its row's cost; a power of two */
    double (*for_users)(double cost); /* a row's cost as a distance */
};

/* As View.Metric numbers them, or NULL. */
const struct metric *metric_numbered(unsigned number);

/* Adds a column's difference to a distance. */
static inline double fold_in(enum fold fold, double distance, double difference)
{
    if (fold == FOLD_LARGEST)
        return fabs(difference) > distance ? fabs(difference) : distance;
    return distance + (fold == FOLD_SQUARES ? difference * difference : fabs(difference));
}

/* Scales a centre to length 1, or returns false if it has no direction. */
bool make_unit(double *values, size_t count);
