#include "master/membership.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/base/clients.h"
#include "master/data/attach.h"
#include "master/data/placement.h"
#include "master/data/transfers.h"
#include "master/jobs/runs.h"

#define MOST_NODES 4096

/* --- Joining --- */

static bool may_join(const struct master *master, const struct node *known,
                     const struct message *message, const Lloyd__Hello *hello, struct error *error)
{
    size_t count = 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        count++;
    if (hello->cluster && hello->cluster != master->cluster.cluster)
        return error_set(error, ERROR_UNREACHABLE,
                         "the worker belongs to cluster %016" PRIx64 " and this is %016" PRIx64
                         ": check the master's --state, or give the worker an empty one",
                         hello->cluster, master->cluster.cluster);
    if (!name_check(hello->name, error))
        return false;
    if (known && known->record.key != message->key)
        return error_set(error, ERROR_UNREACHABLE,
                         "worker %s joined with another key: if that is meant, forget it first",
                         known->record.name);
    /* Its old connection, if that is what this is, will be given up on soon. */
    if (known && known->connected && !peer_equal(known->peer, message->peer))
        return error_set(error, ERROR_FAILED, "worker %s is still connected", known->record.name);
    return known || count < MOST_NODES ||
           error_set(error, ERROR_FAILED, "the master knows %d workers already", MOST_NODES);
}

/* A name that is taken gets a number, since the default is the host's. */
static struct node *enrol(struct master *master, const struct message *message,
                          const Lloyd__Hello *hello)
{
    Lloyd__WorkerRecord record = {.name = alloc_printf("%s", hello->name), .key = message->key};
    for (unsigned number = 2; node_named(master, record.name); number++) {
        free(record.name);
        record.name = alloc_printf("%.58s-%u", hello->name, number);
    }
    struct node *node = node_add(master, hello->worker, &record);
    free(record.name);
    return node;
}

void node_on_hello(struct master *master, const struct message *message, const Lloyd__Hello *hello)
{
    struct node *node = node_by_id(master, hello->worker), *here = node_at(master, message->peer);
    master->due.roll_call = true;
    if (here && here != node)
        node_lose(master, here, "another worker took its connection");
    struct error error;
    if (!may_join(master, node, message, hello, &error)) {
        struct draft draft;
        Lloyd__Failure *refusal = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_REFUSAL);
        *refusal = *wire_failure(&draft.arena, &error);
        order_send(master, message->peer, &draft, NULL);
        return;
    }
    if (node && node->connected)
        return;

    const bool changed = !node || node->record.memory != hello->memory;
    node = node ? node : enrol(master, message, hello);
    free(node->kernel);
    node->kernel = alloc_printf("%s", name_check(hello->kernel, &error) ? hello->kernel : "");
    node->memory_is_limit = hello->memory_is_limit;
    node->threads = MAX(hello->threads, 1);
    node->record.memory = hello->memory;
    node->peer = message->peer;
    node->connected = true;
    node->silent_ticks = 0;
    if (changed)
        node_save(master, node, NOBODY);
    outbox_log(master->outbox, "worker %s joined, with %zu shards", node->record.name,
               hello->n_shards);
    for (size_t s = 0; s < hello->n_shards; s++)
        placement_claim(master, node, hello->shards[s]);
    master->due.datasets = master->due.placement = master->due.schedule = true;
}

/* --- Leaving --- */

void node_lose(struct master *master, struct node *node, const char *reason)
{
    outbox_log(master->outbox, "worker %s was lost: %s", node->record.name, reason);
    outbox_forget(master->outbox, node->peer);
    master->counts.workers_lost++;
    node->connected = false;
    runs_on_node_lost(master, node);
    placement_on_node_lost(master, node);
    transfers_on_node_lost(master, node);
    attach_on_node_lost(master, node);
}

static struct node *node_asked_for(const struct master *master, const char *name,
                                   struct error *error)
{
    struct node *node = node_named(master, name);
    if (!node)
        error_set(error, ERROR_INPUT, "there is no worker %s", name);
    return node;
}

bool node_drain(struct master *master, struct caller caller, const char *name, struct error *error)
{
    struct node *node = node_asked_for(master, name, error);
    if (!node)
        return false;
    if (nodes_ready(master) == (size_t)node_is_ready(node) &&
        placement_holdings(master, node).shards)
        return error_set(error, ERROR_FAILED, "no other worker is ready to take %s's shards", name);
    outbox_log(master->outbox, "worker %s is draining", name);
    node->record.draining = true;
    master->due.placement = true;
    node_save(master, node, caller);
    return true;
}

static void on_forgotten(struct master *master, const struct entry *entry,
                         const struct error *error)
{
    struct node *node = node_by_id(master, entry->subject);
    entry_answer(master, entry, error);
    if (error || !node)
        return;
    if (node->connected)
        node_lose(master, node, "it was forgotten");
    node_free(master, node);
    master->due.placement = true;
}

/* If it is still running, it joins again as a new worker. That is also how a drain is undone. */
bool node_forget(struct master *master, struct caller caller, const char *name, struct error *error)
{
    struct node *node = node_asked_for(master, name, error);
    if (!node)
        return false;
    if (node->connected && (!node->record.draining || placement_holdings(master, node).shards))
        return error_set(error, ERROR_INPUT, "worker %s is in use: drain it or stop it first",
                         name);
    struct entry *entry = entry_new(on_forgotten, node->id, caller);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_WORKER, node->id, NULL);
    journal_add(master, entry);
    return true;
}

void nodes_lose_the_silent(struct master *master)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node->connected && node->silent_ticks > SILENCE_TICKS)
            node_lose(master, node, "it stopped answering");
}

/* --- The roll call --- */

static Lloyd__RollCall__Living *new_living(struct arena *arena, const uint64_t *issued,
                                           size_t count)
{
    Lloyd__RollCall__Living *living = wire_new(arena, &lloyd__roll_call__living__descriptor);
    living->issued = arena_adopt(arena, alloc_copy(issued, count, sizeof *issued));
    living->n_issued = count;
    return living;
}

/* One that cannot be sent is how a closed connection comes to light. */
void nodes_call_roll(struct master *master)
{
    struct draft draft;
    Lloyd__RollCall *roll = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_ROLL_CALL);
    roll->cluster = master->cluster.cluster;
    roll->datasets =
        new_living(&draft.arena, master->cluster.dataset_ids, master->cluster.n_dataset_ids);
    roll->runs = new_living(&draft.arena, (uint64_t[]){0, master->last_run}, 2);
    roll->datasets->ids =
        arena_adopt(&draft.arena, datasets_living(master, &roll->datasets->n_ids));
    roll->runs->ids = arena_adopt(&draft.arena, runs_living(master, &roll->runs->n_ids));
    struct buffer *head = draft_finish(&draft);
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node->connected)
            outbox_send(master->outbox, node->peer, buffer_retain(head), NULL);
    buffer_release(head);
}
