/* The boundary between logic and I/O. The master and the worker are each a *core*: an event and the
 * time go in, and actions and the next deadline come out. A core touches no socket, clock or disk,
 * so the same one runs in a daemon, inside the CLI, and under a simulated network. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"

/* Whoever is at the other end of a connection. A new connection is a new peer. */
struct peer {
    unsigned port; /* which of the core's sockets */
    uint64_t id;   /* 0 on a socket that dials */
};

struct message {
    struct peer peer;
    struct buffer *head, *body; /* the body may be NULL */
    uint64_t key;               /* on arrival, a digest of the sender's CURVE key, or 0 */
};

/* Work for another thread. It stays the core's, which must not touch what it uses until it has
 * come back as an event. */
struct task {
    void (*run)(struct task *task);
    bool brief; /* cheaper to run at once than to hand over */
};

enum event_kind {
    EVENT_MESSAGE,
    EVENT_PEER_GONE, /* a message to it could not be sent */
    EVENT_TASK_DONE,
    EVENT_DEADLINE, /* also the first event */
    EVENT_SHUTDOWN, /* after it only unfinished tasks come back */
};

struct event {
    enum event_kind kind;
    double now;   /* by the monotonic clock */
    int64_t date; /* seconds since 1970, for records and never for decisions about a result */
    struct message message; /* borrowed; EVENT_PEER_GONE has only the peer */
    struct task *task;
};

enum action_kind {
    ACTION_SEND,
    ACTION_FORGET, /* abandon transfers to and from the peer */
    ACTION_RUN,
    ACTION_LOG,
};

struct action {
    enum action_kind kind;
    struct message message;
    struct task *task;
    char *text;
};

/* Owns its actions' buffers and texts. A zeroed outbox is empty. */
struct outbox {
    struct action *actions;
    size_t count, capacity;
    double deadline; /* stays in force until the core changes it */
    bool has_no_log; /* so lines for one are not even worded */
};

/* The first member of each core's own state. */
struct core {
    void (*handle)(struct core *core, const struct event *event, struct outbox *outbox);
};

static inline bool peer_equal(struct peer a, struct peer b)
{
    return a.port == b.port && a.id == b.id;
}

void message_release(struct message *message);

/* Takes the head, and shares the body. */
void outbox_send(struct outbox *outbox, struct peer peer, struct buffer *head, struct buffer *body);
void outbox_forget(struct outbox *outbox, struct peer peer);
void outbox_run(struct outbox *outbox, struct task *task);
void outbox_log(struct outbox *outbox, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Releases the actions, and leaves the outbox empty. */
void outbox_clear(struct outbox *outbox);
