/* What the parts of the master's core share. Everything here runs on the core's thread.
 *
 * A function that serves a client's request returns false with an error for that client, and
 * otherwise sees to the answer itself. */
#pragma once

#include <limits.h>
#include <string.h>
#include <sys/queue.h>

#include "common/base/numbers.h"
#include "master/master.h"

/* Deadlines come a second apart. Waits are counted in them and not in seconds, so that a master
 * that was itself stalled gives up on nobody. */
#define TICK_SECONDS 1.0

/* Goes through a list whose current item may be removed. */
#define TAILQ_FOREACH_SAFE(item, head)                                                             \
    for (__typeof__ (&*TAILQ_FIRST(head))(item) = TAILQ_FIRST(head), item##_next = NULL;           \
         (item) && (item##_next = TAILQ_NEXT(item, link), true); (item) = item##_next)

/* Where an answer goes. */
struct caller {
    struct peer peer;
    uint64_t request;
};

/* For what the master does unasked. */
#define NOBODY ((struct caller){.peer.port = UINT_MAX})

static inline bool is_nobody(struct caller caller)
{
    return peer_equal(caller.peer, NOBODY.peer);
}

/* Counts down to sending a request again, and waits twice as long each time. */
struct retry {
    unsigned waited, sent;
};

/* A large `body`, which may be NULL, gets time to cross a slow link, and so does its answer. */
static inline bool retry_is_due(struct retry *retry, const struct buffer *body)
{
    const size_t in_transit = body ? body->size / (2 * MIB) : 0;
    if (++retry->waited < (3 + in_transit) << MIN(retry->sent, 4))
        return false;
    *retry = (struct retry){.sent = retry->sent + 1};
    return true;
}

struct master {
    struct core core;
    struct master_options options;
    Lloyd__ClusterRecord cluster; /* which owns its array */
    bool issuing;                 /* it has given out a dataset id since it started */
    bool untidy;                  /* the store has been written to since it last tidied up */
    uint64_t last_run;
    unsigned unsettled_ticks;

    TAILQ_HEAD(, client) clients;
    TAILQ_HEAD(, node) nodes;
    TAILQ_HEAD(dataset_list, dataset) datasets;
    TAILQ_HEAD(, transfer) transfers;
    TAILQ_HEAD(job_list, job) jobs; /* oldest first */
    TAILQ_HEAD(, run) runs;
    TAILQ_HEAD(, entry) journal;

    /* What an event has made worth looking at, once it has been handled. */
    struct {
        bool datasets, placement, schedule, roll_call;
    } due;
    bool stopping;

    /* Since it started, for the metrics. */
    struct {
        uint64_t steps, replans, shards_copied, workers_lost, jobs_ended[3];
    } counts;

    /* While an event is handled: */
    double now;
    int64_t date;
    struct outbox *outbox;
};
