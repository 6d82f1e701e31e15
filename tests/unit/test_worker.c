/* A worker whose disk lets it down, or whose master asks too much. */
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/wire/wire.h"
#include "tests/unit/scratch.h"
#include "tests/unit/suite.h"
#include "worker/session.h"
#include "worker/worker.h"

#define CLUSTER 77
#define SHARD_FILE "1-0.shard"
#define ROWS 20000
#define THREADS 4

static struct vault *vault;
static struct shard_label label;

/* Each row has the one value 1. */
static void store_sparse_shard(void)
{
    vault = vault_on_disk(".", &(struct error){0});
    struct table rows = table_new_sparse(VALUE_F64, ROWS, 3, ROWS);
    for (size_t r = 0; r < ROWS; r++) {
        ((double *)rows.values)[r] = 1;
        rows.indices[r] = r % 3;
        rows.offsets[r + 1] = r + 1;
    }
    label = shard_label(1, 0, &rows);
    ck_assert(vault->set_identity(vault, (struct identity){1, CLUSTER}, &(struct error){0}));
    ck_assert(vault->store(vault, &label, &rows, &(struct error){0}));
    table_free(&rows);
}

static void close_vault(void)
{
    vault->close(vault);
}

/* --- A file that is cut short --- */

struct reading {
    const struct table *rows;
    atomic_bool helped;
    size_t values;
    double total;
};

/* On one of the pool's own threads, whose signals are masked. */
static void read_on_helper(void *context, size_t item, unsigned thread)
{
    (void)item;
    struct reading *reading = context;
    while (thread == 0 && !reading->helped)
        usleep(1000);
    if (thread == 0 || atomic_exchange(&reading->helped, true))
        return;
    for (size_t r = 0; r < ROWS; r++) {
        const struct row row = table_row(reading->rows, r);
        reading->values += row.count;
        reading->total += *(const double *)row.values;
    }
}

START_TEST(a_shard_that_is_cut_short_keeps_its_shape_and_is_found_out)
{
    struct open_shard shard;
    ck_assert_int_eq(vault->open(vault, &label, &shard, &(struct error){0}), SHARD_OPENED);
    ck_assert(vault->is_whole(vault, &label, &shard, true));
    ck_assert_int_eq(truncate(SHARD_FILE, 128 + 1000 * sizeof(double)), 0);

    struct pool *pool = pool_new(THREADS);
    struct reading reading = {.rows = &shard.rows};
    pool_for(pool, THREADS, read_on_helper, &reading);
    ck_assert_uint_eq(reading.values, ROWS);
    ck_assert_double_eq(reading.total, 1000);
    ck_assert(!vault->is_whole(vault, &label, &shard, false));
    pool_free(pool);
    buffer_release(shard.memory);
}
END_TEST

/* --- Requests that ask for too much --- */

START_TEST(a_number_in_a_request_cannot_exhaust_the_memory)
{
    struct arena arena = {0};
    Lloyd__StepInput *input = wire_new(&arena, &lloyd__step_input__descriptor);
    Lloyd__Step1Local *step = wire_choose(&arena, input, LLOYD__STEP_INPUT__STEP_STEP1_LOCAL);
    step->parameter = wire_new(&arena, &lloyd__init_parameter__descriptor);
    step->parameter->n_rows_total = 1UL << 43;
    step->parameter->n_clusters = _i == 1 ? 1UL << 24 : 1;
    Lloyd__Sight *sight = input->sight = wire_new(&arena, &lloyd__sight__descriptor);
    sight->view = wire_new(&arena, &lloyd__view__descriptor);
    sight->view->width = _i == 2 ? TABLE_MAX_COLUMNS : 0;
    Lloyd__Sight__Training *training = sight->training =
        wire_new(&arena, &lloyd__sight__training__descriptor);
    training->shards = (uint64_t[]){0, ROWS};
    training->rows = (uint64_t[]){ROWS, _i == 3 ? 1UL << 43 : 1};
    training->n_shards = training->n_rows = 2;
    training->sample = ROWS;

    static atomic_bool never;
    const struct engine engine = {.kernel = &kernel_portable, .stop = &never};
    struct session *session = session_new(&engine, vault, alloc_copy(&label, 1, sizeof label), 1,
                                          _i == 4 ? TABLE_MAX_COLUMNS : 3, MIB);
    struct buffer *packed = wire_pack(input);
    const struct step_result result = session_run(session, packed);
    if (_i == 0)
        ck_assert_int_eq(result.outcome, LLOYD__STEP_REPLY__OUTCOME__DONE);
    else
        ASSERT_CONTAINS(result.error.message, "bytes of memory");
    buffer_release(result.output);
    buffer_release(packed);
    session_free(session);
    arena_free(&arena);
}
END_TEST

/* --- Telling the master --- */

struct heard {
    size_t hellos, shards_offered, shards_lost;
};

static void overhear(const struct message *message, struct heard *heard)
{
    struct arena arena = {0};
    const Lloyd__WorkerMessage *head =
        wire_unpack(&arena, &lloyd__worker_message__descriptor, message->head, &(struct error){0});
    if (head->kind_case == LLOYD__WORKER_MESSAGE__KIND_HELLO) {
        heard->hellos++;
        heard->shards_offered += head->hello->n_shards;
    }
    heard->shards_lost += head->kind_case == LLOYD__WORKER_MESSAGE__KIND_SHARD_LOST &&
                          head->shard_lost->checksum == label.checksum;
    arena_free(&arena);
}

/* Tasks finish at once. */
static struct heard deliver(struct core *core, struct event event)
{
    struct heard heard = {0};
    struct outbox outbox = {0};
    core->handle(core, &event, &outbox);
    for (size_t a = 0; a < outbox.count; a++) {
        const struct action action = outbox.actions[a];
        if (action.kind == ACTION_SEND)
            overhear(&action.message, &heard);
        if (action.kind == ACTION_RUN) {
            action.task->run(action.task);
            core->handle(core, &(struct event){EVENT_TASK_DONE, .task = action.task}, &outbox);
        }
    }
    outbox_clear(&outbox);
    message_release(&event.message);
    return heard;
}

static void call_roll(struct core *core)
{
    struct draft draft;
    Lloyd__RollCall *roll = draft_begin(&draft, &lloyd__master_message__descriptor,
                                        LLOYD__MASTER_MESSAGE__KIND_ROLL_CALL);
    roll->cluster = CLUSTER;
    deliver(core, (struct event){EVENT_MESSAGE, .message.head = draft_finish(&draft)});
}

START_TEST(a_lost_shard_is_reported_again_on_rejoining)
{
    const struct event tick = {.kind = EVENT_DEADLINE};
    const struct worker_options options = {
        "ash", 1, MIB, {.kernel = &kernel_portable}, .vault = vault};
    struct worker *worker = worker_open(&options, &(struct error){0});
    struct core *core = worker_core(worker);
    struct heard heard = deliver(core, tick);
    ck_assert(heard.shards_offered == 1 && heard.shards_lost == 0);
    call_roll(core);
    ck_assert_int_eq(unlink(SHARD_FILE), 0);
    ck_assert_uint_eq(deliver(core, tick).shards_lost, 1);

    deliver(core, (struct event){.kind = EVENT_PEER_GONE});
    heard = deliver(core, tick);
    ck_assert(heard.hellos == 1 && heard.shards_offered == 0 && heard.shards_lost == 1);
    worker_free(worker);
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_checked_fixture(tests, store_sparse_shard, close_vault);
    tcase_add_test(tests, a_shard_that_is_cut_short_keeps_its_shape_and_is_found_out);
    tcase_add_loop_test(tests, a_number_in_a_request_cannot_exhaust_the_memory, 0, 5);
    tcase_add_test(tests, a_lost_shard_is_reported_again_on_rejoining);
}
