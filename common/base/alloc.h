/* Heap memory, with checked sizes. Everything here is released with free().
 *
 * These calls never return NULL: they end the process with a message. A size that comes from a
 * file or a peer is therefore weighed against memory_size() first, and refused with an error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Uninitialised. It is aligned to a cache line, unless it is small and its items are not whole
 * lines. */
void *alloc_array(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* Filled with zeros at once, and always so aligned. */
void *alloc_cleared(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* Zeros with no special alignment, whose pages cost nothing until they are touched. */
void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *alloc_copy(const void *source, size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for `count` items, growing `*capacity` geometrically. Returns the array. */
void *alloc_reserve(void *array, size_t *capacity, size_t count, size_t size);

char *alloc_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Call it before any thread starts. Faulting memory in costs more than most uses of it, so from
 * then on what is freed is kept for any thread to reuse, up to a small share of the memory. */
void alloc_keep_freed(void);

/* The same for a library, which must leave its program's settings alone. It does only what freeing
 * any array of 16 MiB does, so that a small job does not fault its pages in anew. */
void alloc_keep_some_freed(void);

/* The machine's memory in bytes, or the cgroup's limit if that is less, as of the first call. */
size_t memory_size(void);

/* The most of that which parsed rows may take. It leaves room for mapped files. */
size_t memory_for_rows(void);

/* What the user wants the process to keep within, or 0. Call it before alloc_keep_freed(). */
void memory_limit(size_t bytes);

/* Whether the user or a cgroup allows less than the machine has. */
bool memory_is_limited(void);

/* What rows and jobs should keep within: what the program leaves of the user's limit, or else
 * memory_for_rows(). */
size_t memory_for_work(void);

/* What this process holds, without its mapped files; 0 if that is not known. It may be too high by
 * a small share of memory_for_work(). */
size_t memory_in_use(void);
