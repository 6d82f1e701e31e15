/* Every way of sweeping gives true bounds, checked against the points' exact distances. A label
 * would seldom show one that is a little too bold. Each loop index is a seed. */
#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search/screen/sweeper.h"
#include "tests/emulated/kernels.h"
#include "tests/sim/data.h"
#include "tests/unit/suite.h"

enum {
    SEEDS = 16,
    ROWS_FOR_SHADOWS = 4200,
    FEW_ROWS = 300,
    BLOCKS_CHECKED = 2
};

struct cloud {
    size_t rows, k, columns, rank;
    double noise;
    bool spiky;   /* two columns have nearly all of the spread */
    bool huddled; /* the centres are all near the middle */
    bool whole;   /* numbers, which make ties */
};

/* The centres come last. Columns repeat, so that their rounding errors line up. */
static struct table make_cloud(dice_t *dice, struct cloud cloud)
{
    struct table table = table_new_dense(VALUE_F64, cloud.rows + cloud.k, cloud.columns);
    double *coordinates = alloc_array(cloud.rank, sizeof *coordinates);
    for (size_t r = 0; r < table.rows; r++) {
        const double reach = cloud.huddled && r >= cloud.rows ? 0.1 : 1;
        for (size_t j = 0; j < cloud.rank; j++)
            coordinates[j] =
                reach * (cloud.whole ? (double)roll(dice, 5) - 2 : roll_unit(dice) - 0.5);
        double *values = (double *)table.values + r * cloud.columns;
        for (size_t j = 0; j < cloud.columns; j++)
            values[j] = 100 + coordinates[j % cloud.rank] * (cloud.spiky && j < 2 ? 50 : 1) +
                        cloud.noise * roll_unit(dice);
    }
    free(coordinates);
    const struct table typed = table_convert(&table, roll(dice, 2) ? VALUE_F32 : VALUE_F64, false);
    table_free(&table);
    return typed;
}

static double exact_distance(struct points row, struct points centre)
{
    double squared = 0;
    for (size_t j = 0; j < 2 * row.words; j++)
        squared += pow(row.values[j] - centre.values[j], 2);
    return sqrt(squared);
}

static void check_rounding(const struct lattice *lattice, const struct contest *contest, pick_t row)
{
    const struct points point = points_from(contest->rounded->points, row);
    const struct dense_rows rows = contest->block->dense;
    double error = 0, norm = 0;
    for (size_t j = 0; j < rows.columns; j++) {
        const double value = value_at(rows.type, rows.values, row * rows.columns + j);
        error += pow((value - lattice->origin[j]) * lattice->scale - point.values[j], 2);
        norm += pow(point.values[j], 2);
    }
    if (norm != *point.norms || (norm > 0 && sqrt(error) > contest->rounded->error))
        ck_abort_msg("row %u: norm %d for %g, error %g", row, *point.norms, norm, sqrt(error));
}

/* Returns how far short of the distance to the first group its bound is. */
static double check_bounds(const struct contest *contest, pick_t row, int16_t above)
{
    const double root_error = 0.004;
    const struct roster *roster = contest->roster;
    const struct swept swept = contest->swept;
    double nearest = INFINITY;
    for (size_t slot = 0; slot < roster->count; slot++) {
        const double distance = exact_distance(points_from(contest->rounded->points, row),
                                               points_from(roster->points, slot));
        const size_t group = (size_t)roster->entries[slot].group;
        const bool is_own = (int32_t)slot == swept.slots[row];
        const int16_t below = MAX(swept.groups[group * swept.places + row],
                                  is_own ? swept.nearest[row] : swept.second[row]);
        if (below > distance + root_error || (is_own && above < distance - root_error))
            ck_abort_msg("row %u, slot %zu: %g against %d and %d", row, slot, distance, below,
                         above);
        nearest = group == 0 ? MIN(distance, nearest) : nearest;
    }
    return nearest - swept.groups[row];
}

/* Returns the most that any bound fell short. */
static double check_sweep(const struct kernel *kernel, const struct table *all, size_t k)
{
    const struct shard shard = {.rows = table_slice(all, 0, all->rows - k)};
    const struct table last = table_slice(all, all->rows - k, k);
    struct table addends = table_convert(&last, VALUE_F64, false);
    struct view *view = view_new(&(struct engine){.kernel = kernel}, &shard, 1, NULL);
    struct centres *centres = centres_new(view, &addends);
    struct lattice lattice;
    struct contest contest;
    lattice_init(&lattice, view, 0);
    contest_init(&contest, view);
    struct roster *roster = roster_new(
        &lattice, centres, (struct roster_plan){sweeper_groups(&lattice, k), .for_bounds = true});
    roster_follow(roster, centres);
    struct sweeper *sweeper = sweeper_new(roster, false);

    double shortfall = 0;
    for (size_t b = view->block_count - MIN(BLOCKS_CHECKED, view->block_count);
         b < view->block_count; b++) {
        const struct block *block = &view->blocks[b];
        int16_t above[MOST_BLOCK_ROWS];
        contest_begin(&contest, roster, centres, block, 0);
        contest.bounds = (struct bounds){.lower = contest_scratch_bounds(&contest),
                                         .places = block_places(block)};
        sweeper_sweep(sweeper, &contest, above);
        for (size_t row = 0; row < MIN(block->count, FEW_ROWS); row++) {
            check_rounding(&lattice, &contest, (pick_t)row);
            shortfall = fmax(check_bounds(&contest, (pick_t)row, above[row]), shortfall);
        }
    }
    sweeper_free(sweeper);
    roster_free(roster);
    contest_free(&contest);
    lattice_free(&lattice);
    centres_free(centres);
    view_free(view);
    table_free(&addends);
    return shortfall;
}

enum way {
    IN_FULL,
    BY_BALLS,
    BY_SHADOWS,
    BY_BYTES
};

/* Only a sweep in full has exact distances, which shows that each way was taken. */
static void check_on_every_kernel(dice_t *dice, struct cloud cloud, enum way way)
{
    struct table all = make_cloud(dice, cloud);
    for (size_t i = 0; tested_kernel(i); i++) {
        const double shortfall = check_sweep(tested_kernel(i), &all, cloud.k);
        const bool rough = way != IN_FULL && (way != BY_BYTES || tested_kernel(i)->sweep_bytes);
        ck_assert_msg((shortfall > 2) == rough, "%s: %g", tested_kernel(i)->name, shortfall);
    }
    table_free(&all);
}

START_TEST(a_full_sweep_is_exact_and_names_a_nearest_centre)
{
    dice_t dice = (dice_t)_i << 32;
    const size_t columns = 1 + roll(&dice, 11);
    check_on_every_kernel(&dice,
                          (struct cloud){FEW_ROWS, 1 + roll(&dice, _i % 4 ? 70 : 500), columns,
                                         columns, .whole = _i % 2},
                          IN_FULL);
}
END_TEST

START_TEST(bytes_give_lower_bounds)
{
    dice_t dice = (dice_t)_i << 32;
    const size_t columns = 12 + roll(&dice, _i % 4 ? 20 : 200);
    check_on_every_kernel(&dice,
                          (struct cloud){FEW_ROWS, 32 + roll(&dice, 40), columns,
                                         _i % 3 ? 1 + roll(&dice, 2) : columns,
                                         .spiky = _i % 5 == 0, .huddled = _i % 2,
                                         .whole = _i % 6 == 0},
                          BY_BYTES);
}
END_TEST

START_TEST(shadows_give_lower_bounds)
{
    dice_t dice = (dice_t)_i << 32;
    const size_t rank = 1 + roll(&dice, _i % 2 ? 4 : 12);
    check_on_every_kernel(&dice,
                          (struct cloud){ROWS_FOR_SHADOWS, 72 + roll(&dice, 20),
                                         72 + roll(&dice, 20), rank, _i % 3 ? 0 : 0.1,
                                         .spiky = _i % 5 == 0},
                          BY_SHADOWS);
}
END_TEST

START_TEST(balls_give_lower_bounds)
{
    dice_t dice = (dice_t)_i << 32;
    const size_t columns = 1 + roll(&dice, 6);
    check_on_every_kernel(
        &dice, (struct cloud){FEW_ROWS, 2048 + roll(&dice, 900), columns, columns, .spiky = _i % 2},
        BY_BALLS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_full_sweep_is_exact_and_names_a_nearest_centre, 0, SEEDS);
    tcase_add_loop_test(tests, balls_give_lower_bounds, 0, SEEDS / 2);
    tcase_add_loop_test(tests, bytes_give_lower_bounds, 0, SEEDS);
    tcase_add_loop_test(tests, shadows_give_lower_bounds, 0, SEEDS);
}
