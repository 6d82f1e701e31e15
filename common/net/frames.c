#include "common/net/frames.h"

#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/wire/wire.h"

static void close_part(void *part)
{
    zmq_msg_close(part);
    free(part);
}

size_t parts_receive(void *socket, struct buffer **parts, size_t wanted)
{
    size_t count = 0;
    for (bool more = true; more; count++) {
        zmq_msg_t *part = alloc_zeroed(1, sizeof *part);
        zmq_msg_init(part);
        if (TEMP_FAILURE_RETRY(zmq_msg_recv(part, socket, ZMQ_DONTWAIT)) < 0) {
            close_part(part);
            break;
        }
        more = zmq_msg_more(part);
        if (count < wanted)
            parts[count] = buffer_wrap(zmq_msg_data(part), zmq_msg_size(part), close_part, part);
        else
            close_part(part);
    }
    for (size_t i = count; i < wanted; i++)
        parts[i] = NULL;
    return count;
}

void parts_release(struct buffer **parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_release(parts[i]);
}

bool arrival_receive(void *socket, bool routed, struct arrival *arrival)
{
    enum {
        ROUTING_ID,
        FRAME,
        CHUNK,
        PARTS
    };
    struct buffer *parts[PARTS] = {0};
    const size_t first = routed ? ROUTING_ID : FRAME;
    const size_t count = parts_receive(socket, parts + first, PARTS - first);
    *arrival = (struct arrival){
        .routing_id = parts[ROUTING_ID], .packed = parts[FRAME], .chunk = parts[CHUNK]};
    if (count == PARTS - first)
        arrival->frame = wire_unpack(&arrival->arena, &lloyd__frame__descriptor, arrival->packed,
                                     &(struct error){0});
    return count > 0;
}

void arrival_free(struct arrival *arrival)
{
    buffer_release(arrival->routing_id);
    buffer_release(arrival->packed);
    buffer_release(arrival->chunk);
    arena_free(&arrival->arena);
}

/* Not the routing id: in libzmq 4.3.4 it has no metadata if the message was prefetched. */
static const zmq_msg_t *part_with_metadata(const struct arrival *arrival)
{
    return arrival->packed->owner;
}

const char *arrival_property(const struct arrival *arrival, const char *name)
{
    const char *value = zmq_msg_gets(part_with_metadata(arrival), name);
    return value ? value : "";
}

int arrival_descriptor(const struct arrival *arrival)
{
    return zmq_msg_get(part_with_metadata(arrival), ZMQ_SRCFD);
}
