/* Stands in for the compiler's header: SIMDe, and the intrinsics that its version 0.7 lacks. Those
 * follow Intel's definitions, mostly as two of the half-width intrinsic. */
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>

typedef simde__mmask8 __mmask8;

#define LOW_HALF(whole) _mm512_castsi512_si256((__m512i)(whole))
#define HIGH_HALF(whole) _mm512_extracti64x4_epi64((__m512i)(whole), 1)
#define JOIN(low, high)                                                                            \
    _mm512_inserti64x4(_mm512_castsi256_si512((__m256i)(low)), (__m256i)(high), 1)

#ifndef _mm512_shuffle_epi32
#define _mm512_shuffle_epi32(a, order)                                                             \
    JOIN(_mm256_shuffle_epi32(LOW_HALF(a), order), _mm256_shuffle_epi32(HIGH_HALF(a), order))
#endif

#ifndef _mm512_cvttps_epi32
#define _mm512_cvttps_epi32(a)                                                                     \
    JOIN(_mm256_cvttps_epi32((__m256)LOW_HALF(a)), _mm256_cvttps_epi32((__m256)HIGH_HALF(a)))
#endif

#ifndef _mm512_cvtpd_epi32
#define _mm512_cvtpd_epi32(a)                                                                      \
    _mm256_set_m128i(_mm256_cvtpd_epi32((__m256d)HIGH_HALF(a)),                                    \
                     _mm256_cvtpd_epi32((__m256d)LOW_HALF(a)))
#endif

#ifndef _mm512_cvtps_pd
static inline __m512d _mm512_cvtps_pd(__m256 a)
{
    return (__m512d){a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]};
}
#endif

#ifndef _mm512_cvtepu8_epi16
static inline __m512i _mm512_cvtepu8_epi16(__m256i a)
{
    return JOIN(_mm256_cvtepu8_epi16(_mm256_castsi256_si128(a)),
                _mm256_cvtepu8_epi16(_mm256_extracti128_si256(a, 1)));
}
#endif

#ifndef _mm512_cmpgt_epi16_mask
static inline uint32_t _mm512_cmpgt_epi16_mask(__m512i a, __m512i b)
{
    return _mm512_movepi16_mask(JOIN(_mm256_cmpgt_epi16(LOW_HALF(a), LOW_HALF(b)),
                                     _mm256_cmpgt_epi16(HIGH_HALF(a), HIGH_HALF(b))));
}
#endif

/* Like the instructions, these do not touch the lanes that the mask leaves out. */
#define MASKED_LOAD(vector_type, lane_type, mask, memory)                                          \
    ({                                                                                             \
        vector_type loaded = {0};                                                                  \
        for (int lane = 0; lane < 8; lane++)                                                       \
            if ((mask) >> lane & 1)                                                                \
                loaded[lane] = ((const lane_type *)(memory))[lane];                                \
        loaded;                                                                                    \
    })
#undef _mm256_maskz_loadu_ps
#undef _mm512_maskz_loadu_pd
#define _mm256_maskz_loadu_ps(mask, memory) MASKED_LOAD(__m256, float, mask, memory)
#define _mm512_maskz_loadu_pd(mask, memory) MASKED_LOAD(__m512d, double, mask, memory)
