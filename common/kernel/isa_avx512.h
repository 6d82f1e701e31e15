/* The vocabulary of vectors.h for AVX-512 F, BW, DQ, VL and VNNI. */
#pragma once

#include <immintrin.h>

#define ISA_NAME "avx512"
#define ISA_KERNEL kernel_avx512
#define VECTOR_BYTES 64
#define TILE_ROWS 8
/* Nearly every 64-byte load of a short point would split a cache line, and gain nothing. */
#define SHORT_ROW_KERNEL kernel_avx2
#define WIDE(name) _mm512_##name
typedef __m512i wide_t;

#include "common/kernel/x86.h"

INLINE vi32 multiply_add_pairs(vi32 sum, vi32 a, vi32 b)
{
    return (vi32)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

/* Starts from zero, so that the next call waits for one addition and not for two multiplies. */
INLINE vi32 multiply_add_bytes(vi32 sum, vi32 a, vi32 b, vi32 c, vi32 d)
{
    const __m512i first = _mm512_dpbusd_epi32(_mm512_setzero_si512(), (__m512i)a, (__m512i)b);
    return sum + (vi32)_mm512_dpbusd_epi32(first, (__m512i)c, (__m512i)d);
}

INLINE unsigned less_i32(vi32 a, vi32 b)
{
    return _mm512_cmpgt_epi32_mask((__m512i)b, (__m512i)a);
}

INLINE unsigned less_f64(vf64 a, vf64 b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
}

INLINE uint32_t less_i16(const int16_t *a, const int16_t *b)
{
    return _mm512_cmpgt_epi16_mask(_mm512_loadu_si512(b), _mm512_loadu_si512(a));
}

INLINE vi32 add_neighbours(vi32 a, vi32 b)
{
    const vi32 even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (vi32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)even, (__m512i)b) +
           (vi32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(even + 1), (__m512i)b);
}

INLINE vf64 load_floats(const float *values)
{
    return _mm512_cvtps_pd(_mm256_loadu_ps(values));
}

INLINE void load_some_floats(const float *values, size_t count, float *floats)
{
    _mm256_storeu_ps(floats, _mm256_maskz_loadu_ps((__mmask8)((1U << count) - 1), values));
}

INLINE void load_some(enum value_type type, const void *values, size_t count, vf64 *lanes)
{
    const __mmask8 wanted = (__mmask8)((1U << count) - 1);
    lanes[0] = type == VALUE_F32 ? _mm512_cvtps_pd(_mm256_maskz_loadu_ps(wanted, values))
                                 : _mm512_maskz_loadu_pd(wanted, values);
}

/* Floating-point broadcasts, as in AVX2. */
INLINE vi32 repeat_words(const void *words, size_t count)
{
    typedef float loose_float __attribute__((aligned(1), may_alias));
    typedef double loose_double __attribute__((aligned(1), may_alias));
    if (count == 1)
        return (vi32)_mm512_set1_ps(*(const loose_float *)words);
    return count == 2 ? (vi32)_mm512_set1_pd(*(const loose_double *)words)
                      : (vi32)_mm512_broadcast_f32x4(_mm_loadu_ps(words));
}

INLINE vi16 pick_bytes(const uint8_t *table, const uint8_t *keys)
{
    const __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return (vi16)_mm512_cvtepu8_epi16(
        _mm256_shuffle_epi8(twice, _mm256_loadu_si256((const __m256i *)keys)));
}

INLINE void store_whole(int16_t *out, vf32 values)
{
    _mm256_storeu_si256((__m256i *)out, _mm512_cvtsepi32_epi16(_mm512_cvttps_epi32(values)));
}
