/* Messages over one ZeroMQ socket, framed as frame.proto lays down. The master listens; clients and
 * workers dial. Nothing here blocks but channel_wait(). A channel is for one thread at a time. */
#pragma once

#include "common/base/error.h"
#include "common/wire/core.h"

/* Who dials. What a client sends before the connection is up waits for it. What a worker sends
 * then fails, so that nothing stale arrives later. */
enum channel_role {
    CHANNEL_CLIENT = 1,
    CHANNEL_WORKER,
};

static inline const char *channel_role_name(enum channel_role role)
{
    return role == CHANNEL_WORKER ? "worker" : "client";
}

static inline enum channel_role channel_other_role(enum channel_role role)
{
    return role == CHANNEL_WORKER ? CHANNEL_CLIENT : CHANNEL_WORKER;
}

struct gate;

/* The keys are paths. tcp:// needs them, and other endpoints ignore them. */
struct channel_options {
    const char *endpoint;
    enum channel_role role; /* its own, or its peers' if it listens */
    const char *key;        /* its own secret key */
    const char *master_key; /* if it dials: the master's public key */

    bool listens;
    const char *peer_keys; /* the folder of public keys to admit */
    struct gate *gate;     /* borrowed: what admits them */
};

enum channel_result {
    CHANNEL_EMPTY,
    CHANNEL_BUSY, /* took in a frame, but has no whole message yet */
    CHANNEL_MESSAGE,
    /* After either of these, what was under way is lost. A channel that dials has an
     * ERROR_UNREACHABLE that says why, and its next send makes a new connection. */
    CHANNEL_LOST,    /* the connection closed, fell silent, or was not made in a few seconds */
    CHANNEL_REFUSED, /* a wrong key, socket or version: it is no use trying again at once */
};

struct channel;

struct channel *channel_open(void *zmq_context, const struct channel_options *options,
                             struct error *error);

/* Gives what is queued a moment to leave. Accepts NULL. */
void channel_close(struct channel *channel);

/* Shares the message's buffers. Returns false if the peer is gone, and channel_receive() then says
 * more. */
bool channel_send(struct channel *channel, const struct message *message);

/* With CHANNEL_MESSAGE, the caller releases the message. With CHANNEL_LOST it has only the peer.
 * Its port is left 0. */
enum channel_result channel_receive(struct channel *channel, struct message *message,
                                    struct error *error);

/* Abandons the large messages on their way to and from the peer. */
void channel_forget(struct channel *channel, uint64_t peer);

/* Waits for input, a signal or the timeout, and may return early. Only time spent waiting counts
 * as a peer's silence, so a process that was busy or suspended blames nobody. */
void channel_wait(struct channel *channel, int milliseconds);

/* For an event loop, in place of channel_wait(). When the descriptor is readable, call
 * channel_attend(). Any call on the channel can swallow that wake-up, so ask channel_has_input()
 * last of all before sleeping. */
int channel_descriptor(struct channel *channel);
void channel_attend(struct channel *channel);
bool channel_has_input(struct channel *channel);
