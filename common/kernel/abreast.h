/* Distances from several rows at once, each in a lane of its own. Part of variant.c;
 * kernel.h has the contracts. */
#pragma once

#include "common/kernel/reference.h"

/* Rows become columns. */
INLINE void transpose_doubles(vf64 *square)
{
    UNROLLED_FOR (int apart = 1; apart < F64_LANES; apart *= 2)
        UNROLLED_FOR (int i = 0; i < F64_LANES; i++) {
            if (i & apart)
                continue;
            const vf64 a = square[i], b = square[i + apart];
            vf64 low = a, high = b;
            UNROLLED_FOR (int lane = 0; lane < F64_LANES; lane++) {
                low[lane] = lane & apart ? b[lane ^ apart] : a[lane];
                high[lane] = lane & apart ? b[lane] : a[lane ^ apart];
            }
            square[i] = low;
            square[i + apart] = high;
        }
}

/* Lays F64_LANES rows out as a group has its centres. The last row stands in for any past it. */
INLINE void set_lanes(struct reader reader, size_t first, double *out)
{
    struct cursor cursors[F64_LANES];
    UNROLLED_FOR (size_t i = 0; i < F64_LANES; i++)
        cursors[i] = cursor_at(reader, MIN(first + i, reader.rows.count - 1));
    for (size_t j = 0; j < reader.stride; j += KERNEL_LANES) {
        vf64 lanes[F64_LANES][LANE_VECTORS], square[F64_LANES];
        UNROLLED_FOR (size_t i = 0; i < F64_LANES; i++)
            read_lanes(reader, cursors[i], j, lanes[i]);
        UNROLLED_FOR (size_t v = 0; v < (size_t)reader.vectors; v++) {
            if (j + v * F64_LANES >= reader.lens.columns)
                break;
            UNROLLED_FOR (size_t i = 0; i < F64_LANES; i++)
                square[i] = lanes[i][v];
            transpose_doubles(square);
            UNROLLED_FOR (size_t i = 0; i < F64_LANES; i++)
                *(vf64 *)(out + (j + v * F64_LANES + i) * KERNEL_LANES) = square[i];
        }
    }
}

SPECIALISED void set_abreast_from(struct reader reader, size_t first, size_t end, double *out)
{
    reader.rows.picks = NULL;
    for (size_t row = first; row < end; row += KERNEL_LANES) {
        ROLLED_FOR (size_t lane = 0; lane < KERNEL_LANES; lane += F64_LANES)
            set_lanes(reader, row + lane, out + lane);
        out += reader.lens.columns * KERNEL_LANES;
    }
}

static void set_abreast(struct dense_rows rows, size_t first, struct abreast out)
{
    WITH_READER(set_abreast_from, rows, first, first + out.rows, out.values);
}

/* A square is the same either way round, so across() may take the rows for its centres. */
SPECIALISED void nearest_in_lanes(struct abreast rows, size_t first, const double *centres,
                                  size_t count, int32_t *positions, double *least)
{
    typedef int32_t narrow_places VECTOR(VECTOR_BYTES / 2);
    const size_t stride = round_up(rows.columns, KERNEL_LANES);
    for (size_t row = 0; row < rows.rows; row += KERNEL_LANES) {
        vf64 best[LANE_VECTORS], places[LANE_VECTORS], here = splat_f64(0);
        UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++) {
            best[v] = splat_f64(INFINITY);
            places[v] = here;
        }
        for (size_t c = 0; c < count; c++, here += 1)
            UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++) {
                const vf64 distances =
                    across(centres + c * stride, rows.columns, first, FOLD_SQUARES,
                           rows.values + row * rows.columns + v * F64_LANES);
                places[v] = max_f64((vf64)((distances < best[v]) & (vi64)here), places[v]);
                best[v] = min_f64(distances, best[v]);
            }
        UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++) {
            ((vf64 *)(least + row))[v] = best[v];
            ((narrow_places *)(positions + row))[v] =
                __builtin_convertvector(places[v], narrow_places);
        }
    }
}

static void nearest_abreast(struct abreast rows, const double *centres, size_t count,
                            int32_t *positions, double *least)
{
    if (rows.columns >= KERNEL_LANES)
        nearest_in_lanes(rows, KERNEL_LANES, centres, count, positions, least);
    else if (rows.columns > KERNEL_LANES / 2)
        nearest_in_lanes(rows, KERNEL_LANES - 1, centres, count, positions, least);
    else
        nearest_in_lanes(rows, KERNEL_LANES / 2, centres, count, positions, least);
}

static void narrow_abreast(struct abreast rows, const double *origin, float share, float *out)
{
    typedef float narrow VECTOR(VECTOR_BYTES / 2);
    for (size_t row = 0; row < rows.rows; row += F64_LANES) {
        const double *from =
            rows.values + (row - row % KERNEL_LANES) * rows.columns + row % KERNEL_LANES;
        float *to = out + (row - row % PANEL_LANES) * (rows.columns + 1) + row % PANEL_LANES;
        narrow norms = {0};
        for (size_t j = 0; j < rows.columns; j++) {
            const narrow values = __builtin_convertvector(
                *(const vf64 *)(from + j * KERNEL_LANES) - origin[j], narrow);
            *(narrow *)(to + (j + 1) * PANEL_LANES) = values;
            norms += values * values;
        }
        UNROLLED_FOR (size_t i = 0; i < F64_LANES; i++)
            to[i] = norms[i] <= LARGEST_FLOAT_NORM ? norms[i] * share : INFINITY;
    }
}

/* Fused only where that is quick. Either rounding is allowed for. */
INLINE vf32 add_product(vf32 sum, vf32 a, float b)
{
#ifdef FP_FAST_FMAF
    const vf32 factor = b - (vf32){0};
    UNROLLED_FOR (int i = 0; i < I32_LANES; i++)
        sum[i] = fmaf(a[i], factor[i], sum[i]);
    return sum;
#else
    return sum + a * b;
#endif
}

/* Scores for PANEL_LANES rows and SWEEP_CENTRES centres. */
INLINE void score_floats(const float *rows, size_t columns, const float *centres,
                         vf32 scores[SWEEP_CENTRES][PANEL_VECTORS])
{
    const vf32 *column = (const vf32 *)rows;
    UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++)
        UNROLLED_FOR (size_t v = 0; v < PANEL_VECTORS; v++)
            scores[c][v] = column[v] + centres[c];
    for (size_t j = 0; j < columns; j++) {
        column += PANEL_VECTORS;
        centres += SWEEP_CENTRES;
        UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++)
            UNROLLED_FOR (size_t v = 0; v < PANEL_VECTORS; v++)
                scores[c][v] = add_product(scores[c][v], column[v], centres[c]);
    }
}

/* Scores are ranked by their bits, the lowest of which are replaced by the centre's number. */
static void nearest_in_floats(const float *rows, size_t count, struct float_centres centres,
                              int32_t *positions)
{
    const size_t length = centres.columns + 1;
    for (size_t row = 0; row < count; row += PANEL_LANES, rows += length * PANEL_LANES) {
        vi32 best[PANEL_VECTORS], second[PANEL_VECTORS], here = {0};
        UNROLLED_FOR (size_t v = 0; v < PANEL_VECTORS; v++)
            best[v] = second[v] = splat_i32(INT32_MAX);
        for (size_t first = 0; first < centres.count; first += SWEEP_CENTRES) {
            vf32 scores[SWEEP_CENTRES][PANEL_VECTORS];
            score_floats(rows, centres.columns, centres.values + first * length, scores);
            UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++, here += 1)
                UNROLLED_FOR (size_t v = 0; v < PANEL_VECTORS; v++) {
                    const vi32 score = ((vi32)scores[c][v] & -MOST_FLOAT_CENTRES) | here;
                    second[v] = min_i32(max_i32(score, best[v]), second[v]);
                    best[v] = min_i32(score, best[v]);
                }
        }
        UNROLLED_FOR (size_t v = 0; v < PANEL_VECTORS; v++) {
            const vf32 norms = ((const vf32 *)rows)[v];
            const vf32 reach =
                (vf32)best[v] * centres.per_score + norms * centres.per_norm + FLOAT_FLOOR;
            ((vi32 *)(positions + row))[v] =
                (best[v] & (MOST_FLOAT_CENTRES - 1)) | (~((vf32)second[v] > reach) & INT32_MIN);
        }
    }
}
