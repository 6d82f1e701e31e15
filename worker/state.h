/* What the parts of the worker's core share. Everything here runs on the core's thread. */
#pragma once

#include <string.h>

#include "common/base/numbers.h"
#include "worker/shards.h"
#include "worker/worker.h"

/* Chores that are done one at a time, in order. The first is out as a task. */
struct lane {
    struct chore *first, *last;
};

struct worker {
    struct core core;
    struct worker_options options;
    struct identity identity;
    bool joined, stopping;
    char *refusal; /* the last, so that it is logged once */
    struct shard_index shards;
    struct visit *visits;
    struct session *retired; /* the latest to end, whose shards the next job may want */
    unsigned retired_beats;  /* the heartbeats that it has left */
    struct lane shard_lane, import_lane;
    size_t scrubbed; /* the place in `shards` */
    unsigned scrub_rest;
    struct outbox *outbox; /* while an event is handled */
};

/* The one peer that a worker has. */
#define THE_MASTER ((struct peer){0})

/* Begins a head and returns the chosen kind, to be filled in before report_send(). */
static inline void *report_draft(struct draft *draft, Lloyd__WorkerMessage__KindCase kind)
{
    return draft_begin(draft, &lloyd__worker_message__descriptor, kind);
}

static inline void report_send(struct worker *worker, struct draft *draft, struct buffer *body)
{
    outbox_send(worker->outbox, THE_MASTER, draft_finish(draft), body);
}

/* Nothing is alive in a NULL list. */
static inline bool is_living(const Lloyd__RollCall__Living *living, uint64_t id)
{
    for (size_t i = 0; living && i < living->n_ids; i++)
        if (living->ids[i] == id)
            return true;
    for (size_t i = 0; living && i + 1 < living->n_issued; i += 2)
        if (living->issued[i] <= id && id <= living->issued[i + 1])
            return false;
    return living != NULL;
}
