/* The real master alone, driven by hand: the test speaks for its clients and workers, turns its
 * clock, and may fill its disk. Tasks finish at once, unless it holds them up. */
#pragma once

#include "master/master.h"
#include "proto/api.pb-c.h"
#include "proto/steps.pb-c.h"

struct desk {
    struct store store; /* what the master is given */
    struct store *disk;
    bool disk_full;
    bool holds_tasks;
    struct outbox held;
    struct master *master;
    int64_t date;
    struct arena arena; /* for all that the master has said, and for the test */
    /* To any client but for heartbeats and progress, or NULL since the last request: */
    const Lloyd__ClientReply *answer;
    uint64_t answered; /* the client that had it */
    /* To any worker but for roll calls: */
    const Lloyd__MasterMessage *order;
    size_t orders;
};

/* With an empty store, and no master yet. */
struct desk *desk_new(void);
void desk_free(struct desk *desk);

/* Writes a record behind the master's back. */
void desk_put(struct desk *desk, Lloyd__RecordKind kind, uint64_t id, const void *message);

/* Kills the master, if there is one, and starts another. */
void desk_start(struct desk *desk);
void desk_tick(struct desk *desk, unsigned count);

/* Finishes the tasks that have been held up so far. */
void desk_finish_tasks(struct desk *desk);

/* `head` is the member of the oneof, or NULL for an empty one. Returns the answer, if it has come.
 */
const Lloyd__ClientReply *desk_ask(struct desk *desk, uint64_t client,
                                   Lloyd__ClientRequest__KindCase kind, const void *head,
                                   struct buffer *body);
void desk_lose_client(struct desk *desk, uint64_t client);
void desk_report(struct desk *desk, uint64_t worker, Lloyd__WorkerMessage__KindCase kind,
                 const void *head);
