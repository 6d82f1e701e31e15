/* Small integer helpers. The macros evaluate their arguments twice. */
#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define CACHE_LINE 64
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline size_t divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t round_up(size_t value, size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

static inline size_t clamp_size(size_t value, size_t least, size_t most)
{
    return MIN(MAX(value, least), most);
}

/* How much two ranges have in common. One that wraps around is empty. */
static inline size_t overlap(size_t first, size_t count, size_t other_first, size_t other_count)
{
    const size_t start = MAX(first, other_first),
                 end = MIN(first + count, other_first + other_count);
    return end - MIN(start, end);
}
