/* How long the master keeps finished jobs and datasets that have no name. */
#include "tests/unit/errands.h"
#include "tests/unit/suite.h"

#define DAY (24L * 3600)

START_TEST(only_the_newest_finished_jobs_are_kept)
{
    put_jobs(1003, STATE(DONE));
    desk_start(desk);
    desk_tick(desk, 59); /* in case their labels are being read */
    ck_assert_uint_eq(jobs()->n_jobs, 1003);
    desk_tick(desk, 1);
    desk_start(desk);
    ck_assert_uint_eq(jobs()->n_jobs, 1000);
    ck_assert_uint_eq(jobs()->jobs[0]->job, 4);
}
END_TEST

START_TEST(a_finished_job_is_kept_for_a_week_and_an_unfinished_one_for_longer)
{
    put_jobs(1, STATE(FAILED));
    desk_start(desk);
    granted(submit(fit_of(DATASET), 2));
    desk->date += 7 * DAY - 100;
    desk_tick(desk, 100);
    ck_assert_uint_eq(jobs()->n_jobs, 2);
    desk_tick(desk, 5);
    desk_start(desk);
    ck_assert_uint_eq(jobs()->n_jobs, 1);
    ck_assert_uint_eq(jobs()->jobs[0]->job, 2);
}
END_TEST

/* Its client has lost its connection since. */
static uint64_t upload_temporary_dataset(void)
{
    desk_start(desk);
    join(1, 0);
    const uint64_t dataset = granted(create("", ROWS, 1))->dataset_created->dataset;
    append(dataset, 0, ROWS, 1);
    Lloyd__ShardReply stored = LLOYD__SHARD_REPLY__INIT;
    stored.shard = *shards_of(dataset, ROWS, 1);
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_SHARD_STORED, &stored);
    ck_assert_int_eq(granted(desk->answer)->kind_case, REPLY(ROWS_STORED));
    desk_lose_client(desk, CLIENT);
    return dataset;
}

START_TEST(a_temporary_dataset_waits_for_its_submit)
{
    const uint64_t dataset = upload_temporary_dataset();
    desk_tick(desk, 30);
    const uint64_t job = granted(submit(fit_of(dataset), 1))->job->job;
    granted(ask_of_job(REQUEST(CANCEL_JOB), job));
    ck_assert_uint_eq(status()->shards, 1);
    desk_lose_client(desk, CLIENT);
    ck_assert_uint_eq(status()->shards, 0);
}
END_TEST

START_TEST(a_temporary_dataset_waits_only_a_minute)
{
    upload_temporary_dataset();
    desk_tick(desk, 59);
    ck_assert_uint_eq(status()->shards, 1);
    desk_tick(desk, 1);
    ck_assert_uint_eq(status()->shards, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    give_desks(tests);
    tcase_add_test(tests, only_the_newest_finished_jobs_are_kept);
    tcase_add_test(tests, a_finished_job_is_kept_for_a_week_and_an_unfinished_one_for_longer);
    tcase_add_test(tests, a_temporary_dataset_waits_for_its_submit);
    tcase_add_test(tests, a_temporary_dataset_waits_only_a_minute);
}
