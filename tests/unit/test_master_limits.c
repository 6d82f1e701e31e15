/* What the master refuses, or holds back, for being too much. */
#include <string.h>

#include "common/base/numbers.h"
#include "tests/unit/errands.h"
#include "tests/unit/suite.h"

START_TEST(a_full_queue_refuses_only_new_jobs)
{
    put_jobs(9999, STATE(QUEUED));
    desk_start(desk);
    granted(submit(fit_of(DATASET), 10000));
    assert_refused(submit(fit_of(DATASET), 10001), "the queue is full");
    ck_assert_uint_eq(granted(submit(fit_of(DATASET), 5))->job->job, 5);
    granted(ask_of_job(REQUEST(CANCEL_JOB), 5));
    granted(submit(fit_of(DATASET), 10001));
}
END_TEST

START_TEST(there_are_only_so_many_datasets)
{
    for (uint64_t id = 1; id < 20000; id++)
        put_dataset(id, ROWS, 1, 1);
    desk_start(desk);
    join(1, 0);
    granted(create("last", ROWS, 1));
    assert_refused(create("", ROWS, 1), "20000 datasets");
    granted(ask_by_name(REQUEST(REMOVE_DATASET), 5));
    granted(create("", ROWS, 1));
}
END_TEST

START_TEST(a_full_roll_refuses_only_new_workers)
{
    put_workers(4095);
    desk_start(desk);
    join(5000, 0);
    join(5, 0);
    ck_assert_ptr_null(desk->order);
    join(5001, 0);
    ck_assert_ptr_nonnull(desk->order);
    assert_failure(desk->order->refusal, "4096 workers");
    granted(ask_by_name(REQUEST(FORGET_WORKER), 6));
    join(5001, 0);
    ck_assert_uint_eq(desk->orders, 1);
    ck_assert_uint_eq(status()->n_workers, 4096);
}
END_TEST

START_TEST(a_dataset_has_a_largest_shape_and_name)
{
    char name[66] = {0};
    memset(name, 'x', 65);
    desk_start(desk);
    join(1, 0);
    assert_refused(create("", (1UL << 44) + 1, 1), "at most 17592186044416 rows");
    assert_refused(create("", 1, (1UL << 27) + 1), "134217728 columns");
    assert_refused(create(name, 1, 1), "up to 64");
    granted(create(name + 1, 1UL << 44, 1UL << 27));
}
END_TEST

START_TEST(a_fit_has_only_so_many_centres_and_candidates)
{
    put_dataset(DATASET, 1UL << 30, 1, 1);
    desk_start(desk);
    Lloyd__Fit *fit = fit_of(DATASET);
    fit->k = 1UL << 24;
    granted(submit(fit, 1));
    fit->k++;
    assert_refused(submit(fit, 2), "at most 16777216");

    fit->init = LLOYD__FIT__INIT__PARALLEL;
    fit->k = 1;
    fit->oversampling = 1UL << 21;
    fit->rounds = 7;
    granted(submit(fit, 3));
    fit->rounds = 9;
    assert_refused(submit(fit, 4), "too many");
    fit->rounds = 1;
    fit->oversampling++;
    assert_refused(submit(fit, 5), "too many");
}
END_TEST

START_TEST(a_job_needs_memory_only_for_the_columns_that_it_sees)
{
    put_dataset(DATASET, ROWS, 20000, 1);
    desk_start(desk);
    join(1, 0);
    Lloyd__Fit *fit = fit_of(DATASET);
    assert_refused(submit(fit, 1), "needs 2602588 bytes");
    fit->view = NEW(view);
    fit->view->columns = (uint32_t[]){7, 9};
    fit->view->n_columns = 2;
    granted(submit(fit, 2));
}
END_TEST

START_TEST(a_list_leaves_out_what_grows_with_the_columns)
{
    put_dataset(DATASET, ROWS, 1, 1);
    desk_start(desk);
    Lloyd__Fit *fit = fit_of(DATASET);
    fit->view = NEW(view);
    fit->view->standardize = true;
    fit->view->means = fit->view->factors = (double[]){2};
    fit->view->n_means = fit->view->n_factors = 1;
    granted(submit(fit, 1));
    const Lloyd__View *listed = jobs()->jobs[0]->fit->view;
    ck_assert(listed->standardize && listed->n_means + listed->n_factors == 0);
    ck_assert_uint_eq(show_job(1)->fit->view->n_means, 1);
}
END_TEST

START_TEST(an_upload_waits_only_so_long_for_a_worker)
{
    desk_start(desk);
    create("rows", ROWS, 1);
    desk_tick(desk, 10);
    ck_assert_ptr_null(desk->answer);
    desk_tick(desk, 1);
    assert_refused(desk->answer, "no workers");
}
END_TEST

START_TEST(an_upload_has_only_so_much_under_way)
{
    desk_start(desk);
    join(1, 0);
    uint64_t dataset = granted(create("rows", ROWS, 1))->dataset_created->dataset;
    ck_assert_ptr_null(append(dataset, 0, 2, 256 * MIB));
    assert_refused(append(dataset, 2, 2, 256 * MIB + 1), "up to 256 MiB");

    dataset = granted(create("rows", ROWS, 1))->dataset_created->dataset;
    for (uint64_t row = 0; row < 6; row++)
        ck_assert_ptr_null(append(dataset, row, 1, 1));
    assert_refused(append(dataset, 6, 1, 1), "too many ranges");
}
END_TEST

START_TEST(only_a_few_shards_are_copied_at_a_time)
{
    put_dataset(DATASET, ROWS, 1, ROWS);
    desk_start(desk);
    join(1, ROWS);
    join(2, 0);
    desk_tick(desk, 1);
    ck_assert_uint_eq(desk->orders, 4);
    ck_assert_int_eq(desk->order->kind_case, LLOYD__MASTER_MESSAGE__KIND_SEND_SHARD);
}
END_TEST

START_TEST(only_so_many_may_wait_for_a_jobs_labels)
{
    put_jobs(1, STATE(DONE));
    desk_start(desk);
    Lloyd__ReadLabels head = LLOYD__READ_LABELS__INIT;
    head.job = 1;
    for (uint64_t client = 1; client <= 64; client++)
        ck_assert_ptr_null(desk_ask(desk, client, REQUEST(READ_LABELS), &head, NULL));
    assert_refused(desk_ask(desk, 65, REQUEST(READ_LABELS), &head, NULL), "too many clients");
}
END_TEST

void add_tests(TCase *tests)
{
    give_desks(tests);
    tcase_add_test(tests, a_full_queue_refuses_only_new_jobs);
    tcase_add_test(tests, there_are_only_so_many_datasets);
    tcase_add_test(tests, a_full_roll_refuses_only_new_workers);
    tcase_add_test(tests, a_dataset_has_a_largest_shape_and_name);
    tcase_add_test(tests, a_fit_has_only_so_many_centres_and_candidates);
    tcase_add_test(tests, a_job_needs_memory_only_for_the_columns_that_it_sees);
    tcase_add_test(tests, a_list_leaves_out_what_grows_with_the_columns);
    tcase_add_test(tests, an_upload_waits_only_so_long_for_a_worker);
    tcase_add_test(tests, an_upload_has_only_so_much_under_way);
    tcase_add_test(tests, only_a_few_shards_are_copied_at_a_time);
    tcase_add_test(tests, only_so_many_may_wait_for_a_jobs_labels);
}
