#include "tests/sim/user.h"

#include <assert.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "common/base/alloc.h"

#define PATIENCE_SECONDS 8
#define TOKEN 5
#define REQUEST(name) LLOYD__CLIENT_REQUEST__KIND_##name

static char *dataset_name(struct arena *arena, unsigned upload)
{
    return arena_adopt(arena, alloc_printf("upload%u", upload));
}

static const struct table *fill_request(struct user *user, Lloyd__ClientRequest *request,
                                        struct table *slice, struct arena *arena)
{
    switch (user->stage) {
    case USER_CREATING:
        request->create_dataset->name = dataset_name(arena, ++user->uploads);
        request->create_dataset->shape = wire_shape(arena, table_shape(user->rows));
        request->create_dataset->replicas = 2 + user->world->plan.shards % 2;
        return NULL;
    case USER_APPENDING:
        *slice = table_slice(user->rows, user->rows_sent, user->shard_rows[user->shards_sent]);
        request->append_rows->dataset = user->request.dataset;
        request->append_rows->first_row = user->rows_sent;
        request->append_rows->rows = slice->rows;
        return slice;
    case USER_SUBMITTING:
        request->submit->fit = &user->request;
        request->submit->token = TOKEN;
        return user->start;
    case USER_WAITING:
        request->wait->job = user->job;
        request->wait->every_step = true;
        return NULL;
    case USER_READING:
        request->read_labels->job = user->job;
        request->read_labels->first_row = user->outcome.labels.rows;
        return NULL;
    case USER_REMOVING:
        request->remove_dataset->name = dataset_name(arena, user->removed + 1);
        return NULL;
    default:
        return NULL;
    }
}

static void ask(struct user *user, double now, struct outbox *outbox)
{
    static const Lloyd__ClientRequest__KindCase kinds[] = {
        REQUEST(CREATE_DATASET), REQUEST(APPEND_ROWS), REQUEST(SUBMIT),        REQUEST(WAIT),
        REQUEST(READ_LABELS),    REQUEST(LIST_JOBS),   REQUEST(REMOVE_DATASET)};
    outbox->deadline = user->stage == USER_DONE ? INFINITY : now + PATIENCE_SECONDS;
    user->world->calm = user->stage <= USER_APPENDING;
    if (user->stage == USER_DONE)
        return;
    struct draft draft;
    struct table slice;
    draft_begin(&draft, &lloyd__client_request__descriptor, kinds[user->stage]);
    ((Lloyd__ClientRequest *)draft.message)->id = ++user->asked;
    const struct table *table = fill_request(user, draft.message, &slice, &draft.arena);
    struct buffer *body = table ? wire_pack(wire_table(&draft.arena, table)) : NULL;
    outbox_send(outbox, (struct peer){0}, draft_finish(&draft), body);
    buffer_release(body);
}

static void start_upload_over(struct user *user)
{
    world_redial(user->world, USER);
    user->stage = USER_CREATING;
    user->shards_sent = user->rows_sent = 0;
}

static void append_first_table(struct table *table, const struct buffer *body, struct arena *arena)
{
    struct error error;
    Lloyd__Table *wire =
        wire_item(wire_unpack(arena, &lloyd__data_collection__descriptor, body, &error), 0);
    const struct shape any =
        bare_shape((enum value_type)wire->shape->type, ANY_SIZE, ANY_SIZE, wire->shape->sparse);
    struct table rows;
    const bool valid = wire_read_table(wire, any, &rows, &error);
    assert(valid);
    table_append(table, &rows);
}

static uint64_t hash_details(const Lloyd__FitDone *done, const struct buffer *body)
{
    Lloyd__FitDone timeless = *done;
    timeless.job = 0;
    timeless.init_seconds = timeless.lloyd_seconds = 0;
    struct buffer *head = wire_pack(&timeless);
    const uint64_t hash =
        XXH3_64bits_withSeed(body->bytes, body->size, XXH3_64bits(head->bytes, head->size));
    buffer_release(head);
    return hash;
}

static void take_failure(struct user *user, const Lloyd__Failure *failure)
{
    if (user->stage <= USER_APPENDING) {
        start_upload_over(user);
    } else if (user->stage != USER_REMOVING) {
        wire_read_failure(failure, &user->outcome.error);
        user->stage = USER_DONE;
    } else if (failure->kind == LLOYD__FAILURE__KIND__BAD_INPUT &&
               ++user->removed == user->uploads) {
        user->stage = USER_DONE; /* each is removed until there is no such dataset */
    }
}

static void take_answer(struct user *user, const Lloyd__ClientReply *reply,
                        const struct buffer *body, struct arena *arena)
{
    struct outcome *outcome = &user->outcome;
    bool stage_over = true;
    switch (user->stage) {
    case USER_CREATING:
        user->request.dataset = reply->dataset_created->dataset;
        break;
    case USER_APPENDING:
        user->rows_sent += user->shard_rows[user->shards_sent++];
        stage_over = user->rows_sent == user->rows->rows;
        break;
    case USER_SUBMITTING:
        user->job = reply->job->job;
        break;
    case USER_WAITING:
        outcome->cost = reply->fit_done->cost;
        outcome->iterations = reply->fit_done->iterations;
        outcome->converged = reply->fit_done->converged;
        outcome->details = hash_details(reply->fit_done, body);
        append_first_table(&outcome->centres, body, arena);
        break;
    case USER_READING:
        append_first_table(&outcome->labels, body, arena);
        stage_over = outcome->labels.rows == user->rows->rows;
        break;
    case USER_LISTING:
        if (reply->jobs->n_jobs != 1)
            error_set(&outcome->error, ERROR_FAILED, "one submit made %zu jobs",
                      reply->jobs->n_jobs);
        user->stage += user->uploads == 0;
        break;
    default:
        stage_over = false;
    }
    user->stage += stage_over;
}

static void take_progress(struct mishaps *mishaps, const Lloyd__Progress *progress)
{
    mishaps->coresets += strcmp(progress->step, "coreset") == 0;
    mishaps->breaths_on_workers += strcmp(progress->step, "refine") == 0 && progress->done > 1;
}

static void handle(struct core *core, const struct event *event, struct outbox *outbox)
{
    struct user *user = (struct user *)core;
    if (event->kind == EVENT_DEADLINE) {
        if (user->stage <= USER_APPENDING)
            start_upload_over(user);
        ask(user, event->now, outbox);
    }
    if (event->kind != EVENT_MESSAGE)
        return;
    struct arena arena = {0};
    const Lloyd__ClientReply *reply = wire_unpack(&arena, &lloyd__client_reply__descriptor,
                                                  event->message.head, &(struct error){0});
    if (reply->kind_case == LLOYD__CLIENT_REPLY__KIND_PROGRESS) {
        take_progress(&user->world->mishaps, reply->progress);
    } else if (reply->id == user->asked && user->stage != USER_DONE) {
        if (reply->kind_case == LLOYD__CLIENT_REPLY__KIND_FAILURE)
            take_failure(user, reply->failure);
        else
            take_answer(user, reply, event->message.body, &arena);
        ask(user, event->now, outbox);
    }
    arena_free(&arena);
}

struct user user_new(struct world *world)
{
    return (struct user){.core.handle = handle, .world = world};
}
