#include "common/net/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/net/endpoint.h"
#include "common/net/transfers.h"
#include "common/wire/wire.h"

#define LINGER_MILLISECONDS 200
#define MOST_PART_BYTES (16 * MIB)
/* The routing ids that libzmq makes are a zero and four bytes. */
#define ROUTING_ID_BYTES 5

struct link {
    uint64_t peer;
    struct transfers transfers;
    struct link *next;
};

struct channel {
    void *socket;
    char *bound; /* the endpoint, if it listens */
    bool in_process;
    struct link *links; /* to the peers with a large message under way */
};

static void set_option(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}

struct channel *channel_open(void *zmq_context, enum channel_role role, const char *endpoint,
                             struct error *error)
{
    const bool listens = role == CHANNEL_LISTEN;
    void *socket = zmq_socket(zmq_context, listens ? ZMQ_ROUTER : ZMQ_DEALER);
    if (!socket) {
        error_set(error, ERROR_FAILED, "cannot open a socket: %s", zmq_strerror(errno));
        return NULL;
    }
    /* High-water marks count messages and drop them. The window counts bytes, and does not. */
    set_option(socket, ZMQ_SNDHWM, 0);
    set_option(socket, ZMQ_RCVHWM, 0);
    set_option(socket, ZMQ_LINGER, LINGER_MILLISECONDS);
    set_option(socket, listens ? ZMQ_ROUTER_MANDATORY : ZMQ_IMMEDIATE, role != CHANNEL_DIAL);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){MOST_PART_BYTES}, sizeof(int64_t));
    if (!(listens ? endpoint_bind : endpoint_connect)(socket, endpoint, error)) {
        zmq_close(socket);
        return NULL;
    }
    struct channel *channel = alloc_zeroed(1, sizeof *channel);
    channel->socket = socket;
    channel->bound = listens ? alloc_printf("%s", endpoint) : NULL;
    channel->in_process = endpoint_is_in_process(endpoint);
    return channel;
}

void channel_close(struct channel *channel)
{
    if (!channel)
        return;
    while (channel->links)
        channel_forget(channel, channel->links->peer);
    if (channel->bound)
        endpoint_remove(channel->bound);
    zmq_close(channel->socket);
    free(channel->bound);
    free(channel);
}

static struct link **find_link(struct channel *channel, uint64_t peer)
{
    struct link **link = &channel->links;
    while (*link && (*link)->peer != peer)
        link = &(*link)->next;
    return link;
}

static struct transfers *transfers_with(struct channel *channel, uint64_t peer)
{
    struct link **link = find_link(channel, peer);
    if (!*link) {
        *link = alloc_zeroed(1, sizeof **link);
        (*link)->peer = peer;
    }
    return &(*link)->transfers;
}

void channel_forget(struct channel *channel, uint64_t peer)
{
    struct link **place = find_link(channel, peer), *link = *place;
    if (link) {
        *place = link->next;
        transfers_free(&link->transfers);
        free(link);
    }
}

/* --- Sending --- */

static void release_hint(void *bytes, void *buffer)
{
    (void)bytes;
    buffer_release(buffer);
}

static bool send_part(struct channel *channel, struct buffer *buffer, size_t offset, size_t size,
                      int flags)
{
    zmq_msg_t part;
    if (size)
        zmq_msg_init_data(&part, buffer->bytes + offset, size, release_hint, buffer_retain(buffer));
    else
        zmq_msg_init(&part);
    if (TEMP_FAILURE_RETRY(zmq_msg_send(&part, channel->socket, flags | ZMQ_DONTWAIT)) >= 0)
        return true;
    zmq_msg_close(&part);
    return false;
}

/* Sends a frame with `size` bytes of the message's body, from the frame's offset. */
static bool send_frame(struct channel *channel, Lloyd__Frame frame, const struct message *message,
                       size_t size)
{
    if (channel->bound &&
        TEMP_FAILURE_RETRY(zmq_send(channel->socket, &message->peer.id, ROUTING_ID_BYTES,
                                    ZMQ_SNDMORE | ZMQ_DONTWAIT)) < 0)
        return false;
    frame.version = LLOYD__PROTOCOL__PROTOCOL_CURRENT;
    if (message->head && frame.offset == 0)
        frame.head = (ProtobufCBinaryData){message->head->size, message->head->bytes};
    struct buffer *packed = wire_pack(&frame);
    const bool sent = send_part(channel, packed, 0, packed->size, ZMQ_SNDMORE) &&
                      send_part(channel, message->body, frame.offset, size, 0);
    buffer_release(packed);
    return sent;
}

static Lloyd__Frame new_frame(Lloyd__Frame__Kind kind, size_t size, size_t offset)
{
    Lloyd__Frame frame = LLOYD__FRAME__INIT;
    frame.kind = kind;
    frame.size = size;
    frame.offset = offset;
    return frame;
}

/* Fills the window, and lets go of a link that has nothing more to do. */
static bool send_chunks(struct channel *channel, uint64_t peer)
{
    struct transfers *transfers = transfers_with(channel, peer);
    struct message message;
    size_t offset = 0, size = 0;
    bool sent = true;
    while (sent && transfers_next(transfers, &message, &offset, &size)) {
        const Lloyd__Frame frame = new_frame(LLOYD__FRAME__KIND__CHUNK, message.body->size, offset);
        sent = send_frame(channel, frame, &message, size);
        message_release(&message);
    }
    if (!sent || transfers_idle(transfers))
        channel_forget(channel, peer);
    return sent;
}

bool channel_send(struct channel *channel, const struct message *message)
{
    const size_t size = message->body ? message->body->size : 0;
    /* Within a process only a pointer travels, so nothing can wait behind it. */
    if (size <= CHUNK_BYTES || channel->in_process)
        return send_frame(channel, new_frame(LLOYD__FRAME__KIND__WHOLE, size, 0), message, size);
    transfers_queue(transfers_with(channel, message->peer.id), message);
    return send_chunks(channel, message->peer.id);
}

/* --- Receiving --- */

static void close_part(void *part)
{
    zmq_msg_close(part);
    free(part);
}

/* Returns how many parts the next ZeroMQ message had, and keeps the first `wanted`. */
static size_t receive_parts(struct channel *channel, struct buffer **parts, size_t wanted)
{
    size_t count = 0;
    for (bool more = true; more; count++) {
        zmq_msg_t *part = alloc_zeroed(1, sizeof *part);
        zmq_msg_init(part);
        if (TEMP_FAILURE_RETRY(zmq_msg_recv(part, channel->socket, ZMQ_DONTWAIT)) < 0) {
            close_part(part);
            break;
        }
        more = zmq_msg_more(part);
        if (count < wanted)
            parts[count] = buffer_wrap(zmq_msg_data(part), zmq_msg_size(part), close_part, part);
        else
            close_part(part);
    }
    return count;
}

static enum channel_result take_frame(struct channel *channel, const Lloyd__Frame *frame,
                                      struct buffer *chunk, struct message *message)
{
    const struct message reply = {.peer = message->peer};
    const uint64_t peer = message->peer.id;
    if (frame->version != LLOYD__PROTOCOL__PROTOCOL_CURRENT) {
        if (channel->bound)
            send_frame(channel, new_frame(LLOYD__FRAME__KIND__WHOLE, 0, 0), &reply, 0);
        return CHANNEL_WRONG_VERSION;
    }
    if (frame->kind == LLOYD__FRAME__KIND__WHOLE) {
        message->head = buffer_copy(frame->head.data, frame->head.len);
        message->body = chunk->size ? buffer_retain(chunk) : NULL;
        return CHANNEL_MESSAGE;
    }
    bool whole = false;
    if (frame->kind == LLOYD__FRAME__KIND__CHUNK) {
        whole = transfers_receive(transfers_with(channel, peer), frame, chunk, message);
        send_frame(channel, new_frame(LLOYD__FRAME__KIND__ACKNOWLEDGEMENT, chunk->size, 0), &reply,
                   0);
    } else if (frame->kind == LLOYD__FRAME__KIND__ACKNOWLEDGEMENT) {
        transfers_acknowledged(transfers_with(channel, peer), frame->size);
    }
    send_chunks(channel, peer);
    return whole ? CHANNEL_MESSAGE : CHANNEL_BUSY;
}

enum channel_result channel_receive(struct channel *channel, struct message *message)
{
    enum {
        ROUTING_ID,
        FRAME,
        CHUNK,
        PARTS
    };
    struct buffer *parts[PARTS] = {0};
    const size_t first = channel->bound ? ROUTING_ID : FRAME;
    const size_t count = receive_parts(channel, parts + first, PARTS - first);
    enum channel_result result = count ? CHANNEL_BUSY : CHANNEL_EMPTY;

    *message = (struct message){0};
    const struct buffer *id = parts[ROUTING_ID];
    if (count == PARTS - first && (!id || id->size == ROUTING_ID_BYTES)) {
        if (id)
            memcpy(&message->peer.id, id->bytes, ROUTING_ID_BYTES);
        struct arena arena = {0};
        const Lloyd__Frame *frame =
            wire_unpack(&arena, &lloyd__frame__descriptor, parts[FRAME], &(struct error){0});
        if (frame)
            result = take_frame(channel, frame, parts[CHUNK], message);
        arena_free(&arena);
    }
    for (size_t i = 0; i < PARTS; i++)
        buffer_release(parts[i]);
    return result;
}

void channel_wait(struct channel *channel, int milliseconds)
{
    zmq_poll(&(zmq_pollitem_t){.socket = channel->socket, .events = ZMQ_POLLIN}, 1, milliseconds);
}

static int get_option(struct channel *channel, int option)
{
    int value = 0;
    size_t size = sizeof value;
    TEMP_FAILURE_RETRY(zmq_getsockopt(channel->socket, option, &value, &size));
    return value;
}

int channel_descriptor(struct channel *channel)
{
    return get_option(channel, ZMQ_FD);
}

bool channel_has_input(struct channel *channel)
{
    return get_option(channel, ZMQ_EVENTS) & ZMQ_POLLIN;
}
