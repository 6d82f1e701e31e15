/* The large messages on their way to and from one peer, in chunks under a byte window, as
 * frame.proto lays down. This is bookkeeping only; link.c does the sending. */
#pragma once

#include "common/base/numbers.h"
#include "common/wire/core.h"
#include "proto/frame.pb-c.h"

#define CHUNK_BYTES MIB
#define WINDOW_BYTES (8 * MIB)

struct incoming {
    struct buffer *head; /* NULL if nothing is arriving */
    uint8_t *bytes;
    size_t count, capacity, total;
};

/* A zeroed one is idle. */
struct transfers {
    struct message *queue;
    size_t count, capacity;
    size_t queued_bytes;
    size_t sent; /* of the first body in the queue */
    size_t unacknowledged;
    struct incoming arriving;
};

/* Shares the message's buffers. */
void transfers_queue(struct transfers *transfers, const struct message *message);

/* If the window has room, gives the next chunk: a range of the message, which the caller releases.
 */
bool transfers_next(struct transfers *transfers, struct message *message, size_t *offset,
                    size_t *size);

void transfers_acknowledged(struct transfers *transfers, size_t size);

/* Takes in a chunk, and shares `head` if it is the first. If that completes a message, hands over
 * its head and body. A chunk that does not continue the last one is dropped, with what had arrived.
 */
bool transfers_receive(struct transfers *transfers, const Lloyd__Frame *frame, struct buffer *head,
                       const struct buffer *chunk, struct message *message);

void transfers_drop_arriving(struct transfers *transfers);
void transfers_free(struct transfers *transfers);
