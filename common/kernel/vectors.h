/* Vectors of VECTOR_BYTES, with the compiler's own arithmetic. An isa_*.h includes this and adds
 * what the compiler cannot spell:
 *
 *   TILE_ROWS                rows whose scores against a panel fit in registers; 4 or 8
 *   SHORT_ROW_KERNEL         optional: takes over the points that fill half a vector at most
 *   multiply_add_pairs       sum + the products of a's and b's int16 pairs
 *   multiply_add_bytes       sum + the products of a and b, and of c and d, four bytes to a lane;
 *                            a and c are below 16
 *   multiply_byte_pairs      optional: in each int16, the products of a's two unsigned bytes
 *                            and b's two signed ones, whose sum must fit
 *   min_i32, max_i32, min_i32x4
 *   min_f64, max_f64         b if they are equal or a is NaN
 *   add_i16                  saturating
 *   min_i16, max_i16
 *   less_i32, less_f64       a bit for each lane where a < b
 *   less_i16                 the same for KERNEL_ROW_STEP values in memory
 *   add_neighbours           the sums of a's pairs of lanes, and then of b's
 *   fold_min, fold_add       four vectors to their four minima or sums
 *   load_floats              floats to doubles
 *   load_halves              KERNEL_LANES IEEE halves to floats
 *   load_some                up to KERNEL_LANES floats or doubles, and zeros after them
 *   load_some_floats         the same, left as floats
 *   repeat_words             1, 2 or 4 words from memory, over and over
 *   swap_lanes               exchanges int32 lanes that are 1 or 2 apart
 *   load_bytes               eight bytes to uint16
 *   pick_bytes               from a table of 16, by a byte for each int16 lane
 *   roots_of                 floats; 0 for a negative one
 *   store_whole              floats below 2^31 to int16, toward 0 and saturating
 *   square_roots             rounded down */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "common/kernel/kernel.h"

#define INLINE static inline __attribute__((always_inline))
#define ROLLED_FOR _Pragma("GCC unroll 1") for

/* A SPECIALISED loop is compiled again for each call's constants. Under a sanitizer or an emulator,
 * so many copies take minutes to compile and gain nothing. */
#ifdef KERNEL_COMPACT
#define SPECIALISED static __attribute__((noinline))
#define UNROLLED_FOR for
#else
#define SPECIALISED INLINE
#define UNROLLED_FOR _Pragma("GCC unroll 16") for
#endif

/* Unaligned and aliasing, so that a cast pointer is a load or a store. */
#define VECTOR(bytes) __attribute__((vector_size(bytes), aligned(1), may_alias))
typedef double vf64 VECTOR(VECTOR_BYTES);
typedef float vf32 VECTOR(VECTOR_BYTES);
typedef int64_t vi64 VECTOR(VECTOR_BYTES);
typedef int32_t vi32 VECTOR(VECTOR_BYTES);
typedef uint32_t vu32 VECTOR(VECTOR_BYTES);
typedef int16_t vi16 VECTOR(VECTOR_BYTES);
typedef uint16_t vu16 VECTOR(VECTOR_BYTES);
typedef int32_t i32x4 VECTOR(16);
typedef uint32_t u32x4 VECTOR(16);
typedef float f32x4 VECTOR(16);
typedef uint16_t u16x8 VECTOR(16);

enum {
    F64_LANES = VECTOR_BYTES / 8,
    I32_LANES = VECTOR_BYTES / 4,
    I16_LANES = VECTOR_BYTES / 2,
    LANE_VECTORS = KERNEL_LANES / F64_LANES,
    PANEL_VECTORS = PANEL_LANES / I32_LANES,
};

INLINE vf64 min_f64(vf64 a, vf64 b);

/* Of KERNEL_LANES doubles. */
INLINE double least_lane(const vf64 *vectors)
{
    vf64 least = vectors[0];
    UNROLLED_FOR (int v = 1; v < LANE_VECTORS; v++)
        least = min_f64(vectors[v], least);
    UNROLLED_FOR (int apart = F64_LANES / 2; apart; apart /= 2) {
        vf64 other = least;
        UNROLLED_FOR (int i = 0; i < F64_LANES; i++)
            other[i] = least[i ^ apart];
        least = min_f64(other, least);
    }
    return least[0];
}

INLINE double largest_lane(const vf64 *vectors)
{
    vf64 negated[LANE_VECTORS];
    UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
        negated[v] = -vectors[v];
    return -least_lane(negated);
}

/* Adds the upper half of the lanes to the lower, three times over. */
INLINE double add_lanes(const vf64 *vectors)
{
    typedef double f64x2 VECTOR(16);
    f64x2 pairs[KERNEL_LANES / 2];
    UNROLLED_FOR (int i = 0; i < KERNEL_LANES; i += 2)
        pairs[i / 2] = (f64x2){vectors[i / F64_LANES][i % F64_LANES],
                               vectors[i / F64_LANES][i % F64_LANES + 1]};
    const f64x2 sum = (pairs[0] + pairs[2]) + (pairs[1] + pairs[3]);
    return sum[0] + sum[1];
}

/* Vector v's part of 0 to KERNEL_LANES - 1. */
INLINE vf64 lane_numbers(size_t v)
{
    static const double numbers[KERNEL_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    return ((const vf64 *)numbers)[v];
}

INLINE vf64 magnitude(vf64 values)
{
    return (vf64)((vi64)values & INT64_MAX);
}

INLINE vf64 splat_f64(double value)
{
    return value - (vf64){0};
}

INLINE vf64 fused_multiply_add(vf64 a, vf64 b, vf64 c)
{
    UNROLLED_FOR (int i = 0; i < F64_LANES; i++)
        c[i] = fma(a[i], b[i], c[i]);
    return c;
}

INLINE vi32 splat_i32(int32_t value)
{
    return value - (vi32){0};
}

/* Rows of four words become columns. */
INLINE void transpose_four(i32x4 *four)
{
    i32x4 pairs[4];
    UNROLLED_FOR (size_t i = 0; i < 4; i += 2) {
        pairs[i] = __builtin_shufflevector(four[i], four[i + 1], 0, 4, 1, 5);
        pairs[i + 1] = __builtin_shufflevector(four[i], four[i + 1], 2, 6, 3, 7);
    }
    UNROLLED_FOR (size_t i = 0; i < 2; i++) {
        four[2 * i] = __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 4, 5);
        four[2 * i + 1] = __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 6, 7);
    }
}

INLINE vi16 splat_i16(int16_t value)
{
    return value - (vi16){0};
}
