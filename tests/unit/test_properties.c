/* Seeded properties of whole fits, on the real cores. Each loop index is a seed. */
#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "tests/emulated/kernels.h"
#include "tests/sim/oracle.h"
#include "tests/sim/scenario.h"
#include "tests/unit/suite.h"

static dice_t dice_for(int seed)
{
    return (dice_t)seed << 32;
}

/* The caller frees its pool. */
static struct cluster_plan any_plan(dice_t *dice, const struct kernel *kernel)
{
    static const size_t memories[] = {0, 0, 0, 1, 20 * KIB, 100 * KIB};
    struct cluster_plan plan = {
        .dice = roll(dice, UINT64_MAX),
        .workers = 1 + roll(dice, 4),
        .shards = 1 + roll(dice, 7),
        .engine = {kernel, pool_new(1 + (unsigned)roll(dice, 3)),
                   memories[roll(dice, COUNT_OF(memories))]},
        .faults = roll(dice, 4) == 0,
    };
    plan.engine.always_screens = plan.dice % 4 != 0;
    return plan;
}

static void make_dense(struct table *table)
{
    const struct table dense = table_convert(table, VALUE_F64, false);
    table_free(table);
    *table = dense;
}

/* Every kernel, each on a cluster of another shape. */
static void expect_on_any_cluster(dice_t *dice, const struct table *rows, const struct table *start,
                                  Lloyd__Fit request, struct outcome *expected)
{
    make_dense(&expected->centres);
    for (size_t i = 0; tested_kernel(i); i++) {
        const struct cluster_plan plan = any_plan(dice, tested_kernel(i));
        struct outcome outcome = cluster_fit(plan, rows, start, request);
        make_dense(&outcome.centres);
        const char *difference = outcome_difference(&outcome, expected);
        ck_assert_msg(!difference, "%s, %zu x %zu, k = %zu: %s", plan.engine.kernel->name,
                      rows->rows, rows->columns, (size_t)request.k, difference);
        outcome_free(&outcome);
        pool_free(plan.engine.pool);
    }
    outcome_free(expected);
}

START_TEST(lloyd_agrees_with_the_oracle)
{
    dice_t dice = dice_for(_i);
    struct table rows = awkward_rows(&dice, 500, _i % 3 == 0);
    const Lloyd__Fit request = any_request(&dice, rows.rows, _i % 2 ? 6 : 70);
    struct table start = awkward_centres(&dice, &rows, request.k);
    struct outcome expected = oracle_lloyd(&rows, &start, &request);
    expect_on_any_cluster(&dice, &rows, &start, request, &expected);
    table_free(&rows);
    table_free(&start);
}
END_TEST

START_TEST(every_method_gives_the_plain_path_s_bytes)
{
    dice_t dice = dice_for(-1 - _i);
    struct table rows = awkward_rows(&dice, _i % 8 ? 1500 : 6000, _i % 3 == 0);
    Lloyd__Fit request = any_request(&dice, rows.rows, _i % 2 ? 20 : 150);
    request.max_iterations *= 2;
    struct outcome expected = cluster_fit(plain_plan(), &rows, NULL, request);
    expect_on_any_cluster(&dice, &rows, NULL, request, &expected);
    table_free(&rows);
}
END_TEST

/* From no memory for speed up to enough for all the points, through bounds for some rows. */
START_TEST(less_memory_gives_the_plain_path_s_bytes)
{
    dice_t dice = dice_for(2000000 + _i);
    struct table rows = awkward_rows(&dice, 6000, false);
    while (rows.rows < 2500) {
        table_free(&rows);
        rows = awkward_rows(&dice, 6000, false);
    }
    Lloyd__Fit request = any_request(&dice, rows.rows, 1);
    request.k = 20 + roll(&dice, 40);
    request.max_iterations = 5;
    struct table start = awkward_centres(&dice, &rows, request.k);
    struct outcome expected = cluster_fit(plain_plan(), &rows, &start, request);
    for (size_t memory = rows.rows / 4; memory < rows.rows * (4 * rows.columns + 40); memory *= 3) {
        const struct cluster_plan plan = {
            .workers = 1,
            .shards = 2,
            .engine = {kernel_supported(0), .memory = memory, .always_screens = true}};
        struct outcome outcome = cluster_fit(plan, &rows, &start, request);
        const char *difference = outcome_difference(&outcome, &expected);
        ck_assert_msg(!difference, "with %zu bytes: %s", memory, difference);
        outcome_free(&outcome);
    }
    outcome_free(&expected);
    table_free(&rows);
    table_free(&start);
}
END_TEST

#define SCENARIOS 10

/* Gives `expect` each scenario that is not refused, and the plain path's outcome to free. */
static void try_scenarios(dice_t dice,
                          void (*expect)(dice_t *, const struct scenario *, struct outcome *))
{
    size_t fitted = 0;
    for (int i = 0; i < SCENARIOS; i++) {
        struct scenario scenario;
        scenario_init(&scenario, &dice, awkward_rows(&dice, 900, i % 4 == 0));
        struct outcome plain = cluster_fit(plain_plan(), &scenario.rows, NULL, scenario.request);
        if (!outcome_is_refusal(&plain)) {
            expect(&dice, &scenario, &plain);
            fitted++;
        }
        table_free(&scenario.rows);
    }
    ck_assert_uint_ge(fitted, SCENARIOS / 2);
}

static void expect_the_same_anywhere(dice_t *dice, const struct scenario *scenario,
                                     struct outcome *plain)
{
    expect_on_any_cluster(dice, &scenario->rows, NULL, scenario->request, plain);
}

START_TEST(every_view_gives_the_plain_path_s_bytes)
{
    try_scenarios(dice_for(1000000 + _i), expect_the_same_anywhere);
}
END_TEST

static bool has_no_effect(const struct scenario *scenario, struct row row)
{
    const Lloyd__View *view = &scenario->view;
    const enum value_type type = scenario->rows.type;
    bool gap = false;
    for (size_t j = 0; j < (view->n_columns ? view->n_columns : row.count); j++)
        gap |= isnan(value_at(type, row.values, view->n_columns ? view->columns[j] : j)) != 0;
    return (gap && view->missing == LLOYD__VIEW__MISSING__SKIP) ||
           (view->weights_column && value_at(type, row.values, view->weights_column - 1) == 0);
}

static void expect_the_same_without_them(dice_t *dice, const struct scenario *scenario,
                                         struct outcome *all)
{
    const struct table *rows = &scenario->rows;
    struct row *kept = alloc_array(rows->rows, sizeof *kept);
    struct outcome expected = *all;
    expected.labels = table_new_dense(VALUE_I32, rows->rows, 1);
    size_t count = 0;
    for (size_t r = 0; r < rows->rows; r++) {
        kept[count] = table_row(rows, r);
        ((int32_t *)expected.labels.values)[count] = ((const int32_t *)all->labels.values)[r];
        count += !has_no_effect(scenario, kept[count]);
    }
    expected.labels.rows = count;
    struct table fewer = table_from_rows(rows, kept, count);
    const struct cluster_plan plan = any_plan(dice, kernel_supported(0));
    struct outcome outcome = cluster_fit(plan, &fewer, NULL, scenario->request);
    pool_free(plan.engine.pool);
    const char *difference = outcome_difference(&outcome, &expected);
    ck_assert_msg(!difference, "%zu of %zu rows: %s", count, rows->rows, difference);
    outcome_free(&outcome);
    outcome_free(all);
    table_free(&expected.labels);
    table_free(&fewer);
    free(kept);
}

START_TEST(skipped_and_weightless_rows_change_nothing)
{
    try_scenarios(dice_for(2000000 + _i), expect_the_same_without_them);
}
END_TEST

START_TEST(halves_and_bytes_give_the_bytes_of_their_doubles)
{
    static const enum value_type types[] = {VALUE_F16, VALUE_U8, VALUE_I8};
    dice_t dice = dice_for(3000000 + _i);
    struct table rows = table_new_dense(types[_i % COUNT_OF(types)], 200, 1 + roll(&dice, 30));
    uint8_t *bytes = rows.values;
    for (size_t i = 0; i < table_bytes(&rows); i++)
        /* Any finite half has some bit of its exponent clear. */
        bytes[i] = (uint8_t)(roll(&dice, 256) & (rows.type == VALUE_F16 && i % 2 ? 0xbf : 0xff));
    struct table doubles = table_convert(&rows, VALUE_F64, false);
    const Lloyd__Fit request = any_request(&dice, rows.rows, 20);
    struct outcome expected = cluster_fit(plain_plan(), &doubles, NULL, request);
    expect_on_any_cluster(&dice, &rows, NULL, request, &expected);
    table_free(&doubles);
    table_free(&rows);
}
END_TEST

enum {
    LINE_ROWS = 400,
    BINS = 16,
    DRAWS = 4000
};

/* Row r of the line is at r^2, so its value tells its number. */
static double line_distance(size_t a, size_t b)
{
    return pow((double)(a * a) - (double)(b * b), 2);
}

static double chi_squared(const double *observed, const double *expected)
{
    double sum = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        sum += pow(observed[bin] - expected[bin], 2) / expected[bin];
    return sum;
}

/* The second centre of k-means++, over several shards and workers, binned by position and by the
 * low bits of the row, which would show a draw that is off by one. */
START_TEST(steps_3_and_4_draw_in_proportion_to_squared_distance)
{
    double values[LINE_ROWS], observed[3][BINS] = {0}, expected[3][BINS] = {0};
    for (size_t r = 0; r < LINE_ROWS; r++)
        values[r] = (double)(r * r);
    const struct table rows = table_over(VALUE_F64, LINE_ROWS, 1, values);
    Lloyd__Fit request = LLOYD__FIT__INIT;
    request.k = 2;
    request.init = LLOYD__FIT__INIT__PLUSPLUS;
    for (request.seed = 0; request.seed < DRAWS; request.seed++) {
        const struct cluster_plan plan = {
            request.seed, 3, 4, {.kernel = kernel_supported(0)}, .faults = false};
        struct outcome outcome = cluster_fit(plan, &rows, NULL, request);
        const double *centres = outcome.centres.values;
        const size_t first = (size_t)sqrt(centres[0]), second = (size_t)sqrt(centres[1]);
        outcome_free(&outcome);
        double error = 0;
        for (size_t r = 0; r < LINE_ROWS; r++)
            error += line_distance(r, first);
        for (size_t r = 0; r < LINE_ROWS; r++) {
            expected[0][r * BINS / LINE_ROWS] += line_distance(r, first) / error;
            expected[1][r % BINS] += line_distance(r, first) / error;
            expected[2][r * BINS / LINE_ROWS] += 1.0 / LINE_ROWS;
        }
        observed[0][second * BINS / LINE_ROWS]++;
        observed[1][second % BINS]++;
        observed[2][first * BINS / LINE_ROWS]++;
        if (first == second)
            ck_abort_msg("drew a row at distance 0");
    }
    /* The 99.9th percentile, with 15 degrees of freedom. */
    for (size_t i = 0; i < COUNT_OF(observed); i++)
        ck_assert_double_lt(chi_squared(observed[i], expected[i]), 37.7);
    /* The same figure rejects uniform draws. */
    ck_assert_double_gt(chi_squared(observed[0], expected[2]), 10 * 37.7);
}
END_TEST

void add_tests(TCase *tests)
{
    /* For a longer search by hand. */
    const char *scale = getenv("LLOYD_TEST_SEEDS");
    const int seeds = scale ? (int)strtol(scale, NULL, 10) : 150;
    tcase_add_loop_test(tests, lloyd_agrees_with_the_oracle, 0, seeds);
    tcase_add_loop_test(tests, every_method_gives_the_plain_path_s_bytes, 0, seeds);
    tcase_add_loop_test(tests, less_memory_gives_the_plain_path_s_bytes, 0, seeds / SCENARIOS);
    tcase_add_loop_test(tests, every_view_gives_the_plain_path_s_bytes, 0, seeds / SCENARIOS);
    tcase_add_loop_test(tests, skipped_and_weightless_rows_change_nothing, 0, seeds / SCENARIOS);
    tcase_add_loop_test(tests, halves_and_bytes_give_the_bytes_of_their_doubles, 0,
                        seeds / SCENARIOS);
    tcase_add_test(tests, steps_3_and_4_draw_in_proportion_to_squared_distance);
}
