/* Columns that only count the rows, within a file or across files. Row numbers would outweigh the
 * data, but a coordinate or a time step looks the same. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/error.h"

/* Whether a column's values go in even steps with the rows' numbers. Zeroed, it has had none. */
struct progression {
    size_t first_row, last_row;
    double first, last, step;
    size_t rows;
    bool is_uneven;
};

/* Rows come in order, but some may be left out. */
void progression_add(struct progression *progression, size_t row, double value);

/* Adds one of later rows, whose numbers began anew at `first_row`. */
void progression_join(struct progression *progression, const struct progression *next,
                      size_t first_row);

/* Whether it has had so many rows, and each held its number, from 0 or 1. */
bool progression_counts(const struct progression *progression, size_t rows);

/* Whether a column that does so may still be data, by the columns as a whole. Those that are not
 * kept have had no rows. */
bool counters_may_be_data(const struct progression *columns, size_t count, size_t rows);

/* The verdict on a column that does so. `name` may be NULL. */
bool counter_check(const char *name, bool may_be_data, struct error *error);
