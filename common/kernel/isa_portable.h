/* The vocabulary of vectors.h in plain C, for any processor. */
#pragma once

#include <math.h>

#define ISA_NAME "portable"
#define ISA_KERNEL kernel_portable
#define VECTOR_BYTES 16
#define TILE_ROWS 4

#include "common/base/numbers.h"
#include "common/kernel/plain128.h"

INLINE vi32 multiply_add_pairs(vi32 sum, vi32 a, vi32 b)
{
    const vi32 a_low = (vi32)((vu32)a << 16) >> 16, b_low = (vi32)((vu32)b << 16) >> 16;
    return (vi32)((vu32)sum + (vu32)(a_low * b_low + (a >> 16) * (b >> 16)));
}

INLINE vi32 multiply_add_bytes(vi32 sum, vi32 a, vi32 b, vi32 c, vi32 d)
{
    UNROLLED_FOR (int bit = 0; bit < 32; bit += 8)
        sum += (a >> bit & 0xff) * ((vi32)((vu32)b << (24 - bit)) >> 24) +
               (c >> bit & 0xff) * ((vi32)((vu32)d << (24 - bit)) >> 24);
    return sum;
}

INLINE vi32 min_i32(vi32 a, vi32 b)
{
    return CHOOSE(a < b, a, b);
}

INLINE vi32 max_i32(vi32 a, vi32 b)
{
    return CHOOSE(a > b, a, b);
}

#define min_i32x4 min_i32

INLINE vi16 min_i16(vi16 a, vi16 b)
{
    return CHOOSE(a < b, a, b);
}

INLINE vi16 max_i16(vi16 a, vi16 b)
{
    return CHOOSE(a > b, a, b);
}

INLINE vi16 add_i16(vi16 a, vi16 b)
{
    return a + min_i16(b, INT16_MAX - a);
}

INLINE unsigned less_i32(vi32 a, vi32 b)
{
    const vi32 bits = (a < b) & (vi32){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}

INLINE uint32_t less_i16(const int16_t *a, const int16_t *b)
{
    uint32_t bits = 0;
    for (int i = 0; i < KERNEL_ROW_STEP; i++)
        bits |= (uint32_t)(a[i] < b[i]) << i;
    return bits;
}

INLINE vi32 add_neighbours(vi32 a, vi32 b)
{
    return (vi32){a[0] + a[1], a[2] + a[3], b[0] + b[1], b[2] + b[3]};
}

INLINE i32x4 fold_min(const vi32 *four)
{
    i32x4 least = {0};
    for (int i = 0; i < 4; i++)
        least[i] = MIN(MIN(four[i][0], four[i][1]), MIN(four[i][2], four[i][3]));
    return least;
}

INLINE i32x4 fold_add(const vi32 *four)
{
    i32x4 sums = {0};
    for (int i = 0; i < 4; i++)
        sums[i] = four[i][0] + four[i][1] + four[i][2] + four[i][3];
    return sums;
}

INLINE vf64 load_floats(const float *values)
{
    return (vf64){values[0], values[1]};
}

INLINE u16x8 load_bytes(const uint8_t *bytes)
{
    return (u16x8){bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5], bytes[6], bytes[7]};
}

INLINE vi16 pick_bytes(const uint8_t *table, const uint8_t *keys)
{
    vi16 picked = {0};
    for (int i = 0; i < I16_LANES; i++)
        picked[i] = table[keys[i]];
    return picked;
}

INLINE vf32 roots_of(vf32 squares)
{
    for (int i = 0; i < I32_LANES; i++)
        squares[i] = sqrtf(MAX(squares[i], 0));
    return squares;
}

INLINE void store_whole(int16_t *out, vf32 values)
{
    for (int i = 0; i < I32_LANES; i++)
        out[i] = (int16_t)MAX(MIN(values[i], INT16_MAX), INT16_MIN);
}

INLINE i32x4 square_roots(i32x4 squares)
{
    for (int i = 0; i < 4; i++)
        squares[i] = (int32_t)sqrtf((float)squares[i]);
    return squares;
}

INLINE void load_halves(const void *halves, float *floats)
{
    const u16x8 loaded = *(const u16x8 *)halves; /* which may alias, unlike a uint16_t */
    for (size_t i = 0; i < KERNEL_LANES; i++)
        floats[i] = half_to_float(loaded[i]);
}
