#include "worker/vault/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/alloc.h"

/* The handler may take the lock: it runs on the thread that touched a mapping, and no thread does
 * that while it holds the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mapping) mappings;

static bool put_zeros_at(uintptr_t address)
{
    struct mapping *mapping = LIST_FIRST(&mappings);
    while (mapping && address - (uintptr_t)mapping->bytes >= mapping->size)
        mapping = LIST_NEXT(mapping, link);
    if (!mapping)
        return false;
    const size_t page = (size_t)getpagesize();
    const size_t whole = (address - (uintptr_t)mapping->bytes) / page * page;
    mapping->torn = true;
    return mmap(mapping->bytes + whole, mapping->size - whole, PROT_READ,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *cause, void *context)
{
    (void)context;
    const int interrupted_errno = errno;
    bool mended = false;
    if (cause->si_code == BUS_ADRERR) {
        pthread_mutex_lock(&lock);
        mended = put_zeros_at((uintptr_t)cause->si_addr);
        pthread_mutex_unlock(&lock);
    }
    if (!mended) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = interrupted_errno;
}

static void take_over_bus_errors(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
}

struct mapping *mapping_open(int file, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_over_bus_errors);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, size, MADV_POPULATE_READ); /* one call is quicker than a fault for each page */
    struct mapping *mapping = alloc_zeroed(1, sizeof *mapping);
    mapping->bytes = bytes;
    mapping->size = size;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&mappings, mapping, link);
    pthread_mutex_unlock(&lock);
    return mapping;
}

void mapping_close(struct mapping *mapping)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(mapping, link);
    pthread_mutex_unlock(&lock);
    munmap(mapping->bytes, mapping->size);
    free(mapping);
}
