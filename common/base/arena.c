#include "common/base/arena.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return arena_adopt(arena, alloc_zeroed(count, size));
}

void *arena_adopt(struct arena *arena, void *memory)
{
    arena->pieces =
        alloc_reserve(arena->pieces, &arena->capacity, arena->count + 1, sizeof *arena->pieces);
    return arena->pieces[arena->count++] = memory;
}

void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->count; i++)
        free(arena->pieces[i]);
    free(arena->pieces);
    *arena = (struct arena){0};
}
