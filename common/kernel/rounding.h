/* Rounding dense rows to points. Part of variant.c; kernel.h has the contract.
 *
 * Once a value is near the origin, a float has digits enough, and a vector holds twice as many. */
#pragma once

#include "common/kernel/reader.h"

typedef uint32_t u32x8 VECTOR(32);

/* Adding this leaves a small float's nearest whole number in the sum's low bits. */
#define ROUNDER 0x1.8p23F

#define LOW_HALF_OF(eight) __builtin_shufflevector(eight, eight, 0, 1, 2, 3)
#define HIGH_HALF_OF(eight) __builtin_shufflevector(eight, eight, 4, 5, 6, 7)

/* Sums of squares, in four lanes. The rough norm tells whether the exact one has wrapped around. */
struct rounded_row {
    i32x4 norm, rough_norm, error;
};

INLINE void read_scaled(struct reader reader, struct cursor cursor, size_t j,
                        struct rounding rounding, f32x8 *scaled)
{
    if (reader.has_plain_floats) {
        load_plain_floats(reader, cursor, j, scaled);
        *scaled = (*scaled - *(const f32x8 *)(rounding.float_origin + j)) * (float)rounding.scale;
        return;
    }
    typedef float half_vector VECTOR(VECTOR_BYTES / 2);
    vf64 lanes[LANE_VECTORS];
    half_vector parts[LANE_VECTORS] = {0};
    read_lanes(reader, cursor, j, lanes);
    UNROLLED_FOR (int v = 0; v < reader.vectors; v++)
        parts[v] = __builtin_convertvector(
            (lanes[v] - ((const vf64 *)(rounding.origin + j))[v]) * rounding.scale, half_vector);
#if VECTOR_BYTES == 32
    *scaled = __builtin_shufflevector(parts[0], parts[1], 0, 1, 2, 3, 4, 5, 6, 7);
#else
    memcpy(scaled, parts, sizeof *scaled);
#endif
}

struct squares {
    u32x8 norm;
    f32x8 rough, error;
};

INLINE void round_lanes(struct reader reader, struct cursor cursor, size_t j,
                        struct rounding rounding, int16_t *point, struct squares *sums)
{
    f32x8 scaled;
    read_scaled(reader, cursor, j, rounding, &scaled);
    const f32x8 shifted = scaled + ROUNDER, rounded = shifted - ROUNDER;
    const u32x8 whole = (u32x8)shifted - (u32x8)(ROUNDER - (f32x8){0});
    *(u16x8 *)(point + j) = __builtin_convertvector(whole, u16x8);
    sums->norm += whole * whole;
    sums->rough += rounded * rounded;
    sums->error += (scaled - rounded) * (scaled - rounded);
}

INLINE struct rounded_row round_row(struct reader reader, size_t i, struct rounding rounding,
                                    int16_t *point)
{
    const struct cursor cursor = cursor_at(reader, i);
    struct squares sums = {0};
    const size_t last = reader.stride - KERNEL_LANES;
    for (size_t j = 0; j < last; j += KERNEL_LANES)
        round_lanes(before_the_last(reader), cursor, j, rounding, point, &sums);
    round_lanes(reader, cursor, last, rounding, point, &sums);
#define FOUR_LANES(sums)                                                                           \
    (reader.narrow ? LOW_HALF_OF(sums) : LOW_HALF_OF(sums) + HIGH_HALF_OF(sums))
    return (struct rounded_row){(i32x4)FOUR_LANES(sums.norm), (i32x4)FOUR_LANES(sums.rough),
                                (i32x4)FOUR_LANES(sums.error)};
#undef FOUR_LANES
}

/* Each adds up four rows' lanes. */

INLINE u32x4 whole_totals(i32x4 *four)
{
    transpose_four(four);
    return ((u32x4)four[0] + (u32x4)four[1]) + ((u32x4)four[2] + (u32x4)four[3]);
}

INLINE f32x4 float_totals(i32x4 *four)
{
    transpose_four(four);
    return ((f32x4)four[0] + (f32x4)four[1]) + ((f32x4)four[2] + (f32x4)four[3]);
}

/* Four rows at a time, which share the work of adding across lanes. */
SPECIALISED float quantise_from(struct reader reader, struct rounding rounding,
                                struct points points)
{
    const size_t count = reader.rows.count;
    reader.rows.picks = NULL;
    f32x4 worst = {0};
    for (size_t first = 0; first < count; first += 4) {
        i32x4 norms[4], rough[4], errors[4];
        struct rounded_row row = {0};
        UNROLLED_FOR (size_t r = 0; r < 4; r++) {
            if (first + r < count)
                row = round_row(reader, first + r, rounding, points_from(points, first + r).values);
            norms[r] = row.norm;
            rough[r] = row.rough_norm;
            errors[r] = row.error;
        }
        const u32x4 norm = whole_totals(norms);
        const i32x4 near = (float_totals(rough) < 0x1p30F) & (norm <= rounding.limit);
        const i32x4 error = (i32x4)float_totals(errors) & near;
        /* Floats that are not negative are in the order of their bits. */
        worst = (f32x4)-min_i32x4(-error, -(i32x4)worst);
        const i32x4 marked = (i32x4)norm | ~near;
        if (first + 4 <= count)
            *(i32x4 *)(points.norms + first) = marked;
        else
            memcpy(points.norms + first, &marked, (count - first) * sizeof *points.norms);
    }
    return MAX(MAX(worst[0], worst[1]), MAX(worst[2], worst[3]));
}

static double quantise(struct dense_rows rows, struct rounding rounding, struct points points)
{
    const double summed = WITH_READER(quantise_from, rows, rounding, points);
    /* Each addition in floats may have lost a part in 2^24. */
    const size_t additions = points.words + 16;
    return sqrt(summed * (1 + (double)additions * 0x1p-23)) + SCALING_ERROR;
}
