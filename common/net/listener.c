/* The master's end. A peer can choose its routing id, so that is never what it is known by: each
 * connection is a guest with a number of ours, which nothing is sent to once it has closed. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/net/complaints.h"
#include "common/net/endpoint.h"
#include "common/net/ends.h"
#include "common/net/gate.h"
#include "common/net/sockets.h"

/* The routing ids that libzmq makes are a zero and four bytes. */
#define ROUTING_ID_BYTES 5
/* Beyond these, a peer that sends faster than the master reads is made to wait. */
#define MOST_UNTAKEN_FRAMES 32
#define BACKLOG 1024
#define HANDSHAKE_SECONDS 10
#define UNACKNOWLEDGED_TCP_SECONDS 60
#define TICKS_FOR_A_CHUNK 300
#define TICKS_TO_READ_A_REFUSAL 2

struct guest {
    uint64_t peer;
    struct link link;
    int descriptor; /* libzmq's */
    struct key key; /* empty if the socket needs none */
    uint64_t digest;
    char address[64];
    bool dropped, closed, reported;
    uint64_t frames_at_tick, chunks_at_tick;
    unsigned stalled_ticks, dropped_ticks;
    struct guest *next;
};

struct listener {
    struct channel channel;
    bool bound;
    bool loss_is_overdue; /* it goes ahead of input, which might never let up */
    uint64_t last_peer;
    struct guest *guests;
    struct complaints complaints;
};

/* --- Leaving --- */

static bool is_present(const struct guest *guest)
{
    return !guest->dropped && !guest->closed;
}

static void mark_closed(struct listener *listener, struct guest *guest)
{
    guest->closed = listener->channel.has_loss = true;
    guest->link.socket = NULL;
}

static void drop(struct listener *listener, struct guest *guest, const char *reason)
{
    complain(&listener->complaints, "dropped a peer of the %ss' socket, at %s: %s",
             channel_role_name(listener->channel.role), guest->address, reason);
    guest->dropped = listener->channel.has_loss = true;
    link_refuse(&guest->link, reason);
    transfers_free(&guest->link.transfers);
}

static void remove_guest(struct guest **place)
{
    struct guest *guest = *place;
    *place = guest->next;
    link_free(&guest->link);
    free(guest);
}

/* A guest that was dropped stays on the list, to be ignored, until its connection has closed. */
static enum channel_result report_loss(struct listener *listener, struct message *message)
{
    for (struct guest **place = &listener->guests; *place;) {
        struct guest *guest = *place;
        if (!is_present(guest) && !guest->reported) {
            guest->reported = true;
            message->peer.id = guest->peer;
            return CHANNEL_LOST;
        }
        if (guest->closed)
            remove_guest(place);
        else
            place = &guest->next;
    }
    listener->channel.has_loss = listener->loss_is_overdue = false;
    return CHANNEL_BUSY;
}

static void on_event(struct channel *channel, int event, int descriptor)
{
    struct listener *listener = (struct listener *)channel;
    for (struct guest *guest = listener->guests; guest; guest = guest->next)
        if (event == ZMQ_EVENT_DISCONNECTED && guest->descriptor == descriptor)
            mark_closed(listener, guest);
}

/* --- Arriving --- */

static struct guest *add_guest(struct listener *listener, const struct arrival *arrival)
{
    struct channel *channel = &listener->channel;
    /* An earlier connection may have had its descriptor. */
    channel_take_events(channel);
    struct guest *guest = alloc_zeroed(1, sizeof *guest);
    guest->peer = ++listener->last_peer;
    guest->link = channel_new_link(channel, LLOYD__FRAME__ROLE__MASTER);
    guest->link.routing_id = buffer_copy(arrival->routing_id->bytes, arrival->routing_id->size);
    guest->descriptor = arrival_descriptor(arrival);
    snprintf(guest->address, sizeof guest->address, "%s",
             arrival_property(arrival, "Peer-Address"));
    if (channel->gate) {
        snprintf(guest->key.text, sizeof guest->key.text, "%s",
                 arrival_property(arrival, "User-Id"));
        guest->digest = key_digest(&guest->key);
    }
    guest->next = listener->guests;
    return listener->guests = guest;
}

static void check_key(struct listener *listener, struct guest *guest)
{
    const struct channel *channel = &listener->channel;
    if (channel->gate && !gate_admits(channel->gate, channel->role, &guest->key))
        drop(listener, guest, "its key was revoked");
}

static bool is_same_connection(const struct guest *guest, const struct arrival *arrival)
{
    return guest->descriptor == arrival_descriptor(arrival) &&
           (!guest->digest || strcmp(guest->key.text, arrival_property(arrival, "User-Id")) == 0);
}

static struct guest *find_sender(struct listener *listener, const struct arrival *arrival)
{
    const struct buffer *id = arrival->routing_id;
    for (struct guest *guest = listener->guests; guest; guest = guest->next) {
        const struct buffer *known = guest->link.routing_id;
        if (known->size != id->size || memcmp(known->bytes, id->bytes, id->size) != 0)
            continue;
        if (is_same_connection(guest, arrival))
            return guest;
        /* A ROUTER gives an id to another only after its holder has gone. */
        mark_closed(listener, guest);
    }
    struct guest *guest = add_guest(listener, arrival);
    if (id->size != ROUTING_ID_BYTES || id->bytes[0])
        drop(listener, guest, "it set its own routing id");
    else
        check_key(listener, guest);
    return guest;
}

static const char *objection_to(const Lloyd__Frame *frame, enum channel_role role)
{
    if (!frame)
        return "it sent a malformed frame";
    if (frame->version != LLOYD__PROTOCOL__PROTOCOL_CURRENT)
        return "it speaks another version of the protocol";
    if ((int)frame->role == (int)role)
        return NULL;
    if (frame->role == LLOYD__FRAME__ROLE__CLIENT)
        return "a client dialled the socket for workers, and needs the master's --clients address";
    if (frame->role == LLOYD__FRAME__ROLE__WORKER)
        return "a worker dialled the socket for clients, and needs the master's --workers address";
    return "it did not say whether it is a client or a worker";
}

static bool take(struct listener *listener, const struct arrival *arrival, struct message *message)
{
    struct guest *guest = find_sender(listener, arrival);
    if (guest->dropped || guest->reported)
        return false;
    const char *objection = objection_to(arrival->frame, listener->channel.role);
    if (!objection && link_take(&guest->link, arrival, message)) {
        message->peer.id = guest->peer;
        message->key = guest->digest;
        return true;
    }
    if (objection || guest->link.fault)
        drop(listener, guest, objection ? objection : guest->link.fault);
    return false;
}

/* What a peer sent before it closed comes before the news that it has. */
static enum channel_result receive_message(struct channel *channel, struct message *message,
                                           struct error *error)
{
    (void)error;
    struct listener *listener = (struct listener *)channel;
    struct arrival arrival;
    if (listener->loss_is_overdue || !arrival_receive(channel->socket, true, &arrival))
        return channel->has_loss ? report_loss(listener, message) : CHANNEL_EMPTY;
    const bool whole = take(listener, &arrival, message);
    arrival_free(&arrival);
    return whole ? CHANNEL_MESSAGE : CHANNEL_BUSY;
}

/* --- Sending --- */

static struct guest *find_guest(struct listener *listener, uint64_t peer)
{
    for (struct guest *guest = listener->guests; guest; guest = guest->next)
        if (guest->peer == peer)
            return is_present(guest) ? guest : NULL;
    return NULL;
}

static void on_send_failed(struct listener *listener, struct guest *guest)
{
    if (guest->link.fault)
        drop(listener, guest, guest->link.fault);
    else
        mark_closed(listener, guest);
}

static bool send_message(struct channel *channel, const struct message *message)
{
    struct listener *listener = (struct listener *)channel;
    struct guest *guest = find_guest(listener, message->peer.id);
    const bool sent = guest && link_send(&guest->link, message);
    if (guest && !sent)
        on_send_failed(listener, guest);
    return sent;
}

static void forget(struct channel *channel, uint64_t peer)
{
    struct guest *guest = find_guest((struct listener *)channel, peer);
    if (guest)
        link_forget(&guest->link);
}

/* --- Every second --- */

static void check_guest(struct listener *listener, struct guest *guest)
{
    struct link *link = &guest->link;
    const bool stalled = (link->transfers.arriving.head || link->preamble_size) &&
                         link->chunks_received == guest->chunks_at_tick;
    guest->stalled_ticks = stalled ? guest->stalled_ticks + 1 : 0;
    if (guest->stalled_ticks > TICKS_FOR_A_CHUNK)
        drop(listener, guest, "it stopped halfway through a large message");
    else if (link->frames_sent == guest->frames_at_tick && !link_ping(link))
        on_send_failed(listener, guest);
    else
        check_key(listener, guest);
    guest->frames_at_tick = link->frames_sent;
    guest->chunks_at_tick = link->chunks_received;
}

/* A ROUTER has no call to close one connection, and nothing else frees what is queued for it. The
 * descriptor is the guest's for as long as a frame can be routed there. */
static void cut_off(struct listener *listener, struct guest *guest)
{
    if (link_refuse(&guest->link, "it was dropped"))
        shutdown(guest->descriptor, SHUT_RDWR);
    else
        mark_closed(listener, guest);
}

static void on_tick(struct channel *channel)
{
    struct listener *listener = (struct listener *)channel;
    if (channel->gate && listener->guests)
        gate_refresh(channel->gate, channel->role);
    channel_take_events(channel);
    listener->loss_is_overdue = channel->has_loss;
    for (struct guest *guest = listener->guests; guest; guest = guest->next) {
        if (is_present(guest))
            check_guest(listener, guest);
        else if (!guest->closed && ++guest->dropped_ticks >= TICKS_TO_READ_A_REFUSAL)
            cut_off(listener, guest);
    }
}

/* --- Opening and closing --- */

static void clear(struct channel *channel)
{
    struct listener *listener = (struct listener *)channel;
    while (listener->guests)
        remove_guest(&listener->guests);
    if (listener->bound)
        endpoint_remove(channel->endpoint);
}

static bool start_listening(struct channel *channel, const struct channel_options *options,
                            struct error *error)
{
    if (!channel_open_socket(channel, ZMQ_ROUTER, error))
        return false;
    socket_set(channel->socket, ZMQ_ROUTER_MANDATORY, true);
    socket_set(channel->socket, ZMQ_RCVHWM, MOST_UNTAKEN_FRAMES);
    socket_set(channel->socket, ZMQ_BACKLOG, BACKLOG);
    socket_set(channel->socket, ZMQ_HANDSHAKE_IVL, 1000 * HANDSHAKE_SECONDS);
    /* These find a host that has vanished, the second even if it never spoke. */
    socket_set(channel->socket, ZMQ_TCP_MAXRT, 1000 * UNACKNOWLEDGED_TCP_SECONDS);
    socket_set(channel->socket, ZMQ_TCP_KEEPALIVE, true);
    socket_set(channel->socket, ZMQ_TCP_KEEPALIVE_IDLE, UNACKNOWLEDGED_TCP_SECONDS);
    if (endpoint_needs_keys(channel->endpoint)) {
        channel->gate = options->gate;
        if (!gate_guard(channel->gate, channel->socket, options, error))
            return false;
        sentry_add(channel->sentry, gate_socket(channel->gate), ALERT_GATE);
    }
    return endpoint_bind(channel->socket, channel->endpoint, error);
}

struct channel *listener_open(void *zmq_context, const struct channel_options *options,
                              struct error *error)
{
    static const struct end end = {send_message, receive_message, forget, on_event, on_tick, clear};
    struct listener *listener = alloc_zeroed(1, sizeof *listener);
    listener->bound = channel_init(&listener->channel, &end, zmq_context, options, error) &&
                      start_listening(&listener->channel, options, error);
    if (listener->bound)
        return &listener->channel;
    channel_close(&listener->channel);
    return NULL;
}
