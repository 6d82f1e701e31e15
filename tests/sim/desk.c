#include "tests/sim/desk.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define CLUSTER_ID 77
#define FIRST_DATE 1800000000
#define MEMORY (65536 * MIB)

/* --- The store --- */

static struct store *disk_of(const struct store *store)
{
    return ((const struct desk *)store)->disk;
}

static bool commit(struct store *store, const struct record *records, size_t count,
                   struct error *error)
{
    if (((struct desk *)store)->disk_full)
        return error_set(error, ERROR_FAILED, "the disk is full");
    return disk_of(store)->commit(disk_of(store), records, count, error);
}

static bool read_record(struct store *store, struct record *record, struct error *error)
{
    return disk_of(store)->read(disk_of(store), record, error);
}

static bool scan(struct store *store, Lloyd__RecordKind kind, record_fn *visit, void *context,
                 struct error *error)
{
    return disk_of(store)->scan(disk_of(store), kind, visit, context, error);
}

void desk_put(struct desk *desk, Lloyd__RecordKind kind, uint64_t id, const void *message)
{
    const struct record record = {kind, id, wire_pack(message)};
    desk->disk->commit(desk->disk, &record, 1, &(struct error){0});
    buffer_release(record.value);
}

/* --- Events --- */

static void overhear(struct desk *desk, const struct message *message)
{
    struct error error;
    if (message->peer.port == MASTER_PORT_CLIENTS) {
        const Lloyd__ClientReply *reply =
            wire_unpack(&desk->arena, &lloyd__client_reply__descriptor, message->head, &error);
        if (reply->kind_case != LLOYD__CLIENT_REPLY__KIND_HEARTBEAT &&
            reply->kind_case != LLOYD__CLIENT_REPLY__KIND_PROGRESS) {
            desk->answer = reply;
            desk->answered = message->peer.id;
        }
        return;
    }
    const Lloyd__MasterMessage *order =
        wire_unpack(&desk->arena, &lloyd__master_message__descriptor, message->head, &error);
    if (order->kind_case != LLOYD__MASTER_MESSAGE__KIND_ROLL_CALL) {
        desk->order = order;
        desk->orders++;
    }
}

/* The outbox is also the queue of tasks, since the events that end them add to it. */
static void deliver(struct desk *desk, struct event event)
{
    struct core *core = master_core(desk->master);
    struct outbox outbox = {0};
    event.date = desk->date;
    core->handle(core, &event, &outbox);
    for (size_t a = 0; a < outbox.count; a++) {
        const struct action action = outbox.actions[a];
        if (action.kind == ACTION_SEND)
            overhear(desk, &action.message);
        if (action.kind == ACTION_RUN && desk->holds_tasks) {
            outbox_run(&desk->held, action.task);
        } else if (action.kind == ACTION_RUN) {
            action.task->run(action.task);
            event = (struct event){EVENT_TASK_DONE, .date = desk->date, .task = action.task};
            core->handle(core, &event, &outbox);
        }
    }
    outbox_clear(&outbox);
}

static void send_draft(struct desk *desk, struct peer peer, struct draft *draft,
                       struct buffer *body)
{
    struct buffer *head = draft_finish(draft);
    deliver(desk, (struct event){EVENT_MESSAGE, .message = {peer, head, body}});
    buffer_release(head);
}

static void fill(ProtobufCMessage *member, const void *head)
{
    if (head)
        memcpy(member, head, member->descriptor->sizeof_message);
}

const Lloyd__ClientReply *desk_ask(struct desk *desk, uint64_t client,
                                   Lloyd__ClientRequest__KindCase kind, const void *head,
                                   struct buffer *body)
{
    struct draft draft;
    fill(draft_begin(&draft, &lloyd__client_request__descriptor, kind), head);
    desk->answer = NULL;
    send_draft(desk, (struct peer){MASTER_PORT_CLIENTS, client}, &draft, body);
    return desk->answer;
}

void desk_lose_client(struct desk *desk, uint64_t client)
{
    deliver(desk, (struct event){EVENT_PEER_GONE, .message.peer = {MASTER_PORT_CLIENTS, client}});
}

void desk_report(struct desk *desk, uint64_t worker, Lloyd__WorkerMessage__KindCase kind,
                 const void *head)
{
    struct draft draft;
    fill(draft_begin(&draft, &lloyd__worker_message__descriptor, kind), head);
    send_draft(desk, (struct peer){MASTER_PORT_WORKERS, worker}, &draft, NULL);
}

void desk_tick(struct desk *desk, unsigned count)
{
    for (; count; count--, desk->date++)
        deliver(desk, (struct event){.kind = EVENT_DEADLINE});
}

void desk_finish_tasks(struct desk *desk)
{
    struct outbox held = desk->held;
    desk->held = (struct outbox){0};
    for (size_t a = 0; a < held.count; a++) {
        struct task *task = held.actions[a].task;
        task->run(task);
        deliver(desk, (struct event){EVENT_TASK_DONE, .task = task});
    }
    outbox_clear(&held);
}

/* --- Opening and closing --- */

struct desk *desk_new(void)
{
    struct desk *desk = alloc_zeroed(1, sizeof *desk);
    desk->store = (struct store){commit, read_record, scan, .instant = true};
    desk->disk = store_in_memory();
    desk->date = FIRST_DATE;
    return desk;
}

void desk_start(struct desk *desk)
{
    const struct master_options options = {.store = &desk->store,
                                           .cluster = CLUSTER_ID,
                                           .memory = MEMORY,
                                           .patience = MASTER_DEFAULT_PATIENCE,
                                           .engine.kernel = &kernel_portable};
    outbox_clear(&desk->held);
    master_free(desk->master);
    desk->master = master_open(&options, &(struct error){0});
    assert(desk->master);
}

void desk_free(struct desk *desk)
{
    outbox_clear(&desk->held);
    master_free(desk->master);
    desk->disk->close(desk->disk);
    arena_free(&desk->arena);
    free(desk);
}
