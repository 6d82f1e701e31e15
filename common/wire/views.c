#include "common/wire/views.h"

#include "common/base/alloc.h"

#define TERMS(name) LLOYD__SIGHT__TERMS__##name

size_t wire_view_columns(const Lloyd__View *view, struct shape data)
{
    return view->n_columns ? view->n_columns : MAX(data.columns, data.sparse ? view->width : 0);
}

static bool has_one_for_each(const double *values, size_t count, size_t columns)
{
    bool finite = true;
    for (size_t j = 0; j < count; j++)
        finite &= isfinite(values[j]);
    return finite && (count == 0 || count == columns);
}

bool wire_check_view(const Lloyd__View *view, struct shape data, struct error *error)
{
    if (!metric_numbered(view->metric) || (unsigned)view->missing > LLOYD__VIEW__MISSING__MEAN)
        return error_set(error, ERROR_INPUT, "that metric or rule for gaps is not known here");
    if (data.sparse && (view->n_columns || view->weights_column))
        return error_set(error, ERROR_INPUT, "the columns of sparse rows cannot be chosen");
    if (view->width > TABLE_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT, "rows may have at most %zu columns",
                         TABLE_MAX_COLUMNS);
    bool exist = view->weights_column <= data.columns && view->n_columns <= data.columns;
    for (size_t j = 0; j < view->n_columns; j++)
        exist &= view->columns[j] < data.columns;
    if (!exist)
        return error_set(error, ERROR_INPUT, "the data has only %zu columns", data.columns);
    const size_t columns = wire_view_columns(view, data);
    if (!has_one_for_each(view->means, view->n_means, columns) ||
        !has_one_for_each(view->factors, view->n_factors, columns) ||
        (view->n_factors && !(view->n_means && view->standardize)))
        return error_set(error, ERROR_INPUT, "the means and factors do not suit %zu columns",
                         columns);
    return true;
}

bool wire_read_sight(const Lloyd__Sight *sight, struct shape data, struct treatment *treatment,
                     struct arena *arena, struct error *error)
{
    static const enum terms terms[] = {[TERMS(VALUES)] = TERMS_VALUES,
                                       [TERMS(SQUARES)] = TERMS_SQUARES,
                                       [TERMS(GAPS)] = TERMS_GAPS,
                                       [TERMS(ONES)] = TERMS_ONES};
    const Lloyd__View *view = sight->view;
    if (!wire_check_view(view, data, error))
        return false;
    if ((unsigned)sight->terms > TERMS(ONES) || (sight->terms == TERMS(ONES) && !data.sparse))
        return error_set(error, ERROR_FAILED, "it does not know those terms");

    struct lens lens = {.columns = wire_view_columns(view, data),
                        .sources = view->n_columns ? view->columns : NULL,
                        .factors = view->n_factors ? view->factors : NULL,
                        .terms = terms[sight->terms]};
    if (view->missing == LLOYD__VIEW__MISSING__MEAN && lens.terms != TERMS_GAPS)
        lens.fills = view->n_means ? view->means : arena_alloc(arena, lens.columns, sizeof(double));
    /* Centring would make sparse rows dense, and changes no distance. */
    if (lens.factors && (!data.sparse || lens.terms == TERMS_SQUARES))
        lens.shifts = view->means;
    *treatment = (struct treatment){metric_numbered(view->metric), lens};
    return true;
}

Lloyd__Grid *wire_grid(struct arena *arena, const struct grid *grid)
{
    const struct table low = table_over(VALUE_I32, 1, grid->columns, grid->low);
    Lloyd__Grid *wire = wire_new(arena, &lloyd__grid__descriptor);
    wire->limbs = grid->limbs;
    wire->limb_bits = grid->limb_bits;
    wire->low = wire_table(arena, &low);
    return wire;
}

bool wire_read_grid(const Lloyd__Grid *wire, const struct view *view, struct grid *grid,
                    struct error *error)
{
    struct table low;
    if (!wire)
        return error_set(error, ERROR_FAILED, "the step has no grid");
    if (!wire_read_table(wire->low, dense_shape(VALUE_I32, 1, view->columns + view->weighted), &low,
                         error))
        return false;
    *grid = (struct grid){.columns = low.columns,
                          .weighted = view->weighted,
                          .limbs = wire->limbs,
                          .limb_bits = wire->limb_bits,
                          .low = alloc_copy(low.values, low.columns, sizeof(int32_t))};
    return grid_is_valid(grid) ||
           error_set(error, ERROR_FAILED, "the grid of the sums is not valid");
}
