/* Putting messages together from any frames. */
#include <assert.h>
#include <string.h>

#include "common/net/link.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/play.pb-c.h"

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    return mutator_change(&lloyd__traffic__descriptor, bytes, size, most, seed);
}

static bool ends_with(const struct buffer *body, const struct buffer *chunk)
{
    return body->size >= chunk->size &&
           memcmp(body->bytes + body->size - chunk->size, chunk->bytes, chunk->size) == 0;
}

static void take(struct link *link, const Lloyd__Frame *frame, ProtobufCBinaryData chunk)
{
    const struct arrival arrival = {frame, .chunk = buffer_copy(chunk.data, chunk.len)};
    struct message message = {0};
    if (link_take(link, &arrival, &message)) {
        const size_t offset = frame->kind == LLOYD__FRAME__KIND__CHUNK ? frame->offset : 0;
        assert(message.head && (message.body ? message.body->size : 0) == offset + chunk.len);
        assert(!message.body || ends_with(message.body, arrival.chunk));
        message_release(&message);
    }
    buffer_release(arrival.chunk);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    const Lloyd__Traffic *traffic =
        mutator_unpack(&arena, &lloyd__traffic__descriptor, bytes, size);
    struct link link = {.role = LLOYD__FRAME__ROLE__MASTER};
    for (size_t a = 0; a < traffic->n_arrivals && !link.fault; a++)
        if (traffic->arrivals[a]->frame)
            take(&link, traffic->arrivals[a]->frame, traffic->arrivals[a]->chunk);
    link_free(&link);
    arena_free(&arena);
    return 0;
}
