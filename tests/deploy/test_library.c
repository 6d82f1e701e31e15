/* The installed liblloyd, on the cluster that `installed` starts. */
#include <lloyd.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/suite.h"

static struct lloyd_client *client;
static struct lloyd_error error;
static volatile sig_atomic_t interrupted;

static void open_client(void)
{
    char *master = strdup(getenv("LLOYD_MASTER"));
    client = lloyd_open(&(struct lloyd_options){master, .interrupted = &interrupted}, &error);
    free(master);
    ck_assert_msg(client, "%s", error.message);
}

static void close_client(void)
{
    lloyd_close(client);
}

static void assert_refused(bool succeeded, enum lloyd_failure kind, const char *words)
{
    ck_assert(!succeeded);
    ck_assert_msg(error.kind == kind && strstr(error.message, words), "%d: %s", error.kind,
                  error.message);
}

static void add(const char *name, struct lloyd_table rows)
{
    ck_assert_msg(lloyd_add_dataset(client, name, &rows, &error), "%s", error.message);
}

static struct lloyd_result *run(const char *dataset, struct lloyd_fit fit)
{
    uint64_t job;
    return lloyd_submit(client, dataset, &fit, &job, &error) ? lloyd_wait(client, job, &error)
                                                             : NULL;
}

START_TEST(weights_a_start_and_a_metric_count)
{
    add("weighted", (struct lloyd_table){LLOYD_FLOAT, 3, 1, (float[]){0, 4, 100},
                                         .weights = (double[]){3, 1, 1}});
    struct lloyd_fit fit = lloyd_default_fit(2);
    fit.start = &(struct lloyd_table){LLOYD_DOUBLE, 2, 1, .values = (double[]){90, 0}};
    fit.metric = LLOYD_MANHATTAN;
    struct lloyd_result *result = run("weighted", fit);
    ck_assert_msg(result, "%s", error.message);
    ck_assert_mem_eq(result->centroids.values, ((double[]){100, 1}), 2 * sizeof(double));
    ck_assert_mem_eq(result->sizes, ((uint64_t[]){1, 2}), 2 * sizeof(uint64_t));
    ck_assert_double_eq(result->cost, 6);
    ck_assert(result->converged);
    lloyd_free_result(result);
}
END_TEST

START_TEST(sparse_rows_give_sparse_centroids)
{
    add("sparse", (struct lloyd_table){LLOYD_DOUBLE, 3, 9, (double[]){2, 4, 50},
                                       (uint64_t[]){0, 1, 2, 3}, (uint32_t[]){1, 1, 8}, NULL});
    struct lloyd_fit fit = lloyd_default_fit(2);
    fit.start = &(struct lloyd_table){LLOYD_FLOAT, 2, 9, .values = (float[18]){[17] = 40}};
    struct lloyd_result *result = run("sparse", fit);
    ck_assert_msg(result, "%s", error.message);
    ck_assert_mem_eq(result->centroids.offsets, ((uint64_t[]){0, 1, 2}), 3 * sizeof(uint64_t));
    ck_assert_mem_eq(result->centroids.indices, ((uint32_t[]){1, 8}), 2 * sizeof(uint32_t));
    ck_assert_mem_eq(result->centroids.values, ((double[]){3, 50}), 2 * sizeof(double));
    lloyd_free_result(result);
}
END_TEST

START_TEST(the_labels_of_many_shards_come_in_order)
{
    const size_t rows = 2500000;
    double *values = malloc(rows * sizeof *values);
    int32_t *labels = malloc(rows * sizeof *labels);
    for (size_t r = 0; r < rows; r++)
        values[r] = (double)(r % 7);
    add("long", (struct lloyd_table){LLOYD_DOUBLE, rows, 1, .values = values});
    struct lloyd_fit fit = lloyd_default_fit(7);
    fit.init = LLOYD_FIRST;
    struct lloyd_result *result = run("long", fit);
    ck_assert_msg(result && lloyd_read_labels(client, result, labels, &error), "%s", error.message);
    size_t wrong = 0;
    for (size_t r = 0; r < rows; r++)
        wrong += labels[r] != values[r];
    ck_assert_uint_eq(wrong, 0);
    lloyd_free_result(result);
    free(labels);
    free(values);
}
END_TEST

START_TEST(a_dataset_keeps_its_rule_for_gaps)
{
    struct lloyd_result *result = run("gaps", lloyd_default_fit(1));
    int32_t labels[3];
    ck_assert_msg(result && lloyd_read_labels(client, result, labels, &error), "%s", error.message);
    ck_assert_mem_eq(labels, ((int32_t[]){0, -1, 0}), sizeof labels);
    lloyd_free_result(result);
}
END_TEST

START_TEST(too_few_distinct_rows_give_a_warning)
{
    add("equal", (struct lloyd_table){LLOYD_FLOAT, 2, 1, .values = (float[]){1, 1}});
    struct lloyd_result *result = run("equal", lloyd_default_fit(2));
    ck_assert_msg(result, "%s", error.message);
    ck_assert_uint_eq(result->centroids.rows, 1);
    ck_assert(result->warning_count && strstr(result->warnings[0], "distinct"));
    lloyd_free_result(result);
}
END_TEST

START_TEST(bad_tables_are_refused)
{
    const float values[] = {1, 2};
    const struct {
        struct lloyd_table rows;
        const char *words;
    } cases[] = {
        {{(enum lloyd_type)2, 1, 2, .values = values}, "type"},
        {{LLOYD_FLOAT, 0, 2, .values = values}, "needs rows"},
        {{LLOYD_FLOAT, 1, 2, values, .offsets = (uint64_t[]){0, 2}}, "both"},
        {{LLOYD_FLOAT, 1, 2, values, (uint64_t[]){2, 0}, (uint32_t[]){0, 1}, NULL}, "descend"},
        {{LLOYD_FLOAT, 1, 2, values, (uint64_t[]){0, 2}, (uint32_t[]){1, 0}, NULL}, "ascend"},
        {{LLOYD_FLOAT, 1, 2, values, (uint64_t[]){0, 2}, (uint32_t[]){1, 2}, NULL}, "below 2"},
    };
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        assert_refused(lloyd_add_dataset(client, "bad", &cases[c].rows, &error), LLOYD_BAD_INPUT,
                       cases[c].words);
}
END_TEST

START_TEST(a_failed_job_names_its_cause)
{
    add("nan", (struct lloyd_table){LLOYD_FLOAT, 2, 2, .values = (float[]){1, 2, NAN, 4}});
    assert_refused(run("nan", lloyd_default_fit(1)), LLOYD_BAD_INPUT, "row 1, column 0");
    assert_refused(run("nan", lloyd_default_fit(3)), LLOYD_BAD_INPUT, "2 rows");
    ck_assert(lloyd_remove_dataset(client, "nan", &error));
    assert_refused(run("nan", lloyd_default_fit(1)), LLOYD_BAD_INPUT, "nan");
}
END_TEST

START_TEST(an_interrupted_client_can_still_cancel)
{
    add("endless", (struct lloyd_table){LLOYD_FLOAT, 3, 1, .values = (float[]){1, 2, 4}});
    struct lloyd_fit fit = lloyd_default_fit(2);
    fit.init = LLOYD_RANDOM;
    fit.restarts = 10000;
    uint64_t job;
    ck_assert_msg(lloyd_submit(client, "endless", &fit, &job, &error), "%s", error.message);
    interrupted = true;
    assert_refused(lloyd_wait(client, job, &error), LLOYD_FAILED, "interrupted");
    ck_assert_msg(lloyd_cancel(client, job, &error), "%s", error.message);
    interrupted = false;
    assert_refused(lloyd_wait(client, job, &error), LLOYD_FAILED, "cancelled");
}
END_TEST

START_TEST(rows_are_clustered_within_the_process)
{
    const struct lloyd_table rows = {LLOYD_FLOAT, 4, 1, .values = (float[]){0, 50, 2, 54}};
    lloyd_close(client);
    client = lloyd_open(&(struct lloyd_options){.rows = &rows}, &error);
    ck_assert_msg(client, "%s", error.message);
    struct lloyd_fit fit = lloyd_default_fit(2);
    fit.init = LLOYD_FIRST;
    struct lloyd_result *result = run(LLOYD_ROWS, fit);
    int32_t labels[4];
    ck_assert_msg(result && lloyd_read_labels(client, result, labels, &error), "%s", error.message);
    ck_assert_mem_eq(labels, ((int32_t[]){0, 1, 0, 1}), sizeof labels);
    ck_assert_double_eq(result->cost, 10);
    lloyd_free_result(result);

    add("new", (struct lloyd_table){LLOYD_FLOAT, 1, 1, .values = (float[]){49}});
    fit = lloyd_default_fit(2);
    fit.start = &(struct lloyd_table){LLOYD_DOUBLE, 2, 1, .values = (double[]){1, 52}};
    fit.predict = true;
    result = run("new", fit);
    ck_assert_msg(result && lloyd_read_labels(client, result, labels, &error), "%s", error.message);
    ck_assert_int_eq(labels[0], 1);
    ck_assert_double_eq(result->cost, 9);
    lloyd_free_result(result);
    assert_refused(lloyd_open(&(struct lloyd_options){"ipc://both", .rows = &rows}, &error),
                   LLOYD_BAD_INPUT, "not both");
}
END_TEST

/* The test is built with AddressSanitizer, whose header GCC lacks. */
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */

START_TEST(jobs_whose_labels_are_not_read_keep_no_memory)
{
    enum {
        ROWS = 200000
    };
    static float values[ROWS];
    for (size_t r = 0; r < ROWS; r++)
        values[r] = (float)r;
    const struct lloyd_table rows = {LLOYD_FLOAT, ROWS, 1, .values = values};
    lloyd_close(client);
    client = lloyd_open(&(struct lloyd_options){.rows = &rows}, &error);
    struct lloyd_fit fit = lloyd_default_fit(2);
    fit.max_iterations = 1;
    size_t held[20];
    for (size_t job = 0; job < 20; job++) {
        lloyd_free_result(run(LLOYD_ROWS, fit));
        held[job] = __sanitizer_get_current_allocated_bytes();
    }
    ck_assert_uint_lt(held[19], 2 * held[0]);
}
END_TEST

START_TEST(a_master_must_be_named_and_answer)
{
    assert_refused(lloyd_open(&(struct lloyd_options){0}, &error), LLOYD_BAD_INPUT, "master");
    assert_refused(lloyd_open(&(struct lloyd_options){.master = "ipc://nobody"}, &error),
                   LLOYD_UNREACHABLE, "ipc://nobody");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_client, close_client);
    tcase_add_test(tests, weights_a_start_and_a_metric_count);
    tcase_add_test(tests, sparse_rows_give_sparse_centroids);
    tcase_add_test(tests, the_labels_of_many_shards_come_in_order);
    tcase_add_test(tests, a_dataset_keeps_its_rule_for_gaps);
    tcase_add_test(tests, too_few_distinct_rows_give_a_warning);
    tcase_add_test(tests, bad_tables_are_refused);
    tcase_add_test(tests, a_failed_job_names_its_cause);
    tcase_add_test(tests, an_interrupted_client_can_still_cancel);
    tcase_add_test(tests, rows_are_clustered_within_the_process);
    tcase_add_test(tests, jobs_whose_labels_are_not_read_keep_no_memory);
    tcase_add_test(tests, a_master_must_be_named_and_answer);
}
