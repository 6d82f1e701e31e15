/* The clean run's bytes, whatever goes wrong on the way. LLOYD_TEST_SEEDS sets how many seeds. */
#include <stdlib.h>

#include "common/base/numbers.h"
#include "tests/sim/scenario.h"
#include "tests/unit/suite.h"

#define SEEDS_PER_TEST 250 /* enough for the rarest mishap to turn up in each */
#define DEFAULT_SEEDS 500
/* Most such tables are too many values for a coreset, so the workers refine them. */
#define WIDE_COLUMNS (32 * KIB)

/* Frees the rows. A request that is refused must be so in the same words. */
static struct mishaps expect_the_clean_run(int seed, dice_t *dice, struct table *rows,
                                           const struct table *start, Lloyd__Fit request)
{
    struct cluster_plan plan = {.dice = roll(dice, UINT64_MAX),
                                .workers = 1 + roll(dice, 4),
                                .shards = 1 + roll(dice, 6),
                                .engine.kernel = kernel_supported(0),
                                .faults = true};
    /* So few rows would never reach the screen, whose bounds a rebuilt worker must do without. */
    plan.engine.always_screens = plan.dice % 4 != 0;
    struct outcome clean = cluster_fit(plain_plan(), rows, start, request);
    struct outcome faulty = cluster_fit(plan, rows, start, request);
    const char *difference = outcome_difference(&faulty, &clean);
    if (request.view && outcome_is_refusal(&clean))
        ck_assert_str_eq(faulty.error.message, clean.error.message);
    else
        ck_assert_msg(!difference && faulty.details == clean.details, "seed %d: %s", seed,
                      difference ? difference : "the details");
    outcome_free(&clean);
    outcome_free(&faulty);
    table_free(rows);
    return faulty.mishaps;
}

static struct mishaps run_plain(int seed, dice_t *dice)
{
    struct table rows = awkward_rows(dice, 250, seed % 3 == 0);
    Lloyd__Fit request = any_request(dice, rows.rows, 14);
    request.max_iterations *= 3;
    request.refine = seed % 20 == 0;
    struct table start = awkward_centres(dice, &rows, request.k);
    const struct mishaps mishaps =
        expect_the_clean_run(seed, dice, &rows, seed % 5 ? NULL : &start, request);
    table_free(&start);
    return mishaps;
}

static struct mishaps run_with_options(int seed, dice_t *dice)
{
    struct scenario scenario;
    scenario_init(&scenario, dice, awkward_rows(dice, 250, seed % 3 == 0));
    scenario.request.max_iterations *= 3;
    return expect_the_clean_run(seed, dice, &scenario.rows, NULL, scenario.request);
}

static struct mishaps run_wide(int seed, dice_t *dice)
{
    struct scenario scenario;
    scenario_init(&scenario, dice, awkward_rows(dice, 600, true));
    scenario.view.width = WIDE_COLUMNS;
    scenario.request.k = MIN(scenario.request.k, 8);
    scenario.request.refine = true;
    return expect_the_clean_run(seed, dice, &scenario.rows, NULL, scenario.request);
}

static struct mishaps run_seed(int seed)
{
    dice_t dice = (dice_t)seed << 32;
    return (seed % 16 == 1 ? run_wide : seed % 2 ? run_with_options : run_plain)(seed, &dice);
}

START_TEST(faults_cost_only_time)
{
    struct mishaps all = {0};
    for (int seed = _i * SEEDS_PER_TEST; seed < (_i + 1) * SEEDS_PER_TEST; seed++) {
        const struct mishaps some = run_seed(seed);
        all.master_crashes += some.master_crashes;
        all.worker_crashes += some.worker_crashes;
        all.freezes += some.freezes;
        all.shards_lost += some.shards_lost;
        all.rebuilds += some.rebuilds;
        all.coresets += some.coresets;
        all.breaths_on_workers += some.breaths_on_workers;
        all.checkpoints_read += some.checkpoints_read;
    }
    /* Or the test would prove less than it says. */
    ck_assert_uint_gt(all.master_crashes, 0);
    ck_assert_uint_gt(all.worker_crashes, 0);
    ck_assert_uint_gt(all.freezes, 0);
    ck_assert_uint_gt(all.shards_lost, 0);
    ck_assert_uint_gt(all.rebuilds, 0);
    ck_assert_uint_gt(all.coresets, 0);
    ck_assert_uint_gt(all.breaths_on_workers, 0);
    ck_assert_uint_gt(all.checkpoints_read, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *given = getenv("LLOYD_TEST_SEEDS");
    const int seeds = given ? (int)strtol(given, NULL, 10) : DEFAULT_SEEDS;
    tcase_add_loop_test(tests, faults_cost_only_time, 0,
                        (seeds + SEEDS_PER_TEST - 1) / SEEDS_PER_TEST);
}
