/* A file in memory, whose reader outlives its being cut short and its disk failing. A page that
 * cannot be read raises SIGBUS, so the first mapping takes that signal over for the process: from
 * that page on the mapping then reads as zeros, and is marked as torn. For any thread. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <sys/queue.h>

struct mapping {
    char *bytes; /* read-only */
    size_t size;
    atomic_bool torn;
    LIST_ENTRY(mapping) link;
};

/* Returns NULL, with errno set. The file may be closed afterwards. */
struct mapping *mapping_open(int file, size_t size);
void mapping_close(struct mapping *mapping);
