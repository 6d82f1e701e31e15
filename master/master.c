/* The master's events, and where each goes. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/state.h"

static bool serve(struct master *master, struct contact *client,
                  const Lloyd__ClientRequest *request, struct buffer *body, struct error *error)
{
    struct draft draft;
    switch (request->kind_case) {
    case LLOYD__CLIENT_REQUEST__KIND_GREET:
        draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_GREETING);
        send_draft(master, client, &draft, NULL);
        return true;
    case LLOYD__CLIENT_REQUEST__KIND_GOODBYE:
        contact_remove(master, client, "it left");
        return true;
    case LLOYD__CLIENT_REQUEST__KIND_CREATE_DATASET:
        return dataset_create(master, client, request->create_dataset, error);
    case LLOYD__CLIENT_REQUEST__KIND_APPEND_ROWS:
        return dataset_append(master, client, request->append_rows, body, error);
    case LLOYD__CLIENT_REQUEST__KIND_FIT:
        return job_submit(master, client, request->fit, body, error);
    case LLOYD__CLIENT_REQUEST__KIND_READ_LABELS:
        return job_read_labels(master, client, request->read_labels, error);
    default:
        return error_set(error, ERROR_INPUT, "the master does not know that request");
    }
}

static void on_client_message(struct master *master, const struct message *message,
                              struct arena *arena)
{
    struct contact *client = contact_find(master, message->peer);
    if (!client)
        client = contact_add(master, message->peer, "");
    struct error error;
    const Lloyd__ClientRequest *request =
        wire_unpack(arena, &lloyd__client_request__descriptor, message->head, &error);
    if (!request || !serve(master, client, request, message->body, &error))
        send_failure(master, client, &error, NULL);
}

static void on_worker_message(struct master *master, const struct message *message,
                              struct arena *arena)
{
    const Lloyd__WorkerMessage *head =
        wire_unpack(arena, &lloyd__worker_message__descriptor, message->head, &(struct error){0});
    struct contact *worker = contact_find(master, message->peer);
    if (!worker && head && head->kind_case == LLOYD__WORKER_MESSAGE__KIND_HELLO)
        worker = contact_add(master, message->peer, head->hello->name);
    if (!worker) {
        struct draft draft;
        draft_for_worker(&draft, LLOYD__MASTER_MESSAGE__KIND_STRANGER);
        outbox_send(master->outbox, message->peer, draft_finish(&draft), NULL);
        return;
    }
    worker->silent_ticks = 0;
    switch (head ? head->kind_case : LLOYD__WORKER_MESSAGE__KIND__NOT_SET) {
    case LLOYD__WORKER_MESSAGE__KIND_HELLO:
        send_roll_call(master, worker);
        datasets_on_hello(master, worker, head->hello);
        break;
    case LLOYD__WORKER_MESSAGE__KIND_HEARTBEAT:
        break;
    case LLOYD__WORKER_MESSAGE__KIND_GOODBYE:
        contact_remove(master, worker, "it was stopped");
        break;
    case LLOYD__WORKER_MESSAGE__KIND_SHARD_STORED:
        dataset_on_stored(master, worker, head->shard_stored);
        break;
    case LLOYD__WORKER_MESSAGE__KIND_STEP_REPLY:
        job_on_reply(master, worker, head->step_reply, message->body);
        break;
    default:
        contact_remove(master, worker, "it sent a malformed message");
    }
}

static void shut_down(struct master *master)
{
    struct error why;
    error_set(&why, ERROR_UNREACHABLE, "the master was stopped");
    for (struct contact *contact = LIST_FIRST(&master->contacts), *next; contact; contact = next) {
        next = LIST_NEXT(contact, link);
        if (contact->peer.port == MASTER_PORT_CLIENTS) {
            send_failure(master, contact, &why, NULL);
            contact_remove(master, contact, why.message);
        }
    }
}

static void handle(struct core *core, const struct event *event, struct outbox *outbox)
{
    struct master *master = (struct master *)core;
    struct arena arena = {0};
    struct contact *gone = NULL;
    master->now = event->now;
    master->outbox = outbox;
    switch (event->kind) {
    case EVENT_MESSAGE:
        if (event->message.peer.port == MASTER_PORT_CLIENTS)
            on_client_message(master, &event->message, &arena);
        else
            on_worker_message(master, &event->message, &arena);
        break;
    case EVENT_PEER_GONE:
        gone = contact_find(master, event->message.peer);
        if (gone)
            contact_remove(master, gone, "its connection closed");
        break;
    case EVENT_TASK_DONE:
        job_on_task_done(master, event->task);
        break;
    case EVENT_DEADLINE:
        contacts_tick(master);
        datasets_tick(master);
        outbox->deadline = event->now + TICK_SECONDS;
        break;
    case EVENT_SHUTDOWN:
        shut_down(master);
        break;
    }
    if (master->roll_call_due)
        send_roll_call_to_all(master);
    jobs_reap(master);
    arena_free(&arena);
}

struct master *master_new(const struct master_options *options)
{
    struct master *master = alloc_zeroed(1, sizeof *master);
    master->core.handle = handle;
    master->options = *options;
    return master;
}

void master_free(struct master *master)
{
    if (!master)
        return;
    struct outbox unsent = {0};
    master->outbox = &unsent;
    for (struct contact *contact = LIST_FIRST(&master->contacts), *next; contact; contact = next) {
        next = LIST_NEXT(contact, link);
        contact_remove(master, contact, "the master is gone");
    }
    jobs_reap(master);
    datasets_free(master);
    outbox_clear(&unsent);
    free(master);
}

struct core *master_core(struct master *master)
{
    return &master->core;
}
