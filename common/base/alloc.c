#include "common/base/alloc.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/cgroup.h"
#include "common/base/error.h"
#include "common/base/numbers.h"

#define HUGE_PAGE (2 * MIB)
/* malloc() keeps these at hand for each thread, and aligning one takes ten times as long. */
#define SMALL_BYTES KIB
/* The rest is for shards being read, messages, and whatever else runs there. */
#define PERCENT_FOR_WORK 80
/* The libraries' data, the threads' stacks, small messages and the heap's own waste. */
#define PROGRAM_BYTES (12 * MIB)
/* With this much memory, nothing is lost by keeping what is freed or by aligning to huge pages. */
#define AMPLE_MEMORY (8 * KIB * MIB)
/* A peak below this share of the memory stands for what is in use, which takes far longer to read.
 */
#define NEGLIGIBLE_SHARE 16

static size_t given_limit;
static size_t least_huge = 2 * HUGE_PAGE;

static void *or_exit(void *memory, size_t count, size_t size)
{
    if (memory)
        return memory;
    fprintf(stderr, "%s: out of memory: could not allocate %zu x %zu bytes\n",
            program_invocation_short_name, count, size);
    _exit(ERROR_FAILED);
}

static void *aligned(size_t count, size_t size)
{
    void *memory = NULL;
    size_t bytes = 0;
    if (!__builtin_mul_overflow(count, size, &bytes)) {
        /* Faulting in small pages costs more than a pass over the data that fills them. */
        const bool huge = bytes >= least_huge;
        if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, MAX(bytes, 1)) == 0 && huge)
            madvise(memory, bytes, MADV_HUGEPAGE);
    }
    return or_exit(memory, count, size);
}

static bool is_small(size_t count, size_t size)
{
    return count <= SMALL_BYTES && size <= SMALL_BYTES && count * size <= SMALL_BYTES;
}

void *alloc_array(size_t count, size_t size)
{
    if (size % CACHE_LINE && is_small(count, size))
        return or_exit(malloc(MAX(count * size, 1)), count, size);
    return aligned(count, size);
}

void *alloc_cleared(size_t count, size_t size)
{
    return memset(aligned(count, size), 0, count * size);
}

void *alloc_zeroed(size_t count, size_t size)
{
    if (is_small(count, size)) {
        /* calloc() passes over what is at hand, and the compiler would turn memset() into it. */
        void *memory = or_exit(malloc(MAX(count * size, 1)), count, size);
        explicit_bzero(memory, count * size);
        return memory;
    }
    return or_exit(calloc(MAX(count, 1), MAX(size, 1)), count, size);
}

void *alloc_copy(const void *source, size_t count, size_t size)
{
    void *copy = alloc_array(count, size);
    return count ? memcpy(copy, source, count * size) : copy;
}

void *alloc_resize(void *array, size_t count, size_t size)
{
    return or_exit(reallocarray(array, MAX(count, 1), MAX(size, 1)), count, size);
}

void *alloc_reserve(void *array, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return array;
    *capacity = MAX(count, 2 * *capacity);
    return alloc_resize(array, *capacity, size);
}

char *alloc_printf(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_exit(length < 0 ? NULL : text, 1, strlen(format));
}

void alloc_keep_freed(void)
{
    const size_t memory = MIN(given_limit ? given_limit : memory_size(), AMPLE_MEMORY);
    mallopt(M_MMAP_THRESHOLD, (int)(memory / 256));
    mallopt(M_TRIM_THRESHOLD, (int)(memory / 32));
    mallopt(M_TOP_PAD, (int)(memory / 256));
    least_huge = memory < AMPLE_MEMORY / 8 ? 32 * HUGE_PAGE : 2 * HUGE_PAGE;
    /* The threads take turns with large tables, and seldom allocate at the same time. */
    mallopt(M_ARENA_MAX, 1);
    /* One request makes the heap grow by its padding, which can then come in huge pages. */
    char *before = sbrk(0);
    void *volatile request = malloc(MIB);
    madvise(before, (size_t)((char *)sbrk(0) - before), MADV_HUGEPAGE);
    free(request);
}

/* glibc keeps twice as much as the largest mapped block that was freed, unless it was told
 * otherwise. */
void alloc_keep_some_freed(void)
{
    static atomic_flag is_done = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_done))
        return;
    void *volatile request = malloc(MIN(memory_size(), AMPLE_MEMORY) / 512);
    free(request);
}

static double machine_memory(void)
{
    static _Atomic double known;
    if (known == 0)
        known = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return known;
}

size_t memory_size(void)
{
    static atomic_size_t known;
    if (!known)
        known = (size_t)fmin(machine_memory(), cgroup_memory(""));
    return known;
}

size_t memory_for_rows(void)
{
    return memory_size() / 100 * PERCENT_FOR_WORK;
}

void memory_limit(size_t bytes)
{
    given_limit = bytes && bytes <= memory_size() ? bytes : 0;
}

bool memory_is_limited(void)
{
    return given_limit || (double)memory_size() < machine_memory();
}

size_t memory_for_work(void)
{
    return given_limit ? given_limit - MIN(given_limit / 4, PROGRAM_BYTES) : memory_for_rows();
}

size_t memory_in_use(void)
{
    struct rusage usage; /* a thread has its process's peak, and is quicker to ask about */
    if (getrusage(RUSAGE_THREAD, &usage) == 0 &&
        (size_t)usage.ru_maxrss * KIB <= memory_for_work() / NEGLIGIBLE_SHARE)
        return (size_t)usage.ru_maxrss * KIB;
    FILE *pages = fopen("/proc/self/statm", "re");
    if (!pages)
        return 0;
    char line[128], *next = fgets(line, sizeof line, pages);
    fclose(pages);
    enum {
        ALL,
        RESIDENT,
        OF_FILES,
        FIELDS
    };
    size_t counts[FIELDS] = {0};
    for (size_t field = ALL; next && field < FIELDS; field++)
        counts[field] = strtoull(next, &next, 10);
    return (counts[RESIDENT] - counts[OF_FILES]) * (size_t)sysconf(_SC_PAGESIZE);
}
