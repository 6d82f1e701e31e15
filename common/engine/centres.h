/* A set of centres, laid out for measuring a view's rows against. It copies what it is given,
 * which is doubles in the view's layout and width. */
#pragma once

#include "common/engine/view.h"

#define MOST_CENTRES ((size_t)1 << 24)

/* Sparse centres by column. A column that many centres share is stored whole, as `padded_count`
 * values; any other lists the centres that have it, in order. */
struct column_index {
    size_t *starts;
    int32_t *ids;
    double *values;
};

struct centres {
    const struct view *view;
    size_t count, padded_count;
    bool *moved;   /* by the latest change; all of them at first */
    double *dense; /* rows of the view's stride */
    struct table sparse;
    double *norms; /* squared, of sparse centres; infinite in the padding */
    struct column_index index;
};

struct centres *centres_new(const struct view *view, const struct table *rows);

/* Row i of `rows` becomes centre ids[i]. */
void centres_move(struct centres *centres, const int32_t *ids, const struct table *rows);

void centres_free(struct centres *centres);

/* The sum of squares, in column order, that the sparse distance is defined with. */
static inline double sparse_norm(enum value_type type, struct row row)
{
    double norm = 0;
    for (size_t i = 0; i < row.count; i++)
        norm += value_at(type, row.values, i) * value_at(type, row.values, i);
    return norm;
}
