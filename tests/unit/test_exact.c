/* Exact sums and means, against rational arithmetic. */
#include <float.h>
#include <stdlib.h>

#include "common/engine/sums/centroid.h"
#include "common/engine/sums/tally.h"
#include "common/engine/view/survey.h"
#include "common/exact/random.h"
#include "tests/sim/oracle.h"
#include "tests/unit/suite.h"

enum {
    TERMS = 40,
    ROUNDS = 200
};

/* Of either sign, with an exponent from `low` to below `low + range`, and often few bits. */
static double any_double(dice_t *dice, int low, int range)
{
    const double mantissa = roll(dice, 3) ? 1 + roll_unit(dice) : 1 + (double)roll(dice, 4) / 4;
    return ldexp(roll(dice, 2) ? mantissa : -mantissa, low + (int)roll(dice, (uint64_t)range));
}

START_TEST(a_sum_is_correctly_rounded_in_any_order)
{
    dice_t dice = (dice_t)_i << 32;
    for (int round = 0; round < ROUNDS; round++) {
        const int range = 1 + (int)roll(&dice, _i % 2 ? 60 : 2000);
        const int low = -1074 + (int)roll(&dice, (uint64_t)(2080 - range));
        struct exact halves[2] = {0};
        mpq_t sum;
        mpq_init(sum);
        for (int i = 0; i < TERMS; i++) {
            const double term = fabs(any_double(&dice, low, range));
            const double passing = any_double(&dice, -1074, 2097);
            oracle_add(sum, 1, term);
            exact_add(&halves[roll(&dice, 2)], term);
            exact_add(&halves[0], passing);
            exact_add(&halves[1], -passing);
        }
        exact_merge(&halves[0], &halves[1]);
        if (!exact_is_settled(&halves[0]) || exact_round(&halves[0]) != oracle_nearest_double(sum))
            ck_abort_msg("round %d", round);
        mpq_clear(sum);
    }
}
END_TEST

START_TEST(sums_compare_by_their_last_bit)
{
    struct exact sums[3] = {0};
    for (int i = 0; i < 3; i++) {
        exact_add(&sums[i], DBL_MAX);
        exact_add(&sums[i], i * DBL_TRUE_MIN);
    }
    ck_assert(exact_less(&sums[0], &sums[1]));
    ck_assert(!exact_less(&sums[1], &sums[1]));
    ck_assert(!exact_less(&sums[2], &sums[1]));
    ck_assert_uint_eq(exact_first_above(sums, 3, &sums[0]), 1);
    ck_assert_uint_eq(exact_first_above(sums, 3, &sums[1]), 2);
}
END_TEST

static struct grid grid_of(const struct table *column, uint64_t rows,
                           const struct bit_span *weights)
{
    struct view *view = view_new(&(struct engine){.kernel = kernel_supported(0)},
                                 &(struct shard){.rows = *column}, 1, NULL);
    struct table survey;
    survey_run(view, DBL_MAX, &survey, &(struct bad_value){0});
    const struct grid grid = survey_grid(&survey, rows, weights);
    table_free(&survey);
    view_free(view);
    return grid;
}

static double mean_on_grid(const double *values, const double *weights, size_t count, uint64_t rows)
{
    const struct table column = table_over(VALUE_F64, count, 1, values);
    struct grid grid = grid_of(&column, rows, weights ? &(struct bit_span){-56, 4} : NULL);
    struct tally *tally = tallies_new(1, &grid, false);
    for (size_t i = 0; i < count; i++)
        tally_add_row(tally, VALUE_F64, table_row(&column, i), weights ? weights[i] : 1, 1);
    struct table sums = tally_take_sums(tally);
    double value = NAN;
    if (grid_is_valid(&grid))
        centroid_of(&grid, table_row(&sums, 0), &value, NULL);
    table_free(&sums);
    tallies_free(tally, 1);
    grid_free(&grid);
    return value;
}

START_TEST(a_mean_is_the_correctly_rounded_quotient)
{
    dice_t dice = (dice_t)_i << 32;
    const bool weighted = _i % 4 == 0;
    for (int round = 0; round < ROUNDS; round++) {
        const int range = 1 + (int)roll(&dice, _i % 2 ? 20 : 130);
        const int low = weighted || roll(&dice, 4) ? -400 + (int)roll(&dice, 700) : -1074;
        const size_t count = 1 + roll(&dice, TERMS);
        double values[TERMS], weights[TERMS];
        mpq_t sum, weight;
        mpq_inits(sum, weight, NULL);
        for (size_t i = 0; i < count; i++) {
            values[i] = any_double(&dice, low, range);
            weights[i] = weighted ? fabs(any_double(&dice, -4, 8)) : 1;
            oracle_add(sum, weights[i], values[i]);
            oracle_add(weight, weights[i], 1);
        }
        mpq_div(sum, sum, weight);
        const uint64_t rows = (uint64_t)TERMS << roll(&dice, 38);
        if (mean_on_grid(values, weighted ? weights : NULL, count, rows) !=
            oracle_nearest_double(sum))
            ck_abort_msg("round %d", round);
        mpq_clears(sum, weight, NULL);
    }
}
END_TEST

START_TEST(only_bits_256_places_down_are_cut)
{
    ck_assert_double_eq(mean_on_grid((double[]){0x1p255, 3, -0x1p255}, NULL, 3, 3), 1);
    ck_assert_double_eq(mean_on_grid((double[]){0x1p255, 0.25, -0x1p255}, NULL, 3, 3), 0);
}
END_TEST

START_TEST(distinct_draws_can_take_every_number)
{
    uint64_t all[TERMS], some[TERMS / 2], seen = 0;
    const struct random_stream stream = {7, RANDOM_STEP1_ROWS};
    random_distinct(stream, TERMS, TERMS, all);
    random_distinct(stream, TERMS, TERMS / 2, some);
    for (int i = 0; i < TERMS; i++)
        seen |= 1ULL << all[i];
    ck_assert_uint_eq(seen, (1ULL << TERMS) - 1);
    ck_assert_mem_eq(all, some, sizeof some);
}
END_TEST

START_TEST(a_target_is_below_even_the_smallest_total)
{
    for (uint64_t i = 0; i < 20; i++) {
        const struct exact target = random_target((struct random_stream){1, 0}, i, DBL_TRUE_MIN);
        ck_assert_double_eq(exact_round(&target), 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sum_is_correctly_rounded_in_any_order, 0, 8);
    tcase_add_test(tests, sums_compare_by_their_last_bit);
    tcase_add_loop_test(tests, a_mean_is_the_correctly_rounded_quotient, 0, 16);
    tcase_add_test(tests, only_bits_256_places_down_are_cut);
    tcase_add_test(tests, distinct_draws_can_take_every_number);
    tcase_add_test(tests, a_target_is_below_even_the_smallest_total);
}
