/* What the master's store keeps, and what happens when it refuses a change. */
#include "tests/unit/errands.h"
#include "tests/unit/suite.h"

/* A request could bring such a schema by being padded, and the padding is not stored. */
START_TEST(a_record_is_read_however_much_memory_that_takes)
{
    enum {
        SOURCES = 1000
    };
    Lloyd__DatasetRecord record = LLOYD__DATASET_RECORD__INIT;
    record.name = "rows";
    record.shape = shape_of(ROWS, 1);
    record.schema = NEW(schema);
    record.schema->sources = arena_alloc(&desk->arena, SOURCES, sizeof(Lloyd__Schema__Source *));
    while (record.schema->n_sources < SOURCES)
        record.schema->sources[record.schema->n_sources++] = NEW(schema__source);
    desk_put(desk, RECORD(DATASET), DATASET, &record);
    desk_start(desk);
    ck_assert_uint_eq(status()->datasets, 1);
}
END_TEST

START_TEST(unknown_fields_in_a_view_are_not_stored)
{
    enum {
        FIELDS = 4081,
        PADDING = 2000
    };
    put_dataset(DATASET, ROWS, 1, 1);
    desk_start(desk);
    Lloyd__Fit *fit = fit_of(DATASET);
    fit->view = NEW(view);
    fit->view->base.n_unknown_fields = FIELDS;
    fit->view->base.unknown_fields =
        arena_alloc(&desk->arena, FIELDS, sizeof(ProtobufCMessageUnknownField));
    uint8_t *zeros = arena_alloc(&desk->arena, PADDING + 2, 1);
    for (size_t i = 0; i < FIELDS; i++)
        fit->view->base.unknown_fields[i] =
            (ProtobufCMessageUnknownField){15, PROTOBUF_C_WIRE_TYPE_VARINT, 1, zeros + 2};
    zeros[0] = 0x80 | PADDING % 128;
    zeros[1] = PADDING / 128;
    fit->base.n_unknown_fields = 1;
    fit->base.unknown_fields = &(ProtobufCMessageUnknownField){
        99, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, PADDING + 2, zeros};
    granted(submit(fit, 1));
    desk_start(desk);
    ck_assert_uint_eq(show_job(1)->fit->view->base.n_unknown_fields, 0);
}
END_TEST

static bool has_checkpoint(uint64_t job)
{
    struct record record = {RECORD(CHECKPOINT), .id = job};
    ck_assert(desk->disk->read(desk->disk, &record, &(struct error){0}));
    const bool has = record.value != NULL;
    buffer_release(record.value);
    return has;
}

START_TEST(damage_drops_the_checkpoint_of_a_job_that_has_not_resumed)
{
    put_jobs(1, STATE(RUNNING));
    Lloyd__Checkpoint checkpoint = LLOYD__CHECKPOINT__INIT;
    checkpoint.iterations = 3;
    desk_put(desk, RECORD(CHECKPOINT), 1, &checkpoint);
    desk_start(desk);
    join(1, 0);
    ck_assert(has_checkpoint(1));
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_SHARD_LOST, *shards_of(DATASET, ROWS, 1));
    ck_assert(!has_checkpoint(1));
}
END_TEST

/* --- While a submit is being written --- */

static void begin_a_submit(void)
{
    put_dataset(DATASET, ROWS, 1, 1);
    desk_start(desk);
    join(1, 1);
    desk->holds_tasks = true;
    ck_assert_ptr_null(submit(fit_of(DATASET), 1));
}

static void end_the_submit(bool refused)
{
    desk->disk_full = refused;
    desk_finish_tasks(desk);
    desk->disk_full = desk->holds_tasks = false;
    desk_finish_tasks(desk);
}

START_TEST(a_job_is_not_shown_before_it_is_stored)
{
    begin_a_submit();
    ck_assert_ptr_null(_i ? ask_of_job(REQUEST(SHOW_JOB), 1) : ask(REQUEST(LIST_JOBS), NULL));
    end_the_submit(false);
    ck_assert_uint_eq((_i ? desk->answer->job : desk->answer->jobs->jobs[0])->job, 1);
}
END_TEST

START_TEST(an_early_cancel_is_stored_before_it_is_answered)
{
    begin_a_submit();
    ck_assert_ptr_null(ask_of_job(REQUEST(CANCEL_JOB), 1));
    end_the_submit(false);
    ck_assert_int_eq(desk->answer->job->state, STATE(CANCELLED));
    desk_start(desk);
    ck_assert_int_eq(show_job(1)->state, STATE(CANCELLED));
}
END_TEST

START_TEST(an_early_stop_or_cancel_does_not_store_a_refused_job)
{
    begin_a_submit();
    ck_assert_ptr_null(ask_of_job(_i ? REQUEST(STOP_JOB) : REQUEST(CANCEL_JOB), 1));
    end_the_submit(true);
    assert_refused(desk->answer, "no job");
    desk_start(desk);
    ck_assert_uint_eq(jobs()->n_jobs, 0);
}
END_TEST

START_TEST(whoever_waits_for_a_refused_job_is_told)
{
    begin_a_submit();
    Lloyd__Wait wait = LLOYD__WAIT__INIT;
    wait.job = 1;
    ck_assert_ptr_null(desk_ask(desk, CLIENT + 1, REQUEST(WAIT), &wait, NULL));
    end_the_submit(true);
    assert_refused(desk->answer, "full");
    ck_assert_uint_eq(desk->answered, CLIENT + 1);
}
END_TEST

/* --- A full disk --- */

START_TEST(a_job_that_began_ahead_of_a_refused_submit_leaves_nothing)
{
    put_dataset(DATASET, ROWS, 1, 1);
    desk_start(desk);
    join(1, 1);
    desk->disk_full = true;
    assert_refused(submit(fit_of(DATASET), 1), "full");
    ck_assert_uint_eq(jobs()->n_jobs + status()->workers[0]->memory_reserved, 0);
    desk->disk_full = false;
    desk_tick(desk, 2);
    desk_start(desk);
    ck_assert_uint_eq(jobs()->n_jobs, 0);
}
END_TEST

START_TEST(a_stop_or_cancel_is_recorded_once_there_is_room)
{
    put_jobs(2, STATE(QUEUED));
    desk_start(desk);
    desk->disk_full = true;
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_refused(ask_of_job(REQUEST(STOP_JOB), 1), "full");
        assert_refused(ask_of_job(REQUEST(CANCEL_JOB), 2), "full");
        desk_tick(desk, 3);
    }
    desk->disk_full = false;
    desk_tick(desk, 1);
    desk_start(desk);
    ck_assert(show_job(1)->stopped);
    ck_assert_int_eq(show_job(2)->state, STATE(CANCELLED));
}
END_TEST

START_TEST(a_failure_is_recorded_once_there_is_room)
{
    put_jobs(1, STATE(QUEUED));
    desk_start(desk);
    desk->disk_full = true;
    desk_tick(desk, MASTER_DEFAULT_PATIENCE + 5);
    desk->disk_full = false;
    desk_tick(desk, 1);
    desk_start(desk);
    ck_assert_int_eq(show_job(1)->state, STATE(FAILED));
}
END_TEST

START_TEST(a_drain_is_recorded_once_there_is_room)
{
    put_workers(1);
    desk_start(desk);
    desk->disk_full = true;
    assert_refused(ask_by_name(REQUEST(DRAIN_WORKER), 1), "full");
    desk->disk_full = false;
    desk_tick(desk, 1);
    desk_start(desk);
    join(1, 0);
    ck_assert_int_eq(status()->workers[0]->state, LLOYD__WORKER_INFO__STATE__DRAINED);
}
END_TEST

START_TEST(a_removal_that_failed_can_be_repeated)
{
    put_jobs(1, STATE(DONE));
    put_workers(1);
    desk_start(desk);
    desk->disk_full = true;
    assert_refused(ask_of_job(REQUEST(REMOVE_JOB), 1), "full");
    assert_refused(ask_by_name(REQUEST(REMOVE_DATASET), DATASET), "full");
    assert_refused(ask_by_name(REQUEST(FORGET_WORKER), 1), "full");
    desk->disk_full = false;
    granted(ask_of_job(REQUEST(REMOVE_JOB), 1));
    granted(ask_by_name(REQUEST(REMOVE_DATASET), DATASET));
    granted(ask_by_name(REQUEST(FORGET_WORKER), 1));
    desk_start(desk);
    ck_assert_uint_eq(jobs()->n_jobs + status()->datasets + status()->n_workers, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    give_desks(tests);
    tcase_add_test(tests, a_record_is_read_however_much_memory_that_takes);
    tcase_add_test(tests, unknown_fields_in_a_view_are_not_stored);
    tcase_add_test(tests, damage_drops_the_checkpoint_of_a_job_that_has_not_resumed);
    tcase_add_loop_test(tests, a_job_is_not_shown_before_it_is_stored, 0, 2);
    tcase_add_test(tests, an_early_cancel_is_stored_before_it_is_answered);
    tcase_add_loop_test(tests, an_early_stop_or_cancel_does_not_store_a_refused_job, 0, 2);
    tcase_add_test(tests, whoever_waits_for_a_refused_job_is_told);
    tcase_add_test(tests, a_job_that_began_ahead_of_a_refused_submit_leaves_nothing);
    tcase_add_test(tests, a_stop_or_cancel_is_recorded_once_there_is_room);
    tcase_add_test(tests, a_failure_is_recorded_once_there_is_room);
    tcase_add_test(tests, a_drain_is_recorded_once_there_is_room);
    tcase_add_test(tests, a_removal_that_failed_can_be_repeated);
}
