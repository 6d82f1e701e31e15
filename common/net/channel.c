#include "common/net/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/net/endpoint.h"
#include "common/net/ends.h"
#include "common/net/gate.h"
#include "common/net/sockets.h"

#define LINGER_MILLISECONDS 200
/* libzmq reserves this much on the word of anyone who connects, even before the handshake. */
#define MOST_PART_BYTES (CHUNK_BYTES + KIB)
/* Two bodies of the largest size for a client, and for a worker two for each running job. */
#define MOST_QUEUED_FOR_CLIENT (4096 * MIB)
#define MOST_QUEUED_FOR_WORKER (32768 * MIB)

_Static_assert((int)LLOYD__FRAME__ROLE__CLIENT == CHANNEL_CLIENT &&
                   (int)LLOYD__FRAME__ROLE__WORKER == CHANNEL_WORKER,
               "roles go on the wire as they are");

struct channel *channel_open(void *zmq_context, const struct channel_options *options,
                             struct error *error)
{
    if (!endpoint_check(options->endpoint, error))
        return NULL;
    if (endpoint_needs_keys(options->endpoint) && !zmq_has("curve")) {
        error_set(error, ERROR_FAILED, "tcp:// needs a libzmq that was built with CURVE");
        return NULL;
    }
    return (options->listens ? listener_open : dialler_open)(zmq_context, options, error);
}

bool channel_init(struct channel *channel, const struct end *end, void *zmq_context,
                  const struct channel_options *options, struct error *error)
{
    *channel = (struct channel){.end = end,
                                .zmq_context = zmq_context,
                                .endpoint = alloc_printf("%s", options->endpoint),
                                .role = options->role};
    channel->sentry = sentry_open(error);
    return channel->sentry != NULL;
}

void channel_close(struct channel *channel)
{
    if (!channel)
        return;
    channel->end->clear(channel);
    channel_close_socket(channel, LINGER_MILLISECONDS);
    sentry_close(channel->sentry);
    free(channel->endpoint);
    free(channel);
}

bool channel_open_socket(struct channel *channel, int type, struct error *error)
{
    void *socket = zmq_socket(channel->zmq_context, type);
    if (!socket)
        return error_set(error, ERROR_FAILED, "cannot open a socket: %s", zmq_strerror(errno));
    /* High-water marks count messages, so a link keeps its own, in bytes. */
    socket_set(socket, ZMQ_SNDHWM, 0);
    socket_set(socket, ZMQ_RCVHWM, 0);
    socket_set(socket, ZMQ_LINGER, LINGER_MILLISECONDS);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){MOST_PART_BYTES}, sizeof(int64_t));
    if (!sentry_watch(channel->sentry, channel->zmq_context, socket, error)) {
        zmq_close(socket);
        return false;
    }
    channel->socket = socket;
    return true;
}

void channel_close_socket(struct channel *channel, int linger_milliseconds)
{
    if (!channel->socket)
        return;
    sentry_unwatch(channel->sentry);
    socket_set(channel->socket, ZMQ_LINGER, linger_milliseconds);
    zmq_close(channel->socket);
    channel->socket = NULL;
}

struct link channel_new_link(const struct channel *channel, Lloyd__Frame__Role role)
{
    const bool for_worker = channel->role == CHANNEL_WORKER;
    return (struct link){
        .socket = channel->socket,
        .role = role,
        .most_queued_bytes = for_worker ? MOST_QUEUED_FOR_WORKER : MOST_QUEUED_FOR_CLIENT,
    };
}

bool channel_send(struct channel *channel, const struct message *message)
{
    return channel->end->send(channel, message);
}

enum channel_result channel_receive(struct channel *channel, struct message *message,
                                    struct error *error)
{
    *message = (struct message){0};
    return channel->end->receive(channel, message, error);
}

void channel_forget(struct channel *channel, uint64_t peer)
{
    channel->end->forget(channel, peer);
}

/* TCP sizes its own. A local socket's holds a fifth of a chunk, and libzmq leaves it so: sender and
 * receiver would have to take turns. */
static void widen_buffer(const struct channel *channel, int descriptor)
{
    if (!endpoint_needs_keys(channel->endpoint))
        setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &(int){WINDOW_BYTES / 2}, sizeof(int));
}

void channel_take_events(struct channel *channel)
{
    for (int event, value; sentry_next_event(channel->sentry, &event, &value);)
        if (event == ZMQ_EVENT_CONNECTED || event == ZMQ_EVENT_ACCEPTED)
            widen_buffer(channel, value);
        else
            channel->end->on_event(channel, event, value);
}

static void attend_within(struct channel *channel, int milliseconds)
{
    const unsigned alerts = sentry_wait(channel->sentry, milliseconds);
    if (alerts & ALERT_CONNECTION)
        channel_take_events(channel);
    if (alerts & ALERT_GATE)
        gate_answer(channel->gate);
    if (alerts & ALERT_TICK)
        channel->end->on_tick(channel);
}

void channel_wait(struct channel *channel, int milliseconds)
{
    attend_within(channel, channel_has_input(channel) ? 0 : milliseconds);
}

int channel_descriptor(struct channel *channel)
{
    return sentry_descriptor(channel->sentry);
}

void channel_attend(struct channel *channel)
{
    attend_within(channel, 0);
}

bool channel_has_input(struct channel *channel)
{
    return channel->has_loss ||
           (channel->socket && socket_get(channel->socket, ZMQ_EVENTS) & ZMQ_POLLIN);
}
