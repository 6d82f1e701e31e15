#include "common/net/transfers.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* A larger body gets its memory as it arrives, and not for being announced. */
#define TRUSTED_BYTES (32 * MIB)

static struct message share(const struct message *message)
{
    return (struct message){.head = buffer_retain(message->head),
                            .body = buffer_retain(message->body)};
}

void transfers_queue(struct transfers *transfers, const struct message *message)
{
    transfers->queue = alloc_reserve(transfers->queue, &transfers->capacity, transfers->count + 1,
                                     sizeof *message);
    transfers->queue[transfers->count++] = share(message);
    transfers->queued_bytes += message->head->size + message->body->size;
}

bool transfers_next(struct transfers *transfers, struct message *message, size_t *offset,
                    size_t *size)
{
    if (transfers->count == 0 || transfers->unacknowledged + CHUNK_BYTES > WINDOW_BYTES)
        return false;
    *message = share(transfers->queue);
    *offset = transfers->sent;
    *size = MIN(message->body->size - *offset, CHUNK_BYTES);
    transfers->sent += *size;
    transfers->unacknowledged += *size;
    if (transfers->sent == message->body->size) {
        transfers->queued_bytes -= message->head->size + message->body->size;
        message_release(transfers->queue);
        memmove(transfers->queue, transfers->queue + 1, --transfers->count * sizeof *message);
        transfers->sent = 0;
    }
    return true;
}

void transfers_acknowledged(struct transfers *transfers, size_t size)
{
    transfers->unacknowledged -= MIN(size, transfers->unacknowledged);
}

static void append(struct incoming *body, const struct buffer *chunk)
{
    const size_t needed = body->count + chunk->size;
    if (needed > body->capacity) {
        body->capacity = MIN(2 * needed, body->total);
        body->bytes = alloc_resize(body->bytes, body->capacity, 1);
    }
    memcpy(body->bytes + body->count, chunk->bytes, chunk->size);
    body->count = needed;
}

bool transfers_receive(struct transfers *transfers, const Lloyd__Frame *frame, struct buffer *head,
                       const struct buffer *chunk, struct message *message)
{
    struct incoming *arriving = &transfers->arriving;
    if (frame->offset == 0) {
        transfers_drop_arriving(transfers);
        arriving->head = buffer_retain(head);
        arriving->total = frame->size;
        arriving->capacity = MIN(frame->size, TRUSTED_BYTES);
        arriving->bytes = alloc_array(arriving->capacity, 1);
    }
    if (!arriving->head || frame->offset != arriving->count ||
        chunk->size > arriving->total - arriving->count) {
        transfers_drop_arriving(transfers);
        return false;
    }
    append(arriving, chunk);
    if (arriving->count < arriving->total)
        return false;
    message->head = arriving->head;
    message->body = buffer_wrap(arriving->bytes, arriving->total, free, arriving->bytes);
    *arriving = (struct incoming){0};
    return true;
}

void transfers_drop_arriving(struct transfers *transfers)
{
    buffer_release(transfers->arriving.head);
    free(transfers->arriving.bytes);
    transfers->arriving = (struct incoming){0};
}

void transfers_free(struct transfers *transfers)
{
    for (size_t i = 0; i < transfers->count; i++)
        message_release(&transfers->queue[i]);
    free(transfers->queue);
    transfers_drop_arriving(transfers);
    *transfers = (struct transfers){0};
}
