/* The vocabulary of vectors.h for AVX2. */
#pragma once

#include <immintrin.h>

#define ISA_NAME "avx2"
#define ISA_KERNEL kernel_avx2
#define VECTOR_BYTES 32
#define TILE_ROWS 4

#include "common/kernel/vectors.h"

INLINE vi32 multiply_add_pairs(vi32 sum, vi32 a, vi32 b)
{
    return sum + (vi32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE vi32 multiply_add_bytes(vi32 sum, vi32 a, vi32 b, vi32 c, vi32 d)
{
    const __m256i pairs = _mm256_add_epi16(_mm256_maddubs_epi16((__m256i)a, (__m256i)b),
                                           _mm256_maddubs_epi16((__m256i)c, (__m256i)d));
    return multiply_add_pairs(sum, (vi32)pairs, (vi32)splat_i16(1));
}

INLINE vi32 min_i32(vi32 a, vi32 b)
{
    return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

INLINE i32x4 min_i32x4(i32x4 a, i32x4 b)
{
    return (i32x4)_mm_min_epi32((__m128i)a, (__m128i)b);
}

INLINE vf64 min_f64(vf64 a, vf64 b)
{
    return _mm256_min_pd(a, b);
}

INLINE vf64 max_f64(vf64 a, vf64 b)
{
    return _mm256_max_pd(a, b);
}

INLINE vi16 min_i16(vi16 a, vi16 b)
{
    return (vi16)_mm256_min_epi16((__m256i)a, (__m256i)b);
}

INLINE vi16 max_i16(vi16 a, vi16 b)
{
    return (vi16)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

INLINE vi16 add_i16(vi16 a, vi16 b)
{
    return (vi16)_mm256_adds_epi16((__m256i)a, (__m256i)b);
}

INLINE unsigned less_i32(vi32 a, vi32 b)
{
    return (unsigned)_mm256_movemask_ps((__m256)(a < b));
}

INLINE unsigned less_f64(vf64 a, vf64 b)
{
    return (unsigned)_mm256_movemask_pd((__m256d)(a < b));
}

INLINE uint32_t less_i16(const int16_t *a, const int16_t *b)
{
    const vi16 *x = (const vi16 *)a, *y = (const vi16 *)b;
    const __m256i bytes = _mm256_packs_epi16((__m256i)(x[0] < y[0]), (__m256i)(x[1] < y[1]));
    return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xd8));
}

INLINE vi32 add_neighbours(vi32 a, vi32 b)
{
    const vi32 even = (vi32)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88);
    const vi32 odd = (vi32)_mm256_shuffle_ps((__m256)a, (__m256)b, 0xdd);
    return (vi32)_mm256_permute4x64_epi64((__m256i)(even + odd), 0xd8);
}

/* Transposes as it combines, so that four reductions cost little more than one. */
INLINE i32x4 fold(const vi32 *four, bool add)
{
#define COMBINE(a, b) (add ? _mm256_add_epi32(a, b) : _mm256_min_epi32(a, b))
    const __m256i a = (__m256i)four[0], b = (__m256i)four[1];
    const __m256i c = (__m256i)four[2], d = (__m256i)four[3];
    const __m256i ab = COMBINE(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    const __m256i cd = COMBINE(_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
    const __m256i all = COMBINE(_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
#undef COMBINE
    const __m128i low = _mm256_castsi256_si128(all), high = _mm256_extracti128_si256(all, 1);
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

INLINE vf64 load_floats(const float *values)
{
    return _mm256_cvtps_pd(_mm_loadu_ps(values));
}

INLINE void load_some(enum value_type type, const void *values, size_t count, vf64 *lanes)
{
    static const int32_t window[] = {-1, -1, -1, -1, -1, -1, -1, -1,      -1,
                                     -1, -1, -1, -1, -1, -1, -1, [31] = 0};
    if (type == VALUE_F32) {
        const __m128i *masks = (const __m128i *)(window + 16 - count);
        lanes[0] = _mm256_cvtps_pd(_mm_maskload_ps(values, _mm_loadu_si128(masks)));
        lanes[1] =
            _mm256_cvtps_pd(_mm_maskload_ps((const float *)values + 4, _mm_loadu_si128(masks + 1)));
    } else {
        const __m256i *masks = (const __m256i *)(window + 16 - 2 * count);
        lanes[0] = _mm256_maskload_pd(values, _mm256_loadu_si256(masks));
        lanes[1] = _mm256_maskload_pd((const double *)values + 4, _mm256_loadu_si256(masks + 1));
    }
}

/* The floating-point broadcasts are plain loads, where the integer one also takes a vector unit. */
INLINE vi32 repeat_words(const void *words, size_t count)
{
    if (count == 1)
        return (vi32)_mm256_broadcast_ss(words);
    return count == 2 ? (vi32)_mm256_broadcast_sd(words) : (vi32)_mm256_broadcast_ps(words);
}

INLINE vi32 swap_lanes(vi32 lanes, size_t apart)
{
    return (vi32)(apart == 1 ? _mm256_shuffle_epi32((__m256i)lanes, 0xb1)
                             : _mm256_shuffle_epi32((__m256i)lanes, 0x4e));
}

INLINE u16x8 load_bytes(const uint8_t *bytes)
{
    return (u16x8)_mm_cvtepu8_epi16(_mm_loadu_si64(bytes));
}

INLINE vi16 pick_bytes(const uint8_t *table, const uint8_t *keys)
{
    return (vi16)_mm256_cvtepu8_epi16(_mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)table),
                                                       _mm_loadu_si128((const __m128i *)keys)));
}

INLINE void store_i16(int16_t *out, const vf64 *whole)
{
    _mm_storeu_si128((__m128i *)out,
                     _mm_packs_epi32(_mm256_cvtpd_epi32(whole[0]), _mm256_cvtpd_epi32(whole[1])));
}

INLINE void store_roots(int16_t *out, vf32 squares)
{
    const __m256i roots = _mm256_cvttps_epi32(_mm256_sqrt_ps(_mm256_max_ps(squares, (vf32){0})));
    _mm_storeu_si128((__m128i *)out, _mm_packs_epi32(_mm256_castsi256_si128(roots),
                                                     _mm256_extracti128_si256(roots, 1)));
}

INLINE i32x4 square_roots(i32x4 squares)
{
    return (i32x4)_mm_cvttps_epi32(_mm_sqrt_ps(_mm_cvtepi32_ps((__m128i)squares)));
}
