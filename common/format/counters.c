#include "common/format/counters.h"

#include <math.h>

#include "common/format/meaning.h"

#define LEAST_NUMBERED_ROWS 200 /* fewer are often an example, with x from 0 to 9 */
#define STEP_TOLERANCE 1e-3

void progression_add(struct progression *progression, size_t row, double value)
{
    if (progression->rows == 0) {
        progression->first_row = row;
        progression->first = value;
    } else {
        const double steps = (double)(row - progression->first_row);
        if (progression->rows == 1)
            progression->step = (value - progression->first) / steps;
        const double due = progression->first + progression->step * steps;
        progression->is_uneven |= !(fabs(value - due) < STEP_TOLERANCE * fabs(progression->step));
    }
    progression->last_row = row;
    progression->last = value;
    progression->rows++;
}

/* If its ends are in step, so are the rows between them. */
void progression_join(struct progression *progression, const struct progression *next,
                      size_t first_row)
{
    const size_t rows = progression->rows + next->rows;
    if (next->rows > 0)
        progression_add(progression, first_row + next->first_row, next->first);
    if (next->rows > 1)
        progression_add(progression, first_row + next->last_row, next->last);
    progression->rows = rows;
    progression->is_uneven |= next->is_uneven;
}

static bool is_even(const struct progression *progression, size_t rows)
{
    return progression->rows == rows && !progression->is_uneven;
}

bool progression_counts(const struct progression *progression, size_t rows)
{
    const double base = progression->first - (double)progression->first_row;
    return is_even(progression, rows) && progression->step == 1 && (base == 0 || base == 1);
}

/* The rows may be a function on a grid if some other column goes in even steps too, or there is no
 * other. */
bool counters_may_be_data(const struct progression *columns, size_t count, size_t rows)
{
    bool has_other = false;
    for (const struct progression *column = columns; column < columns + count; column++) {
        if (progression_counts(column, rows)) {
            if (column->last_row + 1 < LEAST_NUMBERED_ROWS)
                return true;
        } else if (is_even(column, rows)) {
            return true;
        } else {
            has_other |= column->rows > 0;
        }
    }
    return !has_other;
}

bool counter_check(const char *name, bool may_be_data, struct error *error)
{
    return may_be_data || (name && name_is_coordinate(name)) ||
           error_set(error, ERROR_INPUT,
                     "it counts the rows; pass the column to --id or --exclude, or list it in "
                     "--columns");
}
