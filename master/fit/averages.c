#include "master/fit/averages.h"

#include <float.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/sums/tally.h"
#include "common/engine/view/survey.h"
#include "common/exact/mean.h"

#define TERMS(name) LLOYD__SIGHT__TERMS__##name
/* Squares are scaled to below 1, and kept to this many places. */
#define SQUARE_BITS 96
/* Keeps a factor finite for a column that differs only by subnormal amounts. */
#define LEAST_RANGE 1e-290
/* A deviation up to this share of the mean is a constant's, as when shares are added up to 1. */
#define ROUNDING_NOISE (4 * DBL_EPSILON)

static bool needs_means(const Lloyd__View *view)
{
    return !view->n_means && (view->standardize || view->missing == LLOYD__VIEW__MISSING__MEAN);
}

bool averages_are_needed(const Lloyd__View *view)
{
    return needs_means(view) || (view->standardize && !view->n_factors);
}

static bool ask(struct averages *averages, struct round *round, Lloyd__Sight__Terms terms)
{
    const size_t columns = round->seen.columns;
    struct bit_span *spans = arena_alloc(&round->arena, columns, sizeof *spans);
    for (size_t j = 0; j < columns; j++)
        spans[j] = terms == TERMS(VALUES)    ? survey_span(averages->survey, j)
                   : terms == TERMS(SQUARES) ? (struct bit_span){-SQUARE_BITS, 0}
                                             : (struct bit_span){0, 1};
    averages->terms = terms;
    averages->grid = grid_for(round->shape.rows, spans, columns, averages->weights);
    return round_ask(round, STEP(TOTAL));
}

/* Until the variances are known, the factors only keep the squares in range. */
static bool ask_for_squares(struct averages *averages, struct round *round)
{
    Lloyd__View *view = averages->view;
    view->n_factors = view->n_means;
    view->factors = arena_alloc(averages->arena, view->n_factors, sizeof *view->factors);
    for (size_t j = 0; j < view->n_factors; j++) {
        const double range = MAX(survey_at(averages->survey, SURVEY_MOST, j) - view->means[j],
                                 view->means[j] - survey_at(averages->survey, SURVEY_LEAST, j));
        view->factors[j] = ldexp(0.5, -ilogb(MAX(range, LEAST_RANGE)));
    }
    return ask(averages, round, TERMS(SQUARES));
}

bool averages_begin(struct averages *averages, struct round *round)
{
    return needs_means(averages->view) ? ask(averages, round, TERMS(VALUES))
                                       : ask_for_squares(averages, round);
}

static bool add_replies(const struct round *round, const struct grid *grid, int64_t *cells,
                        struct error *error)
{
    const struct shape shape = bare_shape(VALUE_I64, 1, grid_cells(grid), round->seen.sparse);
    for (size_t p = 0; p < round->part_count; p++) {
        struct table sums;
        if (!round_result(round, p, LLOYD__TOTAL__RESULT__SUMS, shape, &sums, error))
            return false;
        const struct row row = table_row(&sums, 0);
        for (size_t i = 0; i < row.count; i++) {
            int64_t *cell = &cells[row.indices ? row.indices[i] : i];
            *cell = wrapping_sum(*cell, ((const int64_t *)row.values)[i]);
        }
    }
    return true;
}

/* Turns the weight of the rows that a column's terms were 1 in, to that of the others. */
static void complement(const struct grid *grid, int64_t *cells, size_t column)
{
    const struct divisor all = mean_divisor(grid, cells);
    int64_t *limbs = cells + grid_cell(grid, column);
    for (unsigned limb = 0; limb < all.limb_count; limb++)
        limbs[limb] = (int64_t)((uint64_t)all.limbs[limb] - (uint64_t)limbs[limb]);
}

/* The earlier step summed the values. `gaps` is this one's sums, or NULL. A column with nothing but
 * gaps gets 0. */
static void set_means(struct averages *averages, size_t columns, int64_t *gaps)
{
    Lloyd__View *view = averages->view;
    view->n_means = columns;
    view->means = arena_alloc(averages->arena, columns, sizeof *view->means);
    struct divisor divisor = mean_divisor(&averages->earlier_grid, averages->earlier_sums);
    for (size_t j = 0; j < columns; j++) {
        if (gaps) {
            complement(&averages->grid, gaps, j);
            divisor = mean_divisor_in(&averages->grid, gaps, j);
        }
        view->means[j] = mean_of(&averages->earlier_grid, &divisor, averages->earlier_sums, j);
    }
}

/* `variance` is of the column times `factor`. Noise must not be blown up to a column's full say,
 * nor keep a large one because its constant is large. */
static double final_factor(double mean, double factor, double variance)
{
    if (variance == 0)
        return 1;
    const double deviation = sqrt(variance);
    return deviation / factor > ROUNDING_NOISE * fabs(mean) ? factor / deviation
                                                            : 1 / MAX(fabs(mean), 1);
}

/* The earlier step summed the squares. For sparse rows, `stored` is this one's sums. */
static void set_factors(struct averages *averages, int64_t *stored)
{
    const Lloyd__View *view = averages->view;
    const struct divisor all = mean_divisor(&averages->earlier_grid, averages->earlier_sums);
    for (size_t j = 0; j < view->n_factors; j++) {
        double variance = mean_of(&averages->earlier_grid, &all, averages->earlier_sums, j);
        if (stored) {
            complement(&averages->grid, stored, j);
            const double zeros = mean_of(&averages->grid, &all, stored, j);
            const double mean = zeros > 0 ? view->means[j] * view->factors[j] : 0;
            variance += zeros * mean * mean;
        }
        view->factors[j] = final_factor(view->means[j], view->factors[j], variance);
    }
}

static void keep_as_earlier(struct averages *averages, int64_t *sums)
{
    grid_free(&averages->earlier_grid);
    free(averages->earlier_sums);
    averages->earlier_grid = averages->grid;
    averages->earlier_sums = alloc_copy(sums, grid_cells(&averages->grid), sizeof *sums);
    averages->grid = (struct grid){0};
}

bool averages_advance(struct averages *averages, struct round *round, struct error *error)
{
    const Lloyd__Sight__Terms terms = averages->terms;
    int64_t *sums = arena_alloc(&round->arena, grid_cells(&averages->grid), sizeof *sums);
    if (!add_replies(round, &averages->grid, sums, error))
        return false;
    if (terms == TERMS(VALUES) || terms == TERMS(SQUARES))
        keep_as_earlier(averages, sums);
    if (terms == TERMS(VALUES) && averages->has_gaps)
        return ask(averages, round, TERMS(GAPS));
    if (terms == TERMS(SQUARES) && round->seen.sparse)
        return ask(averages, round, TERMS(ONES));

    if (terms == TERMS(VALUES) || terms == TERMS(GAPS))
        set_means(averages, round->seen.columns, terms == TERMS(GAPS) ? sums : NULL);
    else
        set_factors(averages, terms == TERMS(ONES) ? sums : NULL);
    grid_free(&averages->grid);
    return !averages_are_needed(averages->view) || ask_for_squares(averages, round);
}

void averages_free(struct averages *averages)
{
    grid_free(&averages->grid);
    grid_free(&averages->earlier_grid);
    free(averages->earlier_sums);
}
