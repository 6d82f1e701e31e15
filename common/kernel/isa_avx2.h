/* The vocabulary of vectors.h for AVX2. */
#pragma once

#include <immintrin.h>

#define ISA_NAME "avx2"
#define ISA_KERNEL kernel_avx2
#define VECTOR_BYTES 32
#define TILE_ROWS 4
#define WIDE(name) _mm256_##name
typedef __m256i wide_t;

#include "common/kernel/x86.h"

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

INLINE vf64 load_floats(const float *values)
{
    return _mm256_cvtps_pd(_mm_loadu_ps(values));
}

/* Masks for loading the first few lanes are cut from this. */
static const int32_t window[] = {-1, -1, -1, -1, -1, -1, -1, -1,      -1,
                                 -1, -1, -1, -1, -1, -1, -1, [31] = 0};

INLINE void load_some_floats(const float *values, size_t count, float *floats)
{
    const __m256i mask = _mm256_loadu_si256((const __m256i *)(window + 16 - count));
    _mm256_storeu_ps(floats, _mm256_maskload_ps(values, mask));
}

INLINE void load_some(enum value_type type, const void *values, size_t count, vf64 *lanes)
{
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
    if (count == 4)
        return (vi32)_mm256_broadcast_ps(words);
    double pair; /* which is aligned only as a word is */
    memcpy(&pair, words, sizeof pair);
    return (vi32)_mm256_set1_pd(pair);
}

INLINE vi16 pick_bytes(const uint8_t *table, const uint8_t *keys)
{
    return (vi16)_mm256_cvtepu8_epi16(_mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)table),
                                                       _mm_loadu_si128((const __m128i *)keys)));
}

INLINE void store_whole(int16_t *out, vf32 values)
{
    const __m256i whole = _mm256_cvttps_epi32(values);
    _mm_storeu_si128((__m128i *)out, _mm_packs_epi32(_mm256_castsi256_si128(whole),
                                                     _mm256_extracti128_si256(whole, 1)));
}
