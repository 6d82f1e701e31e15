/* Allocations that end together, such as the parts of one message.
 *
 * A zeroed arena is empty and ready. It is for one thread at a time. */
#pragma once

#include <stddef.h>

struct arena {
    void **pieces;
    size_t count, capacity;
    char *slab; /* the piece that small allocations share */
    size_t slab_left;
};

/* Zeroed memory that lasts until arena_free(). */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* The same, uninitialised. */
void *arena_bytes(struct arena *arena, size_t bytes) __attribute__((returns_nonnull));

/* Takes over memory from alloc.h, and returns it. */
void *arena_adopt(struct arena *arena, void *memory);

/* Releases everything, and leaves the arena ready again. */
void arena_free(struct arena *arena);
