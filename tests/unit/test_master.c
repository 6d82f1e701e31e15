/* The master's limits, its retention, and what it does when its store refuses a change. */
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "tests/sim/desk.h"
#include "tests/unit/suite.h"

#define REQUEST(name) LLOYD__CLIENT_REQUEST__KIND_##name
#define REPLY(name) LLOYD__CLIENT_REPLY__KIND_##name
#define RECORD(name) LLOYD__RECORD_KIND__RECORD_##name
#define STATE(name) LLOYD__JOB_INFO__STATE__##name
#define NEW(type) wire_new(&desk->arena, &lloyd__##type##__descriptor)

#define CLIENT 1
#define DATASET 1
#define ROWS 10
#define CHECKSUM 99
#define DAY (24L * 3600)

static struct desk *desk;

static void open_desk(void)
{
    desk = desk_new();
}

static void close_desk(void)
{
    desk_free(desk);
}

/* --- What is in the store beforehand --- */

static char *name_of(uint64_t id)
{
    return arena_adopt(&desk->arena, alloc_printf("n%zu", (size_t)id));
}

static Lloyd__Shape *shape_of(size_t rows, size_t columns)
{
    return wire_shape(&desk->arena, dense_shape(VALUE_F32, rows, columns));
}

/* The dataset's rows, in so many equal shards. */
static Lloyd__Shard **shards_of(uint64_t dataset, size_t rows, size_t count)
{
    Lloyd__Shard **shards = arena_alloc(&desk->arena, count, sizeof(Lloyd__Shard *));
    for (size_t s = 0; s < count; s++) {
        shards[s] = NEW(shard);
        shards[s]->dataset = dataset;
        shards[s]->rows = rows / count;
        shards[s]->offset = s * shards[s]->rows;
        shards[s]->checksum = CHECKSUM;
    }
    return shards;
}

static void put_dataset(uint64_t id, size_t rows, size_t columns, size_t shards)
{
    Lloyd__DatasetRecord record = LLOYD__DATASET_RECORD__INIT;
    record.name = name_of(id);
    record.shape = shape_of(rows, columns);
    record.replicas = 2;
    record.shards = shards_of(id, rows, shards);
    record.n_shards = shards;
    desk_put(desk, RECORD(DATASET), id, &record);
}

static Lloyd__Fit *fit_of(uint64_t dataset)
{
    Lloyd__Fit *fit = NEW(fit);
    fit->dataset = dataset;
    fit->k = 1;
    fit->init = LLOYD__FIT__INIT__FIRST;
    return fit;
}

/* Their tokens are their ids, and the lower ones finished earlier. */
static void put_jobs(uint64_t count, Lloyd__JobInfo__State state)
{
    put_dataset(DATASET, ROWS, 1, 1);
    Lloyd__JobRecord record = LLOYD__JOB_RECORD__INIT;
    record.info = NEW(job_info);
    record.info->state = state;
    record.info->fit = fit_of(DATASET);
    record.info->shape = shape_of(ROWS, 1);
    for (uint64_t id = 1; id <= count; id++) {
        record.token = record.info->job = id;
        record.info->finished = desk->date - (int64_t)(count - id);
        desk_put(desk, RECORD(JOB), id, &record);
    }
    Lloyd__ClusterRecord cluster = LLOYD__CLUSTER_RECORD__INIT;
    cluster.last_job = count;
    desk_put(desk, RECORD(CLUSTER), 0, &cluster);
}

static void put_workers(uint64_t count)
{
    for (uint64_t id = 1; id <= count; id++) {
        Lloyd__WorkerRecord record = LLOYD__WORKER_RECORD__INIT;
        record.name = name_of(id);
        desk_put(desk, RECORD(WORKER), id, &record);
    }
}

/* --- Speaking for clients and workers --- */

static const Lloyd__ClientReply *ask(Lloyd__ClientRequest__KindCase kind, const void *head)
{
    return desk_ask(desk, CLIENT, kind, head, NULL);
}

static const Lloyd__ClientReply *ask_of_job(Lloyd__ClientRequest__KindCase kind, uint64_t job)
{
    Lloyd__JobId head = LLOYD__JOB_ID__INIT;
    head.job = job;
    return ask(kind, &head);
}

static const Lloyd__ClientReply *ask_by_name(Lloyd__ClientRequest__KindCase kind, uint64_t id)
{
    Lloyd__Name head = LLOYD__NAME__INIT;
    head.name = name_of(id);
    return ask(kind, &head);
}

static const Lloyd__ClientReply *submit(Lloyd__Fit *fit, uint64_t token)
{
    Lloyd__Submit head = LLOYD__SUBMIT__INIT;
    head.fit = fit;
    head.token = token;
    return ask(REQUEST(SUBMIT), &head);
}

static const Lloyd__ClientReply *create(const char *name, size_t rows, size_t columns)
{
    Lloyd__CreateDataset head = LLOYD__CREATE_DATASET__INIT;
    head.name = (char *)name;
    head.shape = shape_of(rows, columns);
    head.replicas = 1;
    return ask(REQUEST(CREATE_DATASET), &head);
}

static const Lloyd__ClientReply *append(uint64_t dataset, uint64_t first, uint64_t rows,
                                        size_t bytes)
{
    Lloyd__AppendRows head = LLOYD__APPEND_ROWS__INIT;
    head.dataset = dataset;
    head.first_row = first;
    head.rows = rows;
    struct buffer *body = buffer_new(bytes);
    desk_ask(desk, CLIENT, REQUEST(APPEND_ROWS), &head, body);
    buffer_release(body);
    return desk->answer;
}

/* With so many shards of the dataset. */
static void join(uint64_t worker, size_t shards)
{
    Lloyd__Hello hello = LLOYD__HELLO__INIT;
    hello.worker = worker;
    hello.name = name_of(worker);
    hello.memory = MIB;
    hello.shards = shards_of(DATASET, ROWS, shards);
    hello.n_shards = shards;
    desk_report(desk, worker, LLOYD__WORKER_MESSAGE__KIND_HELLO, &hello);
}

static void assert_failure(const Lloyd__Failure *failure, const char *words)
{
    ck_assert_msg(strstr(failure->message, words), "no '%s' in: %s", words, failure->message);
}

static void assert_refused(const Lloyd__ClientReply *answer, const char *words)
{
    ck_assert_msg(answer && answer->kind_case == REPLY(FAILURE), "no refusal with '%s'", words);
    assert_failure(answer->failure, words);
}

static const Lloyd__ClientReply *granted(const Lloyd__ClientReply *answer)
{
    ck_assert_ptr_nonnull(answer);
    ck_assert_msg(answer->kind_case != REPLY(FAILURE), "%s", answer->failure->message);
    return answer;
}

static const Lloyd__JobInfo *show_job(uint64_t job)
{
    return granted(ask_of_job(REQUEST(SHOW_JOB), job))->job;
}

static const Lloyd__JobList *jobs(void)
{
    return granted(ask(REQUEST(LIST_JOBS), NULL))->jobs;
}

static const Lloyd__Status *status(void)
{
    return granted(ask(REQUEST(STATUS), NULL))->status;
}

/* --- Limits --- */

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
    assert_refused(submit(fit, 1), "needs 1280160 bytes");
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

/* --- Retention --- */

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

/* --- Imports --- */

static void report_counted(uint64_t dataset)
{
    Lloyd__Probed *probed = NEW(probed);
    probed->dataset = dataset;
    probed->files = &(Lloyd__Probed__File *){NEW(probed__file)};
    probed->n_files = 1;
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_PROBED, probed);
    Lloyd__Counted *counted = NEW(counted);
    counted->dataset = dataset;
    counted->rows = &(uint64_t){ROWS};
    counted->n_rows = 1;
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_COUNTED, counted);
}

/* The offsets and rows of two shards. Only the first pair is right. */
static const uint64_t imports[][2][2] = {
    {{0, 4}, {4, 6}}, {{0, 0}, {0, 10}}, {{0, 4}, {5, 5}}, {{0, 4}, {4, 7}}, {{0, 4}, {4, 5}}};

START_TEST(imported_shards_must_each_have_rows_and_cover_the_files)
{
    desk_start(desk);
    join(1, 0);
    Lloyd__AttachDataset *attach = NEW(attach_dataset);
    attach->name = "rows";
    attach->paths = (ProtobufCBinaryData[]){wire_text("/rows")};
    attach->n_paths = 1;
    ask(REQUEST(ATTACH_DATASET), attach);
    Lloyd__Imported *imported = NEW(imported);
    imported->dataset = desk->order->probe->dataset;
    report_counted(imported->dataset);
    imported->shape = shape_of(ROWS, 1);
    imported->schema = NEW(schema);
    imported->shards = shards_of(imported->dataset, ROWS, imported->n_shards = 2);
    for (size_t s = 0; s < 2; s++) {
        imported->shards[s]->offset = imports[_i][s][0];
        imported->shards[s]->rows = imports[_i][s][1];
    }
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_IMPORTED, imported);
    if (_i == 0)
        ck_assert_uint_eq(granted(desk->answer)->dataset->shards, 2);
    else
        assert_refused(desk->answer, "do not cover");
    ck_assert_uint_eq(status()->datasets, _i == 0);
}
END_TEST

/* --- What the store keeps --- */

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

/* --- A full disk --- */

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
    tcase_add_checked_fixture(tests, open_desk, close_desk);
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
    tcase_add_test(tests, only_the_newest_finished_jobs_are_kept);
    tcase_add_test(tests, a_finished_job_is_kept_for_a_week_and_an_unfinished_one_for_longer);
    tcase_add_test(tests, a_temporary_dataset_waits_for_its_submit);
    tcase_add_test(tests, a_temporary_dataset_waits_only_a_minute);
    tcase_add_loop_test(tests, imported_shards_must_each_have_rows_and_cover_the_files, 0,
                        COUNT_OF(imports));
    tcase_add_test(tests, a_record_is_read_however_much_memory_that_takes);
    tcase_add_test(tests, unknown_fields_in_a_view_are_not_stored);
    tcase_add_test(tests, damage_drops_the_checkpoint_of_a_job_that_has_not_resumed);
    tcase_add_test(tests, a_stop_or_cancel_is_recorded_once_there_is_room);
    tcase_add_test(tests, a_failure_is_recorded_once_there_is_room);
    tcase_add_test(tests, a_drain_is_recorded_once_there_is_room);
    tcase_add_test(tests, a_removal_that_failed_can_be_repeated);
}
