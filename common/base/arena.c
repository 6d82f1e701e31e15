#include "common/base/arena.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* The largest that malloc() keeps at hand for each thread. */
#define SLAB_BYTES 1024

/* AddressSanitizer sees only the ends of whole allocations. */
#ifdef LLOYD_SANITIZED
#define MOST_SHARED_BYTES 0
#else
#define MOST_SHARED_BYTES 256
#endif

static bool is_small(size_t count, size_t size)
{
    size_t bytes;
    return !__builtin_mul_overflow(count, size, &bytes) && bytes > 0 && bytes <= MOST_SHARED_BYTES;
}

static void *cut_from_slab(struct arena *arena, size_t bytes)
{
    bytes = round_up(bytes, alignof(max_align_t));
    if (bytes > arena->slab_left) {
        arena->slab = arena_adopt(arena, alloc_resize(NULL, SLAB_BYTES, 1));
        arena->slab_left = SLAB_BYTES;
    }
    return arena->slab + (arena->slab_left -= bytes);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    if (is_small(count, size))
        return memset(cut_from_slab(arena, count * size), 0, count * size);
    return arena_adopt(arena, alloc_zeroed(count, size));
}

void *arena_bytes(struct arena *arena, size_t bytes)
{
    return is_small(bytes, 1) ? cut_from_slab(arena, bytes)
                              : arena_adopt(arena, alloc_array(bytes, 1));
}

void *arena_adopt(struct arena *arena, void *memory)
{
    if (!memory)
        return NULL;
    arena->pieces = alloc_reserve(arena->pieces, &arena->capacity, MAX(arena->count + 1, 8),
                                  sizeof *arena->pieces);
    return arena->pieces[arena->count++] = memory;
}

void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->count; i++)
        free(arena->pieces[i]);
    free(arena->pieces);
    *arena = (struct arena){0};
}
