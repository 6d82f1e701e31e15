#include "master/base/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "master/base/journal.h"

/* Long enough for a restart, so that its shards are not copied for nothing. */
#define SETTLING_TICKS (SILENCE_TICKS + 5)

void *order_draft(struct draft *draft, Lloyd__MasterMessage__KindCase kind)
{
    return draft_begin(draft, &lloyd__master_message__descriptor, kind);
}

void order_send(struct master *master, struct peer worker, struct draft *draft, struct buffer *body)
{
    outbox_send(master->outbox, worker, draft_finish(draft), body);
}

size_t nodes_ready(const struct master *master)
{
    size_t count = 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        count += node_is_ready(node);
    return count;
}

struct node *node_missing(const struct master *master)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (!node->connected)
            return node;
    return NULL;
}

static bool is_anyone_expected(const struct master *master)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (!node->connected && node->silent_ticks < SETTLING_TICKS)
            return true;
    return false;
}

/* Not for ever, since one that keeps coming and going would hold everything up. */
bool nodes_are_settled(const struct master *master)
{
    return !is_anyone_expected(master) || master->unsettled_ticks > 2 * SETTLING_TICKS;
}

struct node *node_at(const struct master *master, struct peer peer)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node->connected && peer_equal(node->peer, peer))
            return node;
    return NULL;
}

struct node *node_named(const struct master *master, const char *name)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (strcmp(node->record.name, name) == 0)
            return node;
    return NULL;
}

struct node *node_add(struct master *master, uint64_t id, const Lloyd__WorkerRecord *record)
{
    struct node *node = alloc_zeroed(1, sizeof *node);
    node->id = id;
    lloyd__worker_record__init(&node->record);
    node->record.name = alloc_printf("%s", record->name);
    node->record.key = record->key;
    node->record.draining = record->draining;
    node->record.memory = record->memory;
    TAILQ_INSERT_TAIL(&master->nodes, node, link);
    return node;
}

void node_free(struct master *master, struct node *node)
{
    TAILQ_REMOVE(&master->nodes, node, link);
    free(node->record.name);
    free(node->kernel);
    free(node);
}

struct node *node_by_id(const struct master *master, uint64_t id)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node->id == id)
            return node;
    return NULL;
}

static void on_saved(struct master *master, const struct entry *entry, const struct error *error)
{
    struct node *node = node_by_id(master, entry->subject);
    if (node)
        node->unsaved = error != NULL;
    entry_answer(master, entry, error);
}

void node_save(struct master *master, const struct node *node, struct caller caller)
{
    struct entry *entry = entry_new(on_saved, node->id, caller);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_WORKER, node->id, wire_pack(&node->record));
    journal_add(master, entry);
}

bool node_load(void *master, const struct record *record, struct error *error)
{
    struct arena arena = {0};
    const Lloyd__WorkerRecord *stored =
        wire_unpack_own(&arena, &lloyd__worker_record__descriptor, record->value, error);
    if (stored)
        node_add(master, record->id, stored);
    arena_free(&arena);
    return stored != NULL;
}

void nodes_tick(struct master *master)
{
    master->unsettled_ticks = is_anyone_expected(master) ? master->unsettled_ticks + 1 : 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes) {
        node->silent_ticks++;
        node->resting_ticks -= node->resting_ticks > 0;
        if (node->unsaved && TAILQ_EMPTY(&master->journal))
            node_save(master, node, NOBODY);
    }
}

void nodes_free(struct master *master)
{
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        node_free(master, node);
}
