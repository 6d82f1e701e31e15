/* A job's first look at its rows: what the sums' grid is made from, and whether distances can be
 * computed at all. Surveys of any split of the rows merge to the same bits. */
#pragma once

#include "common/engine/view/view.h"
#include "common/exact/grid.h"

/* The rows of a survey's table, which has a column for each of the data's. Implicit zeros count. */
enum survey_row {
    SURVEY_LEAST,
    SURVEY_MOST,
    SURVEY_GRAIN, /* at most the lowest set bit of any value; infinite if all are 0 */
    SURVEY_ROWS,
};

/* As Survey.BAD_PLACE numbers them. */
enum flaw {
    FLAW_NONE,
    FLAW_VALUE,
    FLAW_WEIGHT,
    FLAW_NO_DIRECTION,
};

struct bad_value {
    enum flaw found;
    uint64_t row, column;
    double value;
};

/* The largest magnitude that keeps every distance, and their sum, finite. */
double survey_limit(uint64_t rows, size_t columns);

/* Also finds the first value that is not within +-limit. Returns false if it was stopped. */
bool survey_run(const struct view *view, double limit, struct table *survey, struct bad_value *bad);

/* The same for any table, with its rows numbered from 0. */
struct bad_value survey_first_bad(const struct table *table, double limit);

/* Replaces `first` if the other was found in an earlier row. */
void survey_keep_first(struct bad_value *first, struct bad_value other);

/* The survey of no rows. */
struct table survey_new(size_t columns);
void survey_merge(struct table *survey, const struct table *other);
void survey_include(struct table *survey, size_t column, double value);

/* One that holds for any unit rows. */
struct table survey_of_unit_rows(size_t columns);

static inline double survey_at(const struct table *survey, enum survey_row row, size_t column)
{
    return ((const double *)survey->values)[row * survey->columns + column];
}

struct bit_span survey_span(const struct table *survey, size_t column);

/* `weights` is the span of the rows' weights, or NULL. */
struct grid survey_grid(const struct table *survey, uint64_t rows, const struct bit_span *weights);
