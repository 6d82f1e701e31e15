#include "common/base/pool.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/cgroup.h"
#include "common/base/numbers.h"

/* Loops come in quick succession, and waking a sleeper costs more than many of them take. A
 * waiting thread therefore yields this many times before it sleeps. */
#define YIELDS_BEFORE_SLEEP 400

struct loop {
    pool_item_fn *run;
    void *context;
    size_t items;
    atomic_size_t next_item;
    atomic_uint helpers; /* inside the loop now */
    struct loop *next;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t loop_opened, helper_left;
    struct loop *loops;
    atomic_uint loops_opened;
    bool closing;
    unsigned threads, started, numbered;
    pthread_t helpers[];
};

/* Takes neighbouring items together while many are left, which keeps memory access sequential. */
static void take_items(struct loop *loop, unsigned thread, unsigned threads)
{
    for (size_t seen = 0; seen < loop->items;) {
        const size_t share = 1 + (loop->items - seen) / (8 * (size_t)threads);
        const size_t first = atomic_fetch_add(&loop->next_item, share);
        for (size_t item = first; item < MIN(first + share, loop->items); item++)
            loop->run(loop->context, item, thread);
        seen = atomic_load(&loop->next_item);
    }
}

static struct loop *loop_with_items_left(const struct pool *pool)
{
    struct loop *loop = pool->loops;
    while (loop && atomic_load(&loop->next_item) >= loop->items)
        loop = loop->next;
    return loop;
}

static void await_new_loop(struct pool *pool)
{
    const unsigned seen = atomic_load(&pool->loops_opened);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && atomic_load(&pool->loops_opened) == seen; i++)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    if (atomic_load(&pool->loops_opened) == seen && !pool->closing)
        pthread_cond_wait(&pool->loop_opened, &pool->lock);
}

static void *help(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    const unsigned thread = ++pool->numbered;
    while (!pool->closing) {
        struct loop *loop = loop_with_items_left(pool);
        if (!loop) {
            await_new_loop(pool);
            continue;
        }
        atomic_fetch_add(&loop->helpers, 1);
        pthread_mutex_unlock(&pool->lock);
        take_items(loop, thread, pool->threads);
        pthread_mutex_lock(&pool->lock);
        if (atomic_fetch_sub(&loop->helpers, 1) == 1)
            pthread_cond_broadcast(&pool->helper_left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGBUS); /* which a mapped file raises on its reader, and is fatal if blocked */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* A helper that cannot be started only costs speed. */
static void start_helpers(struct pool *pool, size_t wanted)
{
    while (pool->started < wanted && thread_start(&pool->helpers[pool->started], help, pool))
        pool->started++;
}

static void open_loop(struct pool *pool, struct loop *loop)
{
    pthread_mutex_lock(&pool->lock);
    start_helpers(pool, MIN(loop->items, pool->threads) - 1);
    loop->next = pool->loops;
    pool->loops = loop;
    atomic_fetch_add(&pool->loops_opened, 1);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->loop_opened);
}

static void close_loop(struct pool *pool, struct loop *loop)
{
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && atomic_load(&loop->helpers); i++)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(&loop->helpers))
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    struct loop **link = &pool->loops;
    while (*link != loop)
        link = &(*link)->next;
    *link = loop->next;
    pthread_mutex_unlock(&pool->lock);
}

void pool_for(struct pool *pool, size_t items, pool_item_fn *run, void *context)
{
    struct loop loop = {.run = run, .context = context, .items = items};
    if (items < 2 || pool_threads(pool) < 2) {
        take_items(&loop, 0, 1);
        return;
    }
    open_loop(pool, &loop);
    take_items(&loop, 0, pool->threads);
    close_loop(pool, &loop);
}

struct pool *pool_new(unsigned threads)
{
    threads = (unsigned)clamp_size(threads, 1, POOL_MAX_THREADS);
    struct pool *pool = alloc_zeroed(1, sizeof *pool + threads * sizeof(pthread_t));
    pool->threads = threads;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->loop_opened, NULL);
    pthread_cond_init(&pool->helper_left, NULL);
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    atomic_fetch_add(&pool->loops_opened, 1);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->loop_opened);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->helper_left);
    pthread_cond_destroy(&pool->loop_opened);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

unsigned pool_threads(const struct pool *pool)
{
    return pool ? pool->threads : 1;
}

unsigned pool_default_threads(void)
{
    static _Atomic double quota; /* reading it takes longer than a small job */
    if (quota == 0)
        quota = cgroup_processors("");
    cpu_set_t allowed;
    const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return (unsigned)fmin(known ? CPU_COUNT(&allowed) : 1, quota);
}
