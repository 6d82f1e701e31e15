/* One connection's messages, cut into frames and put together again, within limits on the bytes
 * that it may hold. A link lasts no longer than its connection. */
#pragma once

#include "common/net/frames.h"
#include "common/net/transfers.h"

#define MOST_HEAD_BYTES (128 * MIB)
/* Frames that the peer has not read. */
#define MOST_UNREAD_BYTES (256 * MIB)

/* Its owner sets the first group of fields, and zeroes the rest. */
struct link {
    void *socket;              /* borrowed; NULL once the connection has closed */
    struct buffer *routing_id; /* on a ROUTER; owned */
    Lloyd__Frame__Role role;   /* this end's */
    size_t most_queued_bytes;  /* of large messages that wait for the window */

    struct transfers transfers;
    uint8_t *preamble; /* what has arrived of a long head */
    size_t preamble_size, preamble_capacity;
    struct buffer *unread; /* a count of bytes, shared with libzmq's thread */
    uint64_t frames_sent, chunks_received;
    char *fault; /* once set, the connection is of no more use, and this says why */
};

void link_free(struct link *link);

/* Shares the message's buffers. Returns false if the peer is gone, or on a fault. */
bool link_send(struct link *link, const struct message *message);

/* Both return false if the peer is gone. A ping is a frame that means nothing. */
bool link_ping(struct link *link);
bool link_refuse(struct link *link, const char *reason);

/* Takes in a well-formed frame. If that completes a message, hands over its head and body. */
bool link_take(struct link *link, const struct arrival *arrival, struct message *message);

/* Abandons the large messages under way. */
void link_forget(struct link *link);
