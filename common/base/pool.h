/* Threads that share out the items of a loop.
 *
 * Several threads may run loops on one pool at once. A NULL pool runs them on the caller alone. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define POOL_MAX_THREADS 1024

struct pool;

/* `thread` is below pool_threads() and, within one loop, no two running calls share it: use it to
 * pick scratch memory. */
typedef void pool_item_fn(void *context, size_t item, unsigned thread);

/* `threads` counts the caller. The others start with the first loop that can use them. */
struct pool *pool_new(unsigned threads);
void pool_free(struct pool *pool);
unsigned pool_threads(const struct pool *pool);

/* Calls `run` for every item below `items`, in any order, and returns when all have finished. */
void pool_for(struct pool *pool, size_t items, pool_item_fn *run, void *context);

/* The processors that this process may use, by its affinity mask and its cgroup's quota as
 * of the first call. */
unsigned pool_default_threads(void);

/* Starts a thread outside any pool. Like a pool's, it leaves signals to the program's own. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
