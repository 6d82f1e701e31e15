/* The workers that the master knows, connected or not. A worker is known by the id in its state
 * folder, which is tied to the key that it first came with. */
#pragma once

#include "master/base/state.h"

/* A worker that has not been heard for so long is lost. */
#define SILENCE_TICKS 10

struct node {
    uint64_t id;
    Lloyd__WorkerRecord record; /* which owns its name */
    char *kernel;
    unsigned threads;
    bool memory_is_limit;

    bool connected;
    bool unsaved; /* the store refused its record, which will be offered again */
    struct peer peer;
    unsigned silent_ticks;  /* since it was last heard, connected or not */
    unsigned resting_ticks; /* it failed to store a copy, and gets none for so long */
    uint64_t reserved;      /* bytes of its memory, by runs */
    uint64_t load;          /* scratch, for whatever is being shared out */
    TAILQ_ENTRY(node) link;
};

/* Whether it should be given shards. */
static inline bool node_is_ready(const struct node *node)
{
    return node->connected && !node->record.draining;
}

size_t nodes_ready(const struct master *master);

/* False while a worker that went missing may still be on its way back. */
bool nodes_are_settled(const struct master *master);

/* A known worker that is not connected, or NULL. */
struct node *node_missing(const struct master *master);

/* The connected worker at a peer, or NULL. */
struct node *node_at(const struct master *master, struct peer peer);

/* Connected or not. Both return NULL if there is none. */
struct node *node_by_id(const struct master *master, uint64_t id);
struct node *node_named(const struct master *master, const char *name);

/* Copies the record. */
struct node *node_add(struct master *master, uint64_t id, const Lloyd__WorkerRecord *record);

/* Commits its record, again and again if need be. The caller hears how the first try went. */
void node_save(struct master *master, const struct node *node, struct caller caller);
void node_free(struct master *master, struct node *node);

record_fn node_load;
void nodes_tick(struct master *master);
void nodes_free(struct master *master);

/* Begins a head and returns the chosen kind, to be filled in before order_send(). */
void *order_draft(struct draft *draft, Lloyd__MasterMessage__KindCase kind);
void order_send(struct master *master, struct peer worker, struct draft *draft,
                struct buffer *body);
