/* A client's or a worker's end. Each connection gets a new socket: libzmq would carry half a
 * transfer over to the next one, and after a refusal would never dial again. */
#include <stdarg.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/net/endpoint.h"
#include "common/net/ends.h"
#include "common/net/gate.h"
#include "common/net/sockets.h"

#define TICKS_TO_CONNECT 4
#define TICKS_OF_SILENCE 10
/* A worker that hangs up is lost, so it outwaits a stalled master. TCP finds a dead host sooner, by
 * the heartbeats that go unacknowledged. */
#define WORKERS_TICKS_OF_SILENCE 300
#define UNACKNOWLEDGED_TCP_SECONDS 10
/* One could be a master that was just then stopping. */
#define HANG_UPS_FOR_A_WRONG_KEY 3
#define SECONDS_AFTER_REFUSAL 1.0

struct dialler {
    struct channel channel;
    struct key secret, master_key; /* empty if it needs none */
    struct link link;
    bool connected, ever_connected;
    unsigned silent_ticks, hang_ups;
    double not_before; /* a worker's next attempt */
    enum channel_result loss;
    struct error why;
};

/* The first reason stands, unless a refusal explains it. Input that came before is still read. */
__attribute__((format(printf, 3, 4))) static void
lose(struct dialler *dialler, enum channel_result loss, const char *format, ...)
{
    if (dialler->channel.has_loss && (dialler->loss == CHANNEL_REFUSED || loss == CHANNEL_LOST))
        return;
    dialler->channel.has_loss = true;
    dialler->loss = loss;
    dialler->why.kind = ERROR_UNREACHABLE;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(dialler->why.message, sizeof dialler->why.message, format, arguments);
    va_end(arguments);
}

static void check_link(struct dialler *dialler)
{
    if (dialler->link.fault)
        lose(dialler, CHANNEL_REFUSED, "hung up on the master at %s: %s", dialler->channel.endpoint,
             dialler->link.fault);
}

static bool dial(struct dialler *dialler, struct error *error)
{
    struct channel *channel = &dialler->channel;
    if (!channel_open_socket(channel, ZMQ_DEALER, error))
        return false;
    socket_set(channel->socket, ZMQ_IMMEDIATE, channel->role == CHANNEL_WORKER);
    if (channel->role == CHANNEL_WORKER)
        socket_set(channel->socket, ZMQ_TCP_MAXRT, 1000 * UNACKNOWLEDGED_TCP_SECONDS);
    if (*dialler->secret.text) {
        struct key public;
        zmq_curve_public(public.text, dialler->secret.text);
        socket_set_text(channel->socket, ZMQ_CURVE_SERVERKEY, dialler->master_key.text);
        socket_set_text(channel->socket, ZMQ_CURVE_PUBLICKEY, public.text);
        socket_set_text(channel->socket, ZMQ_CURVE_SECRETKEY, dialler->secret.text);
    }
    dialler->link = channel_new_link(channel, (Lloyd__Frame__Role)channel->role);
    dialler->connected = false;
    dialler->silent_ticks = dialler->hang_ups = 0;
    return endpoint_connect(channel->socket, channel->endpoint, error);
}

static enum channel_result hang_up(struct dialler *dialler, struct error *error)
{
    struct channel *channel = &dialler->channel;
    link_free(&dialler->link);
    channel_close_socket(channel, 0);
    if (channel->role == CHANNEL_WORKER && dialler->loss == CHANNEL_REFUSED)
        dialler->not_before = clock_seconds() + SECONDS_AFTER_REFUSAL;
    channel->has_loss = false;
    *error = dialler->why;
    return dialler->loss;
}

static bool send_message(struct channel *channel, const struct message *message)
{
    struct dialler *dialler = (struct dialler *)channel;
    struct error error;
    if (!channel->socket && !channel->has_loss && clock_seconds() >= dialler->not_before &&
        !dial(dialler, &error))
        lose(dialler, CHANNEL_REFUSED, "%s", error.message);
    if (!channel->socket || channel->has_loss)
        return false;
    const bool sent = link_send(&dialler->link, message);
    check_link(dialler);
    return sent;
}

/* Whether it shows that the connection is of no use. */
static bool is_refusal(struct dialler *dialler, const Lloyd__Frame *frame)
{
    const struct channel *channel = &dialler->channel;
    if (frame && frame->version != LLOYD__PROTOCOL__PROTOCOL_CURRENT)
        lose(dialler, CHANNEL_REFUSED,
             "the master at %s speaks another version of the protocol: %u, and this is %d",
             channel->endpoint, frame->version, LLOYD__PROTOCOL__PROTOCOL_CURRENT);
    else if (!frame || frame->role != LLOYD__FRAME__ROLE__MASTER)
        lose(dialler, CHANNEL_REFUSED, "what answers at %s is not a master", channel->endpoint);
    else if (frame->kind == LLOYD__FRAME__KIND__REFUSAL)
        lose(dialler, CHANNEL_REFUSED, "the master at %s refused this %s: %s", channel->endpoint,
             channel_role_name(channel->role), frame->reason);
    else
        return false;
    return true;
}

static enum channel_result receive_message(struct channel *channel, struct message *message,
                                           struct error *error)
{
    struct dialler *dialler = (struct dialler *)channel;
    struct arrival arrival;
    if (!channel->socket || dialler->link.fault ||
        !arrival_receive(channel->socket, false, &arrival))
        return channel->has_loss ? hang_up(dialler, error) : CHANNEL_EMPTY;
    dialler->silent_ticks = 0;
    const bool refused = is_refusal(dialler, arrival.frame);
    const bool whole = !refused && link_take(&dialler->link, &arrival, message);
    arrival_free(&arrival);
    check_link(dialler);
    return refused ? hang_up(dialler, error) : whole ? CHANNEL_MESSAGE : CHANNEL_BUSY;
}

static void forget(struct channel *channel, uint64_t peer)
{
    (void)peer;
    link_forget(&((struct dialler *)channel)->link);
}

static void on_key_refused(struct dialler *dialler, enum gate_verdict verdict)
{
    const struct channel *channel = &dialler->channel;
    const char *role = channel_role_name(channel->role);
    const char *other = channel_role_name(channel_other_role(channel->role));
    if (verdict == GATE_OTHER_ROLE)
        lose(dialler, CHANNEL_REFUSED,
             "the master at %s refused this key, which is for its other socket: either this is "
             "the socket for %ss, or the key is a %s's",
             channel->endpoint, other, other);
    else
        lose(dialler, CHANNEL_REFUSED,
             "the master at %s refused this key: its .pub file must be in the master's --%s-keys",
             channel->endpoint, role);
}

static void on_event(struct channel *channel, int event, int value)
{
    struct dialler *dialler = (struct dialler *)channel;
    switch (event) {
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
        dialler->connected = dialler->ever_connected = true;
        break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        on_key_refused(dialler, value);
        break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        lose(dialler, CHANNEL_REFUSED, "what answers at %s is not a master", channel->endpoint);
        break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
        /* So does a proxy whose master is down, which is likelier if the key has worked before. */
        if (*dialler->secret.text && ++dialler->hang_ups == HANG_UPS_FOR_A_WRONG_KEY)
            lose(dialler, dialler->ever_connected ? CHANNEL_LOST : CHANNEL_REFUSED,
                 "%s hangs up during the handshake: check that a master listens there, and that "
                 "--master-key is its public key",
                 channel->endpoint);
        break;
    default:
        if (dialler->connected)
            lose(dialler, CHANNEL_LOST, "the master at %s closed the connection",
                 channel->endpoint);
    }
}

static void on_tick(struct channel *channel)
{
    struct dialler *dialler = (struct dialler *)channel;
    if (!channel->socket || channel_has_input(channel))
        return;
    const unsigned patience =
        channel->role == CHANNEL_WORKER ? WORKERS_TICKS_OF_SILENCE : TICKS_OF_SILENCE;
    dialler->silent_ticks++;
    if (!dialler->connected && dialler->silent_ticks >= TICKS_TO_CONNECT)
        lose(dialler, CHANNEL_LOST, "no master answers at %s", channel->endpoint);
    else if (dialler->silent_ticks >= patience)
        lose(dialler, CHANNEL_LOST, "the master at %s stopped answering", channel->endpoint);
}

static void clear(struct channel *channel)
{
    link_free(&((struct dialler *)channel)->link);
}

static bool read_keys(struct dialler *dialler, const struct channel_options *options,
                      struct error *error)
{
    if (!endpoint_needs_keys(options->endpoint))
        return true;
    if (!options->key || !options->master_key)
        return error_set(error, ERROR_UNREACHABLE,
                         "%s: tcp:// needs --key and --master-key; 'lloyd keygen' makes keys",
                         options->endpoint);
    return key_read_secret(options->key, &dialler->secret, error) &&
           key_read_public(options->master_key, &dialler->master_key, error);
}

struct channel *dialler_open(void *zmq_context, const struct channel_options *options,
                             struct error *error)
{
    static const struct end end = {send_message, receive_message, forget, on_event, on_tick, clear};
    struct dialler *dialler = alloc_zeroed(1, sizeof *dialler);
    if (channel_init(&dialler->channel, &end, zmq_context, options, error) &&
        read_keys(dialler, options, error) && dial(dialler, error))
        return &dialler->channel;
    channel_close(&dialler->channel);
    return NULL;
}
