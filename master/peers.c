/* Who is connected, whether they still are, and writing to them. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/state.h"

#define MOST_NAME_BYTES 64

static bool is_worker(const struct contact *contact)
{
    return contact->peer.port == MASTER_PORT_WORKERS;
}

struct contact *contact_find(const struct master *master, struct peer peer)
{
    struct contact *contact = NULL;
    LIST_FOREACH (contact, &master->contacts, link)
        if (peer_equal(contact->peer, peer))
            break;
    return contact;
}

struct contact *contact_add(struct master *master, struct peer peer, const char *name)
{
    struct contact *contact = alloc_zeroed(1, sizeof *contact);
    contact->peer = peer;
    contact->name = alloc_printf("%.*s", MOST_NAME_BYTES, name);
    LIST_INSERT_HEAD(&master->contacts, contact, link);
    if (is_worker(contact))
        outbox_log(master->outbox, "worker %s joined", contact->name);
    return contact;
}

void contact_remove(struct master *master, struct contact *contact, const char *reason)
{
    struct error why;
    error_set(&why, ERROR_FAILED, "worker %s was lost: %s", contact->name, reason);
    if (is_worker(contact))
        outbox_log(master->outbox, "%s", why.message);
    LIST_REMOVE(contact, link);
    jobs_end_of_client(master, contact);
    datasets_on_lost(master, contact, &why);
    outbox_forget(master->outbox, contact->peer);
    free(contact->name);
    free(contact);
}

size_t contacts_count_workers(const struct master *master)
{
    size_t count = 0;
    const struct contact *contact = NULL;
    LIST_FOREACH (contact, &master->contacts, link)
        count += is_worker(contact);
    return count;
}

/* A heartbeat or roll call that cannot be sent is how a closed connection comes to light. */
void contacts_tick(struct master *master)
{
    for (struct contact *contact = LIST_FIRST(&master->contacts), *next; contact; contact = next) {
        next = LIST_NEXT(contact, link);
        if (!is_worker(contact)) {
            struct draft draft;
            draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_HEARTBEAT);
            send_draft(master, contact, &draft, NULL);
        } else if (++contact->silent_ticks > PATIENCE_TICKS) {
            contact_remove(master, contact, "it stopped answering");
        }
    }
    master->roll_call_due = true;
}

void *draft_for_client(struct draft *draft, Lloyd__ClientReply__KindCase kind)
{
    return draft_begin(draft, &lloyd__client_reply__descriptor, kind);
}

void *draft_for_worker(struct draft *draft, Lloyd__MasterMessage__KindCase kind)
{
    return draft_begin(draft, &lloyd__master_message__descriptor, kind);
}

void send_draft(struct master *master, const struct contact *to, struct draft *draft,
                struct buffer *body)
{
    outbox_send(master->outbox, to->peer, draft_finish(draft), body);
}

void send_failure(struct master *master, const struct contact *client, const struct error *error,
                  Lloyd__Failure__Place *place)
{
    struct draft draft;
    Lloyd__Failure *failure = draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_FAILURE);
    *failure = *wire_failure(&draft.arena, error);
    failure->place = place;
    send_draft(master, client, &draft, NULL);
}

static Lloyd__RollCall__Living *list_living(const struct master *master,
                                            size_t (*list)(const struct master *, uint64_t *),
                                            uint64_t last, struct arena *arena)
{
    Lloyd__RollCall__Living *living = wire_new(arena, &lloyd__roll_call__living__descriptor);
    living->ids = arena_alloc(arena, list(master, NULL), sizeof *living->ids);
    living->n_ids = list(master, living->ids);
    living->last = last;
    return living;
}

void send_roll_call(struct master *master, const struct contact *worker)
{
    struct draft draft;
    Lloyd__RollCall *roll = draft_for_worker(&draft, LLOYD__MASTER_MESSAGE__KIND_ROLL_CALL);
    roll->master_id = master->options.id;
    roll->datasets = list_living(master, datasets_list, master->last_dataset, &draft.arena);
    roll->jobs = list_living(master, jobs_list, master->last_job, &draft.arena);
    send_draft(master, worker, &draft, NULL);
}

void send_roll_call_to_all(struct master *master)
{
    const struct contact *contact = NULL;
    LIST_FOREACH (contact, &master->contacts, link)
        if (is_worker(contact))
            send_roll_call(master, contact);
    master->roll_call_due = false;
}
