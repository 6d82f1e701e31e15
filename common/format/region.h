/* Bytes that grow without being copied, so that a table of unknown size never exists twice.
 *
 * Pages cost nothing until they are written. A zeroed region is empty and ready. As in alloc.h,
 * running out of memory ends the process. */
#pragma once

#include <stddef.h>

#define HUGE_PAGE ((size_t)2 << 20)

struct region {
    char *bytes;
    size_t capacity;
};

/* Makes room for `count` items in all, and returns the bytes, which may have moved. */
void *region_reserve(struct region *region, size_t count, size_t size);

/* Gives back the memory of a range of bytes whose contents are no longer wanted. */
void region_discard(const struct region *region, size_t from, size_t to);

/* Gives back what is reserved beyond so many bytes, which a limit on address space would count. */
void region_trim(struct region *region, size_t bytes);

void region_free(struct region *region);
