/* Data on which the strategies' error bounds are nearly attained, so that a margin that is too thin
 * changes a label. Ordinary data hides that: its rounding errors point every way and cancel.
 * Each loop index is a seed. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/assignment.h"
#include "common/engine/seeding.h"
#include "common/engine/view/survey.h"
#include "tests/emulated/kernels.h"
#include "tests/sim/data.h"
#include "tests/unit/suite.h"

enum {
    SQUARED_SEEDS = 120, /* later ones try manhattan and chebyshev */
    SCREENED_SEEDS = 60, /* later ones may seed directly */
    PASSES = 40,
    SEEDS = 40,
    MOST_SEEDS = 120
};

struct pair {
    struct view *views[2];
    struct search *searches[2]; /* the plain one, and the one on trial */
};

static struct pair pair_new(const struct table *rows, const struct kernel *kernel, unsigned metric,
                            bool screens)
{
    struct pair pair;
    for (int i = 0; i < 2; i++) {
        pair.views[i] =
            view_new(&(struct engine){.kernel = kernel, .plain = i == 0, .always_screens = screens},
                     &(struct shard){.rows = *rows}, 1,
                     &(struct treatment){.metric = metric_numbered(metric)});
        pair.searches[i] = search_new(pair.views[i]);
    }
    return pair;
}

static void pair_free(struct pair *pair)
{
    for (int i = 0; i < 2; i++) {
        search_free(pair->searches[i]);
        view_free(pair->views[i]);
    }
}

static const struct kernel *any_kernel(int seed)
{
    return tested_kernel((size_t)seed % 8) ? tested_kernel((size_t)seed % 8) : kernel_supported(0);
}

/* Column j repeats coordinate j mod rank, so all its rounding errors and movements line up. */
static struct table spread_out(const double *coordinates, size_t count, size_t rank, size_t columns,
                               double scale)
{
    const struct table table = table_new_dense(VALUE_F64, count, columns);
    for (size_t r = 0; r < count; r++)
        for (size_t j = 0; j < columns; j++)
            ((double *)table.values)[r * columns + j] = scale * coordinates[r * rank + j % rank];
    return table;
}

struct scene {
    size_t rank, columns, rows, k;
    double scale;
    bool sparse;
};

static struct scene any_scene(dice_t *dice, bool sparse)
{
    static const size_t widths[] = {2, 7, 16, 24, 64, 128, 385};
    static const double scales[] = {1, 1, 1, 1e-141, 1e-160};
    struct scene scene = {.rank = 1 + roll(dice, 2),
                          .columns = sparse ? 2 : widths[roll(dice, COUNT_OF(widths))],
                          .rows = 600,
                          /* More sparse centres would loosen each other's bounds. */
                          .k = sparse ? 2 + roll(dice, 12) : 2 + roll(dice, 40),
                          .scale = scales[roll(dice, COUNT_OF(scales))],
                          .sparse = sparse};
    return scene;
}

static struct table table_of(const struct scene *scene, const double *coordinates, size_t count)
{
    struct table dense = spread_out(coordinates, count, scene->rank, scene->columns, scene->scale);
    const struct table table = table_convert(&dense, VALUE_F64, scene->sparse);
    table_free(&dense);
    return table;
}

/* Sometimes in two tight groups, which makes the lattice coarse. */
static double *any_coordinates(dice_t *dice, size_t count, double apart)
{
    double *coordinates = alloc_array(count, sizeof *coordinates);
    for (size_t i = 0; i < count; i++)
        coordinates[i] = 2 * roll_unit(dice) - 1 + apart * (double)roll(dice, 2);
    return coordinates;
}

static bool same_labels(const struct assignment *a, const struct assignment *b)
{
    for (const struct block *block = a->view->blocks;
         block < a->view->blocks + a->view->block_count; block++)
        if (memcmp(a->labels + block->first, b->labels + block->first,
                   block->count * sizeof *a->labels) != 0)
            return false;
    return true;
}

/* The centres go to and fro in steps of every size, which Lloyd's own would not. */
START_TEST(passes_follow_wandering_centres)
{
    dice_t dice = (dice_t)_i << 32;
    const struct scene scene = any_scene(&dice, _i % 4 == 0);
    const double apart = roll(&dice, 3) ? 0
                         : _i % 3       ? 30
                                        : 1e6,
                 pace = pow(0.1, (double)(1 + roll(&dice, 3)));
    double *points = any_coordinates(&dice, scene.rows * scene.rank, apart);
    double *places = any_coordinates(&dice, scene.k * scene.rank, apart);
    struct table rows = table_of(&scene, points, scene.rows);
    struct cluster_rows moved = {table_new_dense(VALUE_I32, scene.k, 1),
                                 table_of(&scene, places, scene.k)};
    for (size_t c = 0; c < scene.k; c++)
        ((int32_t *)moved.ids.values)[c] = (int32_t)c;
    struct pair pair =
        pair_new(&rows, any_kernel(_i), _i < SQUARED_SEEDS ? 0 : 2 + (unsigned)_i % 2, true);
    /* Only an assignment that has sums keeps its bounds from pass to pass. */
    struct table survey;
    survey_run(pair.views[1], DBL_MAX, &survey, &(struct bad_value){0});
    struct grid grid = survey_grid(&survey, rows.rows, NULL);
    struct assignment *plain = assignment_new(pair.searches[0], &moved.rows, NULL);
    struct assignment *tried = assignment_new(pair.searches[1], &moved.rows, _i % 7 ? &grid : NULL);
    for (int pass = 0; pass < PASSES; pass++) {
        const size_t count = pass % 4 ? scene.k : 1 + roll(&dice, scene.k);
        const struct cluster_rows some = {table_slice(&moved.ids, 0, count),
                                          table_slice(&moved.rows, 0, count)};
        assignment_move(plain, &some);
        assignment_move(tried, &some);
        assignment_pass(plain, &(uint64_t){0});
        assignment_pass(tried, &(uint64_t){0});
        if (!same_labels(plain, tried))
            ck_abort_msg("pass %d, %zu columns, k = %zu", pass, scene.columns, scene.k);
        for (size_t i = 0; i < scene.k * scene.rank; i++)
            places[i] += roll(&dice, 3) ? 0 : pace * (2 * roll_unit(&dice) - 1);
        table_free(&moved.rows);
        moved.rows = table_of(&scene, places, scene.k);
    }
    assignment_free(plain);
    assignment_free(tried);
    grid_free(&grid);
    table_free(&survey);
    pair_free(&pair);
    cluster_rows_free(&moved);
    table_free(&rows);
    free(points);
    free(places);
}
END_TEST

/* Measures directly, as for more passes than one. Frees the tables. */
static void expect_the_plain_first_pass(struct table rows, struct table centres,
                                        const struct kernel *kernel)
{
    struct pair pair = pair_new(&rows, kernel, 0, false);
    struct table survey;
    survey_run(pair.views[1], DBL_MAX, &survey, &(struct bad_value){0});
    struct grid grid = survey_grid(&survey, rows.rows, NULL);
    struct assignment *plain = assignment_new(pair.searches[0], &centres, NULL);
    struct assignment *tried = assignment_new(pair.searches[1], &centres, &grid);
    assignment_pass(plain, &(uint64_t){0});
    assignment_pass(tried, &(uint64_t){0});
    ck_assert_msg(same_labels(plain, tried), "%zu columns, k = %zu", rows.columns, centres.rows);
    assignment_free(plain);
    assignment_free(tried);
    grid_free(&grid);
    pair_free(&pair);
    table_free(&survey);
    table_free(&centres);
    table_free(&rows);
}

/* Rows lie between two centres, off the middle by shares on either side of what floats can see. */
START_TEST(floats_leave_near_ties_to_the_reference)
{
    static const double scales[] = {1, 1, 1e-21, 1e-40, 1e17, 1e19, 1e60};
    dice_t dice = (dice_t)_i << 32;
    const size_t count = 300, k = 2 + roll(&dice, 18), rank = 1 + roll(&dice, 3);
    const size_t columns = rank + roll(&dice, 30);
    const double scale = scales[(size_t)_i % COUNT_OF(scales)];
    double *places = any_coordinates(&dice, k * rank, _i % 2 ? 0 : 30);
    double *points = any_coordinates(&dice, count * rank, 0);
    /* Few enough that a block is not measured anew. */
    for (size_t r = 1; r < count; r += 10) {
        const double *a = places + rank * roll(&dice, k), *b = places + rank * roll(&dice, k);
        const double share = 0.5 + ldexp(roll_unit(&dice) - 0.5, -10 - (int)roll(&dice, 20));
        for (size_t j = 0; j < rank; j++)
            points[r * rank + j] = a[j] + share * (b[j] - a[j]);
    }
    expect_the_plain_first_pass(spread_out(points, count, rank, columns, scale),
                                spread_out(places, k, rank, columns, scale), any_kernel(_i));
    free(points);
    free(places);
}
END_TEST

/* A score has room for only so many centres' numbers, and a far centre would lose to padding. */
START_TEST(floats_stand_down_for_too_many_centres_or_far_ones)
{
    dice_t dice = (dice_t)_i << 32;
    const bool are_far = _i % 2;
    const size_t count = 200,
                 k = are_far ? 1 + roll(&dice, 3) : MOST_FLOAT_CENTRES - 4 + (size_t)_i;
    double *points = any_coordinates(&dice, 2 * count, 0);
    double *places = any_coordinates(&dice, 2 * k, 0);
    for (size_t i = 0; are_far && i < 2 * k; i++)
        places[i] = 1e19 + 1e18 * places[i];
    expect_the_plain_first_pass(spread_out(points, count, 2, 2, 1), spread_out(places, k, 2, 2, 1),
                                any_kernel(_i / 2));
    free(points);
    free(places);
}
END_TEST

START_TEST(one_pass_over_many_centres_gives_the_plain_labels)
{
    dice_t dice = (dice_t)_i << 32;
    static const struct scene scenes[] = {
        {.rank = 2, .columns = 3, .rows = 200, .k = 4200, .scale = 1},
        {.rank = 5, .columns = 30, .rows = 2000, .k = 60, .scale = 1},
        {.rank = 33, .columns = 33, .rows = 1000, .k = 90, .scale = 1},
    };
    const struct scene scene = scenes[_i % COUNT_OF(scenes)];
    double *points = any_coordinates(&dice, (scene.rows + scene.k) * scene.rank, 0);
    struct table all = table_of(&scene, points, scene.rows + scene.k);
    const struct table rows = table_slice(&all, 0, scene.rows),
                       centres = table_slice(&all, scene.rows, scene.k);
    struct pair pair = pair_new(&rows, any_kernel(_i), 0, true);
    struct assignment *plain = assignment_new(pair.searches[0], &centres, NULL);
    struct assignment *tried = assignment_new(pair.searches[1], &centres, NULL);
    assignment_pass(plain, &(uint64_t){0});
    assignment_pass(tried, &(uint64_t){0});
    ck_assert(same_labels(plain, tried));
    assignment_free(plain);
    assignment_free(tried);
    pair_free(&pair);
    table_free(&all);
    free(points);
}
END_TEST

START_TEST(seeds_take_every_row_that_they_should)
{
    dice_t dice = (dice_t)_i << 32;
    struct scene scene = any_scene(&dice, false);
    scene.rows = 2500;
    if (_i % 4 == 1)
        scene.columns = 2 + roll(&dice, 3);
    const double apart = roll(&dice, 2) ? 0 : 300;
    const size_t at_once = _i % 3 ? 1 : 20;
    double *points = any_coordinates(&dice, scene.rows * scene.rank, apart);
    /* A walk, whose neighbours make clumps. The seeds at its start stay scattered. */
    for (size_t i = MOST_SEEDS * scene.rank; _i % 4 == 1 && i < scene.rows * scene.rank; i++)
        points[i] = fmod(points[i - scene.rank] + points[i] / 100, 1);
    struct table rows = table_of(&scene, points, scene.rows);
    struct pair pair = pair_new(&rows, any_kernel(_i), 0, _i < SCREENED_SEEDS);
    struct seeding *plain = seeding_new(pair.searches[0]), *tried = seeding_new(pair.searches[1]);
    for (size_t seen = 0; seen < (at_once > 1 ? MOST_SEEDS : SEEDS); seen += at_once) {
        const struct table seeds = table_slice(&rows, seen, at_once);
        seeding_add(plain, &seeds);
        seeding_add(tried, &seeds);
        const struct exact expected = seeding_error(plain, 0), error = seeding_error(tried, 0);
        if (exact_less(&expected, &error) || exact_less(&error, &expected))
            ck_abort_msg("seed %zu, %zu columns", seen, scene.columns);
    }
    seeding_free(plain);
    seeding_free(tried);
    pair_free(&pair);
    table_free(&rows);
    free(points);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, passes_follow_wandering_centres, 0, SQUARED_SEEDS + 30);
    tcase_add_loop_test(tests, floats_leave_near_ties_to_the_reference, 0, 112);
    tcase_add_loop_test(tests, floats_stand_down_for_too_many_centres_or_far_ones, 0, 16);
    tcase_add_loop_test(tests, one_pass_over_many_centres_gives_the_plain_labels, 0, 12);
    tcase_add_loop_test(tests, seeds_take_every_row_that_they_should, 0, SCREENED_SEEDS + 20);
}
