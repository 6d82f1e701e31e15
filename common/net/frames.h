/* Reading ZeroMQ messages, and the frames of frame.proto among them. Nothing here blocks. */
#pragma once

#include <stdbool.h>

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "proto/frame.pb-c.h"

/* Returns how many parts the next ZeroMQ message had, or 0 if there is none. Keeps the first
 * `wanted`, for parts_release(). */
size_t parts_receive(void *socket, struct buffer **parts, size_t wanted);
void parts_release(struct buffer **parts, size_t count);

/* A frame as it came. */
struct arrival {
    const Lloyd__Frame *frame; /* NULL if it is malformed */
    struct buffer *chunk;
    struct buffer *routing_id; /* on a ROUTER */
    struct buffer *packed;
    struct arena arena;
};

/* Returns false if there is none. Otherwise the caller frees the arrival. */
bool arrival_receive(void *socket, bool routed, struct arrival *arrival);
void arrival_free(struct arrival *arrival);

/* What libzmq knows of the connection that it came by: a property or "", and a descriptor or -1. */
const char *arrival_property(const struct arrival *arrival, const char *name);
int arrival_descriptor(const struct arrival *arrival);
