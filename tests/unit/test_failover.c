/* The clean run's bytes, whatever goes wrong on the way. LLOYD_TEST_SEEDS sets how many seeds. */
#include <stdlib.h>

#include "tests/sim/cluster.h"
#include "tests/unit/suite.h"

#define SEEDS_PER_TEST 100
#define DEFAULT_SEEDS 500

static struct mishaps run_seed(int seed)
{
    dice_t dice = (dice_t)seed << 32;
    struct table rows = awkward_rows(&dice, 250, seed % 3 == 0);
    Lloyd__Fit request = any_request(&dice, rows.rows, 14);
    request.max_iterations *= 3;
    struct table start = awkward_centres(&dice, &rows, request.k);
    const struct table *given = seed % 5 ? NULL : &start;
    const struct cluster_plan plan = {.dice = roll(&dice, UINT64_MAX),
                                      .workers = 1 + roll(&dice, 4),
                                      .shards = 1 + roll(&dice, 6),
                                      .engine.kernel = kernel_supported(0),
                                      .faults = true};
    struct outcome clean = cluster_fit(plain_plan(), &rows, given, request);
    struct outcome faulty = cluster_fit(plan, &rows, given, request);
    const char *difference = outcome_difference(&faulty, &clean);
    ck_assert_msg(!difference, "seed %d: %s", seed, difference);
    outcome_free(&clean);
    outcome_free(&faulty);
    table_free(&rows);
    table_free(&start);
    return faulty.mishaps;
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
        all.checkpoints_read += some.checkpoints_read;
    }
    /* Or the test would prove less than it says. */
    ck_assert_uint_gt(all.master_crashes, 0);
    ck_assert_uint_gt(all.worker_crashes, 0);
    ck_assert_uint_gt(all.freezes, 0);
    ck_assert_uint_gt(all.shards_lost, 0);
    ck_assert_uint_gt(all.rebuilds, 0);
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
