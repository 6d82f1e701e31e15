/* What sets clusters apart: the columns in which their centres lie farthest from the mean of all
 * rows. Farthest is as the job measured, so these are the columns that made the clusters. */
#pragma once

#include "client/explain/clustering.h"

#define MOST_TRAITS 4
#define MOST_LEADERS 12

struct trait {
    size_t column;
    double value, difference; /* from the mean of all rows; both in the centroids' units */
};

struct traits {
    struct trait items[MOST_TRAITS]; /* the strongest first */
    size_t count;
};

struct traits traits_of(const struct clustering *clustering, size_t cluster);

/* The greatest few of the scores offered, in falling order. Set `wanted`, and zero the rest. */
struct leaders {
    size_t wanted, count;
    size_t columns[MOST_LEADERS];
    double scores[MOST_LEADERS];
};

void leaders_offer(struct leaders *leaders, size_t column, double score);

/* The columns in which the centres differ most, each with its share of their variance. */
struct leaders telling_columns(const struct clustering *clustering, size_t wanted);

/* A remark, for the caller to free, if one unscaled column all but decides the clusters; or NULL.
 */
char *remark_on_scale(const struct clustering *clustering);
