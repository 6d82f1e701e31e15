#include "common/net/link.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/wire/wire.h"

#define KIND(name) LLOYD__FRAME__KIND__##name

/* What a frame costs in libzmq's queue, besides its bytes. */
#define FRAME_OVERHEAD_BYTES 512

void link_free(struct link *link)
{
    transfers_free(&link->transfers);
    buffer_release(link->routing_id);
    buffer_release(link->unread);
    free(link->preamble);
    free(link->fault);
    *link = (struct link){0};
}

/* Takes the text. Returns false. */
static bool fail(struct link *link, char *fault)
{
    free(link->fault);
    link->fault = fault;
    return false;
}

/* --- Counting what is unread --- */

/* libzmq counts only messages, but says when it is done with one. */
struct parcel {
    struct buffer *contents, *unread;
    size_t charge;
};

static atomic_size_t *count_in(const struct buffer *unread)
{
    return (atomic_size_t *)unread->bytes;
}

static void free_parcel(void *bytes, void *hint)
{
    (void)bytes;
    struct parcel *parcel = hint;
    atomic_fetch_sub(count_in(parcel->unread), parcel->charge);
    buffer_release(parcel->contents);
    buffer_release(parcel->unread);
    free(parcel);
}

static struct parcel *new_parcel(struct link *link, struct buffer *contents, size_t size)
{
    if (!link->unread) {
        link->unread = buffer_new(sizeof(atomic_size_t));
        atomic_init(count_in(link->unread), 0);
    }
    struct parcel *parcel = alloc_zeroed(1, sizeof *parcel);
    *parcel = (struct parcel){buffer_retain(contents), buffer_retain(link->unread),
                              size + FRAME_OVERHEAD_BYTES};
    atomic_fetch_add(count_in(link->unread), parcel->charge);
    return parcel;
}

/* --- Sending --- */

static bool send_part(struct link *link, struct buffer *buffer, size_t offset, size_t size,
                      int flags)
{
    zmq_msg_t part;
    if (size)
        zmq_msg_init_data(&part, buffer->bytes + offset, size, free_parcel,
                          new_parcel(link, buffer, size));
    else
        zmq_msg_init(&part);
    if (TEMP_FAILURE_RETRY(zmq_msg_send(&part, link->socket, flags | ZMQ_DONTWAIT)) >= 0)
        return true;
    zmq_msg_close(&part);
    return false;
}

/* Sends a frame with `size` bytes of the body, from the frame's offset. */
static bool send_frame(struct link *link, Lloyd__Frame frame, struct buffer *body, size_t size)
{
    const struct buffer *id = link->routing_id;
    if (!link->socket)
        return false;
    if (id && TEMP_FAILURE_RETRY(
                  zmq_send(link->socket, id->bytes, id->size, ZMQ_SNDMORE | ZMQ_DONTWAIT)) < 0)
        return false;
    frame.version = LLOYD__PROTOCOL__PROTOCOL_CURRENT;
    frame.role = link->role;
    struct buffer *packed = wire_pack(&frame);
    const bool sent = send_part(link, packed, 0, packed->size, ZMQ_SNDMORE) &&
                      send_part(link, body, frame.offset, size, 0);
    buffer_release(packed);
    link->frames_sent++;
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

static bool send_bare(struct link *link, Lloyd__Frame frame)
{
    return send_frame(link, frame, NULL, 0);
}

/* The same, with the message's head if the frame is its first. */
static bool send_share(struct link *link, Lloyd__Frame frame, const struct message *message,
                       size_t size)
{
    if (frame.offset == 0)
        frame.head = (ProtobufCBinaryData){message->head->size, message->head->bytes};
    while (frame.head.len > CHUNK_BYTES) {
        Lloyd__Frame preamble = new_frame(KIND(PREAMBLE), 0, 0);
        preamble.head = (ProtobufCBinaryData){CHUNK_BYTES, frame.head.data};
        if (!send_bare(link, preamble))
            return false;
        frame.head.data += CHUNK_BYTES;
        frame.head.len -= CHUNK_BYTES;
    }
    return send_frame(link, frame, message->body, size);
}

static bool fill_window(struct link *link)
{
    struct message message;
    size_t offset = 0, size = 0;
    bool sent = true;
    while (sent && transfers_next(&link->transfers, &message, &offset, &size)) {
        sent = send_share(link, new_frame(KIND(CHUNK), message.body->size, offset), &message, size);
        message_release(&message);
    }
    if (!sent)
        transfers_free(&link->transfers);
    return sent;
}

static bool has_room(struct link *link)
{
    if (link->unread && atomic_load(count_in(link->unread)) > MOST_UNREAD_BYTES)
        return fail(link, alloc_printf("over %zu MiB of messages were left unread",
                                       MOST_UNREAD_BYTES / MIB));
    if (link->transfers.queued_bytes > link->most_queued_bytes)
        return fail(link, alloc_printf("over %zu MiB of large messages were left unread",
                                       link->most_queued_bytes / MIB));
    return true;
}

bool link_send(struct link *link, const struct message *message)
{
    const size_t size = message->body ? message->body->size : 0;
    if (message->head->size > MOST_HEAD_BYTES)
        return fail(link, alloc_printf("a message has a head of %zu MiB, and the limit is %zu",
                                       divide_up(message->head->size, MIB), MOST_HEAD_BYTES / MIB));
    if (!has_room(link))
        return false;
    if (size <= CHUNK_BYTES)
        return send_share(link, new_frame(KIND(WHOLE), size, 0), message, size);
    transfers_queue(&link->transfers, message);
    return fill_window(link);
}

static bool acknowledge(struct link *link, size_t size)
{
    return has_room(link) && send_bare(link, new_frame(KIND(ACKNOWLEDGEMENT), size, 0));
}

bool link_ping(struct link *link)
{
    return acknowledge(link, 0);
}

bool link_refuse(struct link *link, const char *reason)
{
    Lloyd__Frame frame = new_frame(KIND(REFUSAL), 0, 0);
    frame.reason = (char *)reason;
    return send_bare(link, frame);
}

void link_forget(struct link *link)
{
    if (link->transfers.sent)
        send_bare(link, new_frame(KIND(ABANDONMENT), 0, 0));
    transfers_free(&link->transfers);
}

/* --- Receiving --- */

static bool extend_head(struct link *link, ProtobufCBinaryData piece)
{
    const size_t size = link->preamble_size + piece.len;
    if (size > MOST_HEAD_BYTES)
        return fail(link,
                    alloc_printf("a message has a head of over %zu MiB", MOST_HEAD_BYTES / MIB));
    link->preamble = alloc_reserve(link->preamble, &link->preamble_capacity, MAX(size, 1), 1);
    if (piece.len)
        memcpy(link->preamble + link->preamble_size, piece.data, piece.len);
    link->preamble_size = size;
    link->chunks_received += piece.len > 0;
    return true;
}

/* The preambles so far and the frame's own piece, or NULL on a fault. */
static struct buffer *finish_head(struct link *link, const Lloyd__Frame *frame)
{
    if (!extend_head(link, frame->head))
        return NULL;
    struct buffer *head = buffer_wrap(link->preamble, link->preamble_size, free, link->preamble);
    link->preamble = NULL;
    link->preamble_size = link->preamble_capacity = 0;
    return head;
}

static bool take_chunk(struct link *link, const struct arrival *arrival, struct message *message)
{
    const size_t size = arrival->frame->size;
    if (size > WIRE_MAX_BYTES)
        return fail(link, alloc_printf("a message has a body of %zu bytes, and the limit is %zu",
                                       size, WIRE_MAX_BYTES));
    link->chunks_received++;
    acknowledge(link, arrival->chunk->size);
    struct buffer *head = finish_head(link, arrival->frame);
    const bool whole = !link->fault && transfers_receive(&link->transfers, arrival->frame, head,
                                                         arrival->chunk, message);
    buffer_release(head);
    return whole;
}

bool link_take(struct link *link, const struct arrival *arrival, struct message *message)
{
    const Lloyd__Frame *frame = arrival->frame;
    switch (frame->kind) {
    case KIND(WHOLE):
        message->head = finish_head(link, frame);
        message->body =
            message->head && arrival->chunk->size ? buffer_retain(arrival->chunk) : NULL;
        return message->head != NULL;
    case KIND(PREAMBLE):
        extend_head(link, frame->head);
        return false;
    case KIND(CHUNK):
        return take_chunk(link, arrival, message);
    case KIND(ACKNOWLEDGEMENT):
        transfers_acknowledged(&link->transfers, frame->size);
        /* A peer could acknowledge what it has not read. */
        if (has_room(link))
            fill_window(link);
        return false;
    case KIND(ABANDONMENT):
        transfers_drop_arriving(&link->transfers);
        return false;
    default:
        return fail(link, alloc_printf("a frame is of an unknown kind"));
    }
}
