#include "common/format/region.h"

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/alloc.h"
#include "common/base/error.h"
#include "common/base/numbers.h"

#define LEAST_MAPPED (2 * HUGE_PAGE) /* smaller ones are on the heap */

static bool is_mapped(const struct region *region)
{
    return region->capacity >= LEAST_MAPPED;
}

static char *or_exit(void *pages)
{
    if (pages == MAP_FAILED)
        err(ERROR_FAILED, "out of memory");
    return pages;
}

/* Aligned, so that huge pages survive a move. */
static char *map_pages(size_t size)
{
    char *area = or_exit(mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    const size_t lead = round_up((uintptr_t)area, HUGE_PAGE) - (uintptr_t)area;
    munmap(area, lead);
    munmap(area + lead + size, HUGE_PAGE - lead);
    madvise(area + lead, size, MADV_HUGEPAGE);
    return area + lead;
}

void *region_reserve(struct region *region, size_t count, size_t size)
{
    const size_t needed = MAX(count * size, 1);
    if (needed <= region->capacity)
        return region->bytes;
    struct region grown = {.capacity = MAX(needed + needed / 8, 2 * region->capacity)};
    if (is_mapped(&grown))
        grown.capacity = round_up(grown.capacity, HUGE_PAGE);
    grown.bytes = is_mapped(&grown) ? map_pages(grown.capacity) : alloc_array(grown.capacity, 1);
    if (is_mapped(region)) {
        or_exit(mremap(region->bytes, region->capacity, grown.capacity,
                       MREMAP_MAYMOVE | MREMAP_FIXED, grown.bytes));
    } else if (region->bytes) {
        memcpy(grown.bytes, region->bytes, region->capacity);
        free(region->bytes);
    }
    *region = grown;
    return region->bytes;
}

void region_discard(const struct region *region, size_t from, size_t to)
{
    from = round_up(from, HUGE_PAGE);
    to -= to % HUGE_PAGE;
    if (is_mapped(region) && from < to)
        madvise(region->bytes + from, to - from, MADV_DONTNEED);
}

void region_trim(struct region *region, size_t bytes)
{
    const size_t kept = MAX(round_up(bytes, HUGE_PAGE), LEAST_MAPPED);
    if (kept < region->capacity) {
        munmap(region->bytes + kept, region->capacity - kept);
        region->capacity = kept;
    }
}

void region_free(struct region *region)
{
    if (is_mapped(region))
        munmap(region->bytes, region->capacity);
    else
        free(region->bytes);
    *region = (struct region){0};
}
