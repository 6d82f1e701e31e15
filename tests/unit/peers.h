/* For suites about sockets: a listener and its peers on one thread, in a scratch directory. */
#pragma once

#include "common/net/channel.h"
#include "common/net/gate.h"
#include "tests/unit/scratch.h"

#define SOCKET "ipc://socket"

/* These, and all that is opened here, are closed after each test. */
extern void *peers_context;
extern struct gate *peers_gate;

void peers_attach(TCase *tests);

/* Asserts success. */
struct channel *peers_open(struct channel_options options);
void peers_close(struct channel *channel);

/* A port that is free, as tcp://HOST:PORT, until the next call. */
const char *peers_endpoint_at(const char *host);

struct outcome {
    enum channel_result result;
    struct message message; /* until the next call */
    struct error error;
};

/* Waits for a message or a loss. The other channels meanwhile keep theirs for later. */
struct outcome peers_next(struct channel *channel);

/* Sends a head of text, and a patterned body of this size. */
bool peers_send(struct channel *channel, uint64_t peer, const char *head, size_t size);

/* Asserts that the next outcome is such a message, and returns it without its buffers. */
struct message peers_expect(struct channel *channel, const char *head, size_t size);

/* Asserts that it is this, with these words in the error. */
void peers_expect_failure(struct channel *channel, enum channel_result result, const char *words);

/* Asserts that a listener's next outcome is the loss of this peer. */
void peers_expect_loss(struct channel *listener, uint64_t peer);

/* As if so many seconds had passed. */
void peers_tick(struct channel *channel, unsigned count);
