#include "common/net/transfers.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/wire/wire.h"

static struct message share(const struct message *message)
{
    return (struct message){message->peer, buffer_retain(message->head),
                            buffer_retain(message->body)};
}

void transfers_queue(struct transfers *transfers, const struct message *message)
{
    transfers->queue = alloc_reserve(transfers->queue, &transfers->capacity, transfers->count + 1,
                                     sizeof *message);
    transfers->queue[transfers->count++] = share(message);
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

bool transfers_receive(struct transfers *transfers, const Lloyd__Frame *frame,
                       const struct buffer *chunk, struct message *message)
{
    struct message *arriving = &transfers->arriving;
    if (frame->offset == 0 && frame->size <= WIRE_MAX_BYTES) {
        message_release(arriving);
        arriving->head = buffer_copy(frame->head.data, frame->head.len);
        arriving->body = buffer_new(frame->size);
        transfers->arrived = 0;
    }
    if (!arriving->body || frame->offset != transfers->arrived ||
        chunk->size > arriving->body->size - transfers->arrived) {
        message_release(arriving);
        return false;
    }
    memcpy(arriving->body->bytes + transfers->arrived, chunk->bytes, chunk->size);
    transfers->arrived += chunk->size;
    if (transfers->arrived < arriving->body->size)
        return false;
    message->head = arriving->head;
    message->body = arriving->body;
    *arriving = (struct message){0};
    return true;
}

bool transfers_idle(const struct transfers *transfers)
{
    return !transfers->count && !transfers->unacknowledged && !transfers->arriving.body;
}

void transfers_free(struct transfers *transfers)
{
    for (size_t i = 0; i < transfers->count; i++)
        message_release(&transfers->queue[i]);
    free(transfers->queue);
    message_release(&transfers->arriving);
    *transfers = (struct transfers){0};
}
