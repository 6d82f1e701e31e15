/* The part of the vocabulary that AVX2 and AVX-512 spell alike. WIDE(name) is the intrinsic for a
 * whole vector, and wide_t is its integer type. */
#pragma once

#include <immintrin.h>

#include "common/kernel/vectors.h"

INLINE vi32 min_i32(vi32 a, vi32 b)
{
    return (vi32)WIDE(min_epi32)((wide_t)a, (wide_t)b);
}

INLINE vi32 max_i32(vi32 a, vi32 b)
{
    return (vi32)WIDE(max_epi32)((wide_t)a, (wide_t)b);
}

INLINE i32x4 min_i32x4(i32x4 a, i32x4 b)
{
    return (i32x4)_mm_min_epi32((__m128i)a, (__m128i)b);
}

INLINE vf64 min_f64(vf64 a, vf64 b)
{
    return WIDE(min_pd)(a, b);
}

INLINE vf64 max_f64(vf64 a, vf64 b)
{
    return WIDE(max_pd)(a, b);
}

INLINE vi16 min_i16(vi16 a, vi16 b)
{
    return (vi16)WIDE(min_epi16)((wide_t)a, (wide_t)b);
}

INLINE vi16 max_i16(vi16 a, vi16 b)
{
    return (vi16)WIDE(max_epi16)((wide_t)a, (wide_t)b);
}

INLINE vi16 add_i16(vi16 a, vi16 b)
{
    return (vi16)WIDE(adds_epi16)((wide_t)a, (wide_t)b);
}

#define multiply_byte_pairs(a, b) ((vu16)WIDE(maddubs_epi16)((wide_t)(a), (wide_t)(b)))

/* Transposes as it combines, so that four reductions cost little more than one. */
INLINE i32x4 fold(const vi32 *four, bool add)
{
#define COMBINE(a, b) (add ? WIDE(add_epi32)(a, b) : WIDE(min_epi32)(a, b))
    const wide_t a = (wide_t)four[0], b = (wide_t)four[1], c = (wide_t)four[2], d = (wide_t)four[3];
    const wide_t ab = COMBINE(WIDE(unpacklo_epi32)(a, b), WIDE(unpackhi_epi32)(a, b));
    const wide_t cd = COMBINE(WIDE(unpacklo_epi32)(c, d), WIDE(unpackhi_epi32)(c, d));
    const wide_t all = COMBINE(WIDE(unpacklo_epi64)(ab, cd), WIDE(unpackhi_epi64)(ab, cd));
#undef COMBINE
#if VECTOR_BYTES == 64
    const __m256i front = _mm512_castsi512_si256(all), back = _mm512_extracti64x4_epi64(all, 1);
    const __m256i two = add ? _mm256_add_epi32(front, back) : _mm256_min_epi32(front, back);
#else
    const __m256i two = all;
#endif
    const __m128i low = _mm256_castsi256_si128(two), high = _mm256_extracti128_si256(two, 1);
    return (i32x4)(add ? _mm_add_epi32(low, high) : _mm_min_epi32(low, high));
}

INLINE i32x4 fold_min(const vi32 *four)
{
    return fold(four, false);
}

INLINE i32x4 fold_add(const vi32 *four)
{
    return fold(four, true);
}

INLINE vi32 swap_lanes(vi32 lanes, size_t apart)
{
    return (vi32)(apart == 1 ? WIDE(shuffle_epi32)((wide_t)lanes, 0xb1)
                             : WIDE(shuffle_epi32)((wide_t)lanes, 0x4e));
}

INLINE u16x8 load_bytes(const uint8_t *bytes)
{
    return (u16x8)_mm_cvtepu8_epi16(_mm_loadu_si64(bytes));
}

INLINE void load_halves(const void *halves, float *floats)
{
    _mm256_storeu_ps(floats, _mm256_cvtph_ps(_mm_loadu_si128(halves)));
}

INLINE vf32 roots_of(vf32 squares)
{
    return WIDE(sqrt_ps)(WIDE(max_ps)(squares, (vf32){0}));
}

INLINE i32x4 square_roots(i32x4 squares)
{
    return (i32x4)_mm_cvttps_epi32(_mm_sqrt_ps(_mm_cvtepi32_ps((__m128i)squares)));
}
