#include "tests/sim/scenario.h"

#include <math.h>

#include "common/base/numbers.h"

static void put_value(const struct table *rows, size_t place, double value)
{
    if (rows->type == VALUE_F32)
        ((float *)rows->values)[place] = (float)value;
    else
        ((double *)rows->values)[place] = value;
}

/* Weights go in the last column, which is not among those chosen. */
static void choose_columns(dice_t *dice, struct scenario *scenario)
{
    const struct table *rows = &scenario->rows;
    Lloyd__View *view = &scenario->view;
    view->columns = scenario->columns;
    view->n_columns = 1 + roll(dice, MIN(rows->columns - 1, COUNT_OF(scenario->columns)));
    for (size_t j = 0; j < view->n_columns; j++)
        view->columns[j] = (uint32_t)roll(dice, rows->columns - 1);
    view->weights_column = roll(dice, 4) ? (uint32_t)rows->columns : 0;
    const bool whole = roll(dice, 2);
    for (size_t r = 1; r <= rows->rows; r++)
        put_value(rows, r * rows->columns - 1,
                  whole ? (double)roll(dice, 4) : pow(roll_unit(dice) + 1e-3, 6));
}

void scenario_init(struct scenario *scenario, dice_t *dice, struct table rows)
{
    scenario->rows = rows;
    Lloyd__View *view = &scenario->view;
    lloyd__view__init(view);
    scenario->request = any_request(dice, 1 + rows.rows / 4, 40);
    scenario->request.view = view;
    scenario->request.sample = roll(dice, 4) ? 0 : scenario->request.k + roll(dice, rows.rows);
    scenario->request.refine = roll(dice, 4) == 0;
    scenario->request.explain = roll(dice, 2) ? 0 : (uint32_t)roll(dice, 50);
    if (scenario->request.refine || scenario->request.init != LLOYD__FIT__INIT__FIRST)
        scenario->request.restarts = roll(dice, 3) ? 0 : 2 + roll(dice, 2);
    view->metric = (Lloyd__View__Metric)roll(dice, LLOYD__VIEW__METRIC__CHEBYSHEV + 1);
    view->missing = (Lloyd__View__Missing)roll(dice, LLOYD__VIEW__MISSING__MEAN + 1);
    view->standardize = roll(dice, 3) == 0;
    const size_t gaps = view->missing && table_stored(&rows) ? roll(dice, 1 + rows.rows / 3) : 0;
    for (size_t gap = 0; gap < gaps; gap++)
        put_value(&rows, roll(dice, table_stored(&rows)), NAN);
    if (!table_is_sparse(&rows) && rows.columns > 1 && roll(dice, 2))
        choose_columns(dice, scenario);
}
