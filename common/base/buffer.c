#include "common/base/buffer.h"

#include <stdlib.h>

#include "common/base/alloc.h"

struct buffer *buffer_new(size_t size)
{
    void *bytes = alloc_array(size, 1);
    return buffer_wrap(bytes, size, free, bytes);
}

struct buffer *buffer_copy(const void *bytes, size_t size)
{
    void *copy = alloc_copy(bytes, size, 1);
    return buffer_wrap(copy, size, free, copy);
}

struct buffer *buffer_wrap(void *bytes, size_t size, void (*dispose)(void *), void *owner)
{
    struct buffer *buffer = alloc_resize(NULL, 1, sizeof *buffer);
    *buffer = (struct buffer){bytes, size, 1, dispose, owner};
    return buffer;
}

struct buffer *buffer_retain(struct buffer *buffer)
{
    if (buffer)
        atomic_fetch_add(&buffer->references, 1);
    return buffer;
}

void buffer_release(struct buffer *buffer)
{
    if (buffer && atomic_fetch_sub(&buffer->references, 1) == 1) {
        buffer->dispose(buffer->owner);
        free(buffer);
    }
}
