/* Messages over one ZeroMQ socket, framed as frame.proto lays down. Nothing here blocks but
 * channel_wait(). A channel is for one thread at a time. */
#pragma once

#include "common/base/error.h"
#include "common/wire/core.h"

enum channel_role {
    CHANNEL_LISTEN,
    CHANNEL_DIAL,      /* what is sent before the connection is up waits for it */
    CHANNEL_DIAL_LIVE, /* what is sent with no connection fails, so nothing stale arrives later */
};

enum channel_result {
    CHANNEL_EMPTY,
    CHANNEL_BUSY, /* took in a frame, but has no whole message yet */
    CHANNEL_MESSAGE,
    CHANNEL_WRONG_VERSION,
};

struct channel;

struct channel *channel_open(void *zmq_context, enum channel_role role, const char *endpoint,
                             struct error *error);

/* Gives what is queued a moment to leave. Accepts NULL. */
void channel_close(struct channel *channel);

/* Shares the message's buffers. Returns false if the peer is gone. */
bool channel_send(struct channel *channel, const struct message *message);

/* With CHANNEL_MESSAGE, the caller releases the message. Its port is left 0. */
enum channel_result channel_receive(struct channel *channel, struct message *message);

void channel_forget(struct channel *channel, uint64_t peer);

/* Waits for input, a signal or the timeout. */
void channel_wait(struct channel *channel, int milliseconds);

/* Becomes readable when input *may* have come. Any call on the channel can swallow that wake-up, so
 * ask channel_has_input() last of all before sleeping. */
int channel_descriptor(struct channel *channel);
bool channel_has_input(struct channel *channel);
