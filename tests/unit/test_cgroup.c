/* Limits, read from a made-up /proc and /sys. */
#include <math.h>
#include <sys/stat.h>

#include "common/base/cgroup.h"
#include "common/base/numbers.h"
#include "tests/unit/scratch.h"

#define TOP "sys/fs/cgroup"
#define IN_SERVICE "0::/slice/service\n"

static void make_tree(const char *membership)
{
    static const char *const folders[] = {"proc",
                                          "proc/self",
                                          "sys",
                                          "sys/fs",
                                          "sys/fs/cgroup",
                                          "sys/fs/cgroup/cpu",
                                          "sys/fs/cgroup/cpu/slice",
                                          "sys/fs/cgroup/memory",
                                          "sys/fs/cgroup/slice",
                                          "sys/fs/cgroup/slice/service"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        ck_assert_int_eq(mkdir(folders[i], S_IRWXU), 0);
    if (membership)
        scratch_write_text("proc/self/cgroup", membership);
}

static const struct {
    const char *membership, *top, *slice, *service; /* NULL for a missing file */
    double processors;
} quotas[] = {
    {IN_SERVICE, NULL, NULL, "200000 100000\n", 2},
    {IN_SERVICE, NULL, NULL, "200001 100000\n", 3},
    {IN_SERVICE, NULL, NULL, "1000 100000\n", 1},
    {IN_SERVICE, NULL, "30000 10000\n", "max 100000\n", 3},
    {IN_SERVICE, "800000 100000\n", "400000 100000\n", "600000 100000\n", 4},
    {IN_SERVICE, "500000 100000\n", NULL, NULL, 5},
    {IN_SERVICE, NULL, "max 100000\n", "max 100000\n", INFINITY},
    {IN_SERVICE, "", "nonsense\n", "-1 100000\n", INFINITY},
    {"0::/slice\n", NULL, "700000 100000\n", "100000 100000\n", 7},
    {"0::/\n", "200000 100000\n", "100000 100000\n", NULL, 2}, /* a container's view */
    {"0::/../elsewhere\n", "200000 100000\n", NULL, NULL, INFINITY},
    {"10:cpu:/slice\n" IN_SERVICE, NULL, NULL, "200000 100000\n", 2},
    {"1:cpu:/slice\n", NULL, "200000 100000\n", NULL, INFINITY},
    {NULL, "200000 100000\n", NULL, NULL, INFINITY},
};

START_TEST(the_tightest_quota_above_us_is_rounded_up)
{
    make_tree(quotas[_i].membership);
    if (quotas[_i].top)
        scratch_write_text(TOP "/cpu.max", quotas[_i].top);
    if (quotas[_i].slice)
        scratch_write_text(TOP "/slice/cpu.max", quotas[_i].slice);
    if (quotas[_i].service)
        scratch_write_text(TOP "/slice/service/cpu.max", quotas[_i].service);
    ck_assert_double_eq(cgroup_processors("."), quotas[_i].processors);
}
END_TEST

START_TEST(a_limit_may_have_no_period)
{
    make_tree(IN_SERVICE);
    scratch_write_text(TOP "/slice/memory.max", "8589934592\n");
    scratch_write_text(TOP "/slice/service/memory.max", "max\n");
    ck_assert_double_eq(cgroup_memory("."), 0x1p33);
}
END_TEST

START_TEST(version_1_has_a_tree_for_each_controller)
{
    make_tree("5:cpuset:/\n4:memory:/docker/unseen\n3:cpuacct,cpu:/slice\n0::/\n");
    scratch_write_text(TOP "/memory/memory.limit_in_bytes", "8589934592\n");
    scratch_write_text(TOP "/cpu/cpu.cfs_quota_us", "-1\n");
    scratch_write_text(TOP "/cpu/cpu.cfs_period_us", "100000\n");
    scratch_write_text(TOP "/cpu/slice/cpu.cfs_quota_us", "125000\n");
    scratch_write_text(TOP "/cpu/slice/cpu.cfs_period_us", "50000\n");
    ck_assert_double_eq(cgroup_memory("."), 0x1p33);
    ck_assert_double_eq(cgroup_processors("."), 3);
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, the_tightest_quota_above_us_is_rounded_up, 0, COUNT_OF(quotas));
    tcase_add_test(tests, a_limit_may_have_no_period);
    tcase_add_test(tests, version_1_has_a_tree_for_each_controller);
}
