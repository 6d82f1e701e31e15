/* A set of centres, laid out for measuring a view's rows against. It is given addends, as doubles
 * in the view's layout and width, and keeps a copy of them as measured. */
#pragma once

#include "common/base/numbers.h"
#include "common/engine/view/view.h"

#define MOST_CENTRES ((size_t)1 << 24)
#define FEW_LINES ((size_t)1 << 15)
#define CACHED_LINES ((size_t)1 << 18)

/* Sparse centres by column. A column that many centres share is stored whole, as `padded_count`
 * values; any other lists the centres that have it, in order. */
struct column_index {
    size_t *starts;
    uint32_t *ids;
    double *values;
    size_t capacity;
};

struct centres {
    const struct view *view;
    size_t count, padded_count;
    bool *moved;                 /* by the latest change; all of them at first */
    double *dense;               /* rows of the view's stride */
    struct table sparse, before; /* the second from a change until a search has followed it */
    double *norms;               /* sparse centres' distances from 0; infinite in the padding */
    /* One of these has the sparse centres by column: */
    struct column_index index;
    double *whole; /* with their zeros, in `lanes` values a column */
    size_t lanes;
};

struct centres *centres_new(const struct view *view, const struct table *addends);

/* Row i becomes centre ids[i], or with no ids centre i. */
void centres_move(struct centres *centres, const int32_t *ids, const struct table *addends);

void centres_free(struct centres *centres);

/* Whether sparse centres fill a few cache lines for each column, and those stay in the cache and
 * are not many more than the rows' values. They are then always whole, and as quick to measure a
 * row against as a bound would be. */
static inline bool centres_are_few(const struct centres *centres)
{
    const struct view *view = centres->view;
    const size_t lines = view->columns * (centres->lanes / KERNEL_LANES);
    return lines && !view->engine.always_screens && centres->lanes <= FEW_CENTRES &&
           lines <= clamp_size(view->stored, FEW_LINES, CACHED_LINES);
}

/* How many of a sparse row's columns are below this one. */
static inline size_t sparse_position(struct row row, size_t column)
{
    size_t first = 0;
    for (size_t count = row.count; count > 1; count -= count / 2)
        first += row.indices[first + count / 2] < column ? count / 2 : 0;
    return first + (row.count && row.indices[first] < column);
}

/* What one of a table's sparse centres has in the columns from `first` up to `end`. */
static inline struct row sparse_part(const struct table *table, size_t id, size_t first, size_t end)
{
    const struct row row = table_row(table, id);
    const size_t start = sparse_position(row, first);
    return (struct row){sparse_position(row, end) - start, (const double *)row.values + start,
                        row.indices + start};
}

/* Goes through every column that a sparse row or a sparse centre has, in order, with 0 for the one
 * that lacks it. */
struct row_merge {
    uint32_t column;
    double first, second;
    enum value_type type;
    struct row row, centre;
    size_t i, j;
};

static inline struct row_merge row_merge(enum value_type type, struct row row, struct row centre)
{
    return (struct row_merge){.type = type, .row = row, .centre = centre};
}

static inline bool row_merge_next(struct row_merge *m)
{
    const uint32_t in_row = m->i < m->row.count ? m->row.indices[m->i] : UINT32_MAX;
    const uint32_t in_centre = m->j < m->centre.count ? m->centre.indices[m->j] : UINT32_MAX;
    m->column = in_row < in_centre ? in_row : in_centre;
    if (m->column == UINT32_MAX)
        return false;
    m->first = in_row == m->column ? real_at(m->type, m->row.values, m->i++) : 0;
    m->second = in_centre == m->column ? ((const double *)m->centre.values)[m->j++] : 0;
    return true;
}

/* The sum of squares, in column order, that the sparse distance is defined with. */
static inline double sparse_norm(enum value_type type, struct row row)
{
    double norm = 0;
    for (size_t i = 0; i < row.count; i++)
        norm += real_at(type, row.values, i) * real_at(type, row.values, i);
    return norm;
}
