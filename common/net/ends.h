/* The two kinds of channel, the listener and the dialler, and what channel.c does for both. */
#pragma once

#include "common/net/channel.h"
#include "common/net/link.h"
#include "common/net/sentry.h"

struct end {
    bool (*send)(struct channel *channel, const struct message *message);
    enum channel_result (*receive)(struct channel *channel, struct message *message,
                                   struct error *error);
    void (*forget)(struct channel *channel, uint64_t peer);
    void (*on_event)(struct channel *channel, int event, int value);
    void (*on_tick)(struct channel *channel);
    /* Frees what is the end's own. */
    void (*clear)(struct channel *channel);
};

/* The first member of each end's own state. */
struct channel {
    const struct end *end;
    void *zmq_context;
    char *endpoint;
    enum channel_role role;
    void *socket; /* NULL between a dialler's connections */
    struct sentry *sentry;
    struct gate *gate; /* NULL unless it listens and needs keys */
    bool has_loss;     /* to report */
};

struct channel *listener_open(void *zmq_context, const struct channel_options *options,
                              struct error *error);
struct channel *dialler_open(void *zmq_context, const struct channel_options *options,
                             struct error *error);

/* Whether it fails or not, channel_close() undoes it. */
bool channel_init(struct channel *channel, const struct end *end, void *zmq_context,
                  const struct channel_options *options, struct error *error);

bool channel_open_socket(struct channel *channel, int type, struct error *error);
void channel_close_socket(struct channel *channel, int linger_milliseconds);

/* Passes each of the sentry's events to the end. */
void channel_take_events(struct channel *channel);

/* A link that sends in this role, and has no routing id yet. */
struct link channel_new_link(const struct channel *channel, Lloyd__Frame__Role role);
