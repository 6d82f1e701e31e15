/* The vocabulary of vectors.h for NEON, which every aarch64 processor has. */
#pragma once

#include <arm_neon.h>

#define ISA_NAME "neon"
#define ISA_KERNEL kernel_neon
#define VECTOR_BYTES 16
#define TILE_ROWS 4

#include "common/kernel/plain128.h"

/* In a tile, each narrowing serves four of these. */
INLINE vi32 multiply_add_pairs(vi32 sum, vi32 a, vi32 b)
{
    return vmlal_s16(vmlal_s16(sum, vmovn_s32(a), vmovn_s32(b)), vshrn_n_s32(a, 16),
                     vshrn_n_s32(b, 16));
}

INLINE vi32 multiply_add_bytes(vi32 sum, vi32 a, vi32 b, vi32 c, vi32 d)
{
    const int8x16_t p = (int8x16_t)a, q = (int8x16_t)b, r = (int8x16_t)c, s = (int8x16_t)d;
    const int16x8_t low =
        vmlal_s8(vmull_s8(vget_low_s8(p), vget_low_s8(q)), vget_low_s8(r), vget_low_s8(s));
    return vpadalq_s16(sum, vpaddq_s16(low, vmlal_high_s8(vmull_high_s8(p, q), r, s)));
}

INLINE vi32 min_i32(vi32 a, vi32 b)
{
    return vminq_s32(a, b);
}

INLINE vi32 max_i32(vi32 a, vi32 b)
{
    return vmaxq_s32(a, b);
}

#define min_i32x4 min_i32

INLINE vi16 min_i16(vi16 a, vi16 b)
{
    return vminq_s16(a, b);
}

INLINE vi16 max_i16(vi16 a, vi16 b)
{
    return vmaxq_s16(a, b);
}

INLINE vi16 add_i16(vi16 a, vi16 b)
{
    return vqaddq_s16(a, b);
}

INLINE unsigned less_i32(vi32 a, vi32 b)
{
    return (unsigned)vaddvq_s32((a < b) & (vi32){1, 2, 4, 8});
}

INLINE uint32_t less_i16(const int16_t *a, const int16_t *b)
{
    const vi16 *x = (const vi16 *)a, *y = (const vi16 *)b;
    vi16 bits[KERNEL_ROW_STEP / I16_LANES];
    UNROLLED_FOR (int v = 0; v < KERNEL_ROW_STEP / I16_LANES; v++)
        bits[v] = (x[v] < y[v]) & (vi16){1, 2, 4, 8, 16, 32, 64, 128};
    const vi16 halves = vpaddq_s16(vpaddq_s16(bits[0], bits[1]), vpaddq_s16(bits[2], bits[3]));
    return vget_lane_u32((uint32x2_t)vmovn_s16(vpaddq_s16(halves, halves)), 0);
}

INLINE vi32 add_neighbours(vi32 a, vi32 b)
{
    return vpaddq_s32(a, b);
}

INLINE i32x4 fold_min(const vi32 *four)
{
    return vpminq_s32(vpminq_s32(four[0], four[1]), vpminq_s32(four[2], four[3]));
}

INLINE i32x4 fold_add(const vi32 *four)
{
    return vpaddq_s32(vpaddq_s32(four[0], four[1]), vpaddq_s32(four[2], four[3]));
}

INLINE vf64 load_floats(const float *values)
{
    return vcvt_f64_f32(vld1_f32(values));
}

INLINE u16x8 load_bytes(const uint8_t *bytes)
{
    return vmovl_u8(vld1_u8(bytes));
}

INLINE vi16 pick_bytes(const uint8_t *table, const uint8_t *keys)
{
    return (vi16)vmovl_u8(vqtbl1_u8(vld1q_u8(table), vld1_u8(keys)));
}

INLINE vf32 roots_of(vf32 squares)
{
    return vsqrtq_f32(vmaxq_f32(squares, vdupq_n_f32(0)));
}

INLINE void store_whole(int16_t *out, vf32 values)
{
    vst1_s16(out, vqmovn_s32(vcvtq_s32_f32(values)));
}

INLINE i32x4 square_roots(i32x4 squares)
{
    return vcvtq_s32_f32(vsqrtq_f32(vcvtq_f32_s32(squares)));
}

INLINE void load_halves(const void *halves, float *floats)
{
    const float16x8_t all = vreinterpretq_f16_u16(vld1q_u16(halves));
    vst1q_f32(floats, vcvt_f32_f16(vget_low_f16(all)));
    vst1q_f32(floats + 4, vcvt_high_f32_f16(all));
}
