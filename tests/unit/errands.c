#include "tests/unit/errands.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

struct desk *desk;

static void open_desk(void)
{
    desk = desk_new();
}

static void close_desk(void)
{
    desk_free(desk);
}

void give_desks(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_desk, close_desk);
}

static char *name_of(uint64_t id)
{
    return arena_adopt(&desk->arena, alloc_printf("n%zu", (size_t)id));
}

Lloyd__Shape *shape_of(size_t rows, size_t columns)
{
    return wire_shape(&desk->arena, dense_shape(VALUE_F32, rows, columns));
}

Lloyd__Shard **shards_of(uint64_t dataset, size_t rows, size_t count)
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

void put_dataset(uint64_t id, size_t rows, size_t columns, size_t shards)
{
    Lloyd__DatasetRecord record = LLOYD__DATASET_RECORD__INIT;
    record.name = name_of(id);
    record.shape = shape_of(rows, columns);
    record.replicas = 2;
    record.shards = shards_of(id, rows, shards);
    record.n_shards = shards;
    desk_put(desk, RECORD(DATASET), id, &record);
}

Lloyd__Fit *fit_of(uint64_t dataset)
{
    Lloyd__Fit *fit = NEW(fit);
    fit->dataset = dataset;
    fit->k = 1;
    fit->init = LLOYD__FIT__INIT__FIRST;
    return fit;
}

void put_jobs(uint64_t count, Lloyd__JobInfo__State state)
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

void put_workers(uint64_t count)
{
    for (uint64_t id = 1; id <= count; id++) {
        Lloyd__WorkerRecord record = LLOYD__WORKER_RECORD__INIT;
        record.name = name_of(id);
        desk_put(desk, RECORD(WORKER), id, &record);
    }
}

const Lloyd__ClientReply *ask(Lloyd__ClientRequest__KindCase kind, const void *head)
{
    return desk_ask(desk, CLIENT, kind, head, NULL);
}

const Lloyd__ClientReply *ask_of_job(Lloyd__ClientRequest__KindCase kind, uint64_t job)
{
    Lloyd__JobId head = LLOYD__JOB_ID__INIT;
    head.job = job;
    return ask(kind, &head);
}

const Lloyd__ClientReply *ask_by_name(Lloyd__ClientRequest__KindCase kind, uint64_t id)
{
    Lloyd__Name head = LLOYD__NAME__INIT;
    head.name = name_of(id);
    return ask(kind, &head);
}

const Lloyd__ClientReply *submit(Lloyd__Fit *fit, uint64_t token)
{
    Lloyd__Submit head = LLOYD__SUBMIT__INIT;
    head.fit = fit;
    head.token = token;
    return ask(REQUEST(SUBMIT), &head);
}

const Lloyd__ClientReply *create(const char *name, size_t rows, size_t columns)
{
    Lloyd__CreateDataset head = LLOYD__CREATE_DATASET__INIT;
    head.name = (char *)name;
    head.shape = shape_of(rows, columns);
    head.replicas = 1;
    return ask(REQUEST(CREATE_DATASET), &head);
}

const Lloyd__ClientReply *append(uint64_t dataset, uint64_t first, uint64_t rows, size_t bytes)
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

void join(uint64_t worker, size_t shards)
{
    Lloyd__Hello hello = LLOYD__HELLO__INIT;
    hello.worker = worker;
    hello.name = name_of(worker);
    hello.memory = MIB;
    hello.shards = shards_of(DATASET, ROWS, shards);
    hello.n_shards = shards;
    desk_report(desk, worker, LLOYD__WORKER_MESSAGE__KIND_HELLO, &hello);
}

void assert_failure(const Lloyd__Failure *failure, const char *words)
{
    ck_assert_msg(strstr(failure->message, words), "no '%s' in: %s", words, failure->message);
}

void assert_refused(const Lloyd__ClientReply *answer, const char *words)
{
    ck_assert_msg(answer && answer->kind_case == REPLY(FAILURE), "no refusal with '%s'", words);
    assert_failure(answer->failure, words);
}

const Lloyd__ClientReply *granted(const Lloyd__ClientReply *answer)
{
    ck_assert_ptr_nonnull(answer);
    ck_assert_msg(answer->kind_case != REPLY(FAILURE), "%s", answer->failure->message);
    return answer;
}

const Lloyd__JobInfo *show_job(uint64_t job)
{
    return granted(ask_of_job(REQUEST(SHOW_JOB), job))->job;
}

const Lloyd__JobList *jobs(void)
{
    return granted(ask(REQUEST(LIST_JOBS), NULL))->jobs;
}

const Lloyd__Status *status(void)
{
    return granted(ask(REQUEST(STATUS), NULL))->status;
}
