/* Shared bytes, so that one message can wait in several queues without being copied.
 *
 * Whoever creates or retains a buffer releases it, on any thread. Once shared it is read-only. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *bytes;
    size_t size;
    atomic_size_t references;
    void (*dispose)(void *owner);
    void *owner;
};

struct buffer *buffer_new(size_t size);
struct buffer *buffer_copy(const void *bytes, size_t size);

/* Shares bytes that belong to `owner`, and calls `dispose` on it after the last release. */
struct buffer *buffer_wrap(void *bytes, size_t size, void (*dispose)(void *), void *owner);

/* Both accept NULL. */
struct buffer *buffer_retain(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
