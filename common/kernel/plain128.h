/* The part of the vocabulary for 16-byte vectors where plain C does as well as NEON's intrinsics.
 */
#pragma once

#include "common/kernel/vectors.h"

#define CHOOSE(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))

INLINE vf64 min_f64(vf64 a, vf64 b)
{
    return (vf64)CHOOSE(a < b, (vi64)a, (vi64)b);
}

INLINE vf64 max_f64(vf64 a, vf64 b)
{
    return (vf64)CHOOSE(a > b, (vi64)a, (vi64)b);
}

INLINE unsigned less_f64(vf64 a, vf64 b)
{
    return (unsigned)(a[0] < b[0]) | (unsigned)(a[1] < b[1]) << 1;
}

INLINE void load_some_floats(const float *values, size_t count, float *floats)
{
    UNROLLED_FOR (size_t i = 0; i < KERNEL_LANES; i++)
        floats[i] = i < count ? values[i] : 0;
}

INLINE void load_some(enum value_type type, const void *values, size_t count, vf64 *lanes)
{
    UNROLLED_FOR (size_t i = 0; i < KERNEL_LANES; i += 2)
        lanes[i / 2] = (vf64){i < count ? value_at(type, values, i) : 0,
                              i + 1 < count ? value_at(type, values, i + 1) : 0};
}

INLINE vi32 repeat_words(const void *words, size_t count)
{
    union {
        int32_t one;
        int64_t two;
        vi32 four;
    } some;
    memcpy(&some, words, count * sizeof some.one);
    if (count == 1)
        return splat_i32(some.one);
    return count == 2 ? (vi32)(vi64){some.two, some.two} : some.four;
}

INLINE vi32 swap_lanes(vi32 lanes, size_t apart)
{
    return (vi32){lanes[0 ^ apart], lanes[1 ^ apart], lanes[2 ^ apart], lanes[3 ^ apart]};
}
