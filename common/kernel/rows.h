/* The loops over rows of doubles. Part of variant.c; kernel.h has their contracts. */
#pragma once

#include "common/base/numbers.h"
#include "common/exact/grid.h"
#include "common/kernel/vectors.h"

#define PREFETCH_ROWS 8

INLINE vf64 load_values(enum value_type type, const char *values, size_t i)
{
    return type == VALUE_F32 ? load_floats((const float *)values + i)
                             : *(const vf64 *)((const double *)values + i);
}

INLINE void widen_as(enum value_type type, const struct table *table, const pick_t *picks,
                     size_t count, double *rows, size_t stride)
{
    const size_t row_bytes = table->columns * value_size(type), last = stride - KERNEL_LANES;
    const char *values = table->values;
    vi64 kept[LANE_VECTORS];
    for (size_t i = 0; i < KERNEL_LANES; i++)
        kept[i / F64_LANES][i % F64_LANES] = last + i < table->columns ? -1 : 0;
    /* A row's last lanes are read with the start of the next row, and masked. */
    const size_t overlap = divide_up(stride - table->columns, table->columns);
    const size_t safe_rows = table->rows - MIN(overlap, table->rows);

    for (size_t i = 0; i < count; i++, rows += stride) {
        const size_t row = picks ? picks[i] : i;
        const char *source = values + row * row_bytes;
        if (picks && i + PREFETCH_ROWS < count) {
            __builtin_prefetch(values + picks[i + PREFETCH_ROWS] * row_bytes);
            __builtin_prefetch(values + (picks[i + PREFETCH_ROWS] + 1) * row_bytes - 1);
        }
        for (size_t j = 0; j < last; j += F64_LANES)
            *(vf64 *)(rows + j) = load_values(type, source, j);
        if (__builtin_expect(row < safe_rows, true)) {
            UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++)
                ((vi64 *)(rows + last))[v] =
                    (vi64)load_values(type, source, last + v * F64_LANES) & kept[v];
        } else {
            for (size_t j = last; j < stride; j++)
                rows[j] = j < table->columns ? value_at(type, source, j) : 0;
        }
    }
}

static void widen(const struct table *table, const pick_t *picks, size_t count, double *rows,
                  size_t stride)
{
    if (table->type == VALUE_F32)
        widen_as(VALUE_F32, table, picks, count, rows, stride);
    else
        widen_as(VALUE_F64, table, picks, count, rows, stride);
}

static bool survey(const double *rows, size_t count, size_t stride, double limit,
                   struct extremes extremes)
{
    vi64 within = ~(vi64){0};
    for (size_t j = 0; j < stride; j += F64_LANES) {
        vf64 least = *(vf64 *)(extremes.least + j), most = *(vf64 *)(extremes.most + j);
        vf64 grain = *(vf64 *)(extremes.grain + j);
        for (size_t i = 0; i < count; i++) {
            const vf64 value = *(const vf64 *)(rows + i * stride + j);
            const vi64 size = (vi64)value & INT64_MAX;
            /* Clearing the lowest set bit leaves that bit as the difference, or for a power of two
             * at least half of it. A zero becomes NaN, which the minimum passes over. */
            const vf64 lowest = (vf64)size - (vf64)(size & (size - 1));
            grain = min_f64((vf64)((vi64)lowest | (size == 0)), grain);
            least = min_f64(value, least);
            most = max_f64(value, most);
            within &= (vf64)size <= limit;
        }
        *(vf64 *)(extremes.least + j) = least;
        *(vf64 *)(extremes.most + j) = most;
        *(vf64 *)(extremes.grain + j) = grain;
    }
    return less_f64(splat_f64(0), (vf64)(~within & (vi64)splat_f64(1))) == 0;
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

/* The definition of the distance between dense rows. Column j goes to lane j mod 8. */
INLINE double reference_distance(const double *a, const double *b, size_t stride)
{
    vf64 lanes[LANE_VECTORS] = {0};
    for (size_t j = 0; j < stride; j += KERNEL_LANES) {
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
            const vf64 difference = ((const vf64 *)(a + j))[v] - ((const vf64 *)(b + j))[v];
            lanes[v] += difference * difference;
        }
    }
    return add_lanes(lanes);
}

static void distances(const double *rows, size_t count, size_t stride, const double *centres,
                      const int32_t *ids, double *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = reference_distance(rows + i * stride, centres + (size_t)ids[i] * stride, stride);
}

static void distances_to_all(const double *row, size_t stride, const double *centres, size_t count,
                             double *out)
{
    for (size_t c = 0; c < count; c++)
        out[c] = reference_distance(row, centres + c * stride, stride);
}

static void transfer(double *rows, size_t count, size_t stride, const double *splitters,
                     unsigned limbs, int64_t *const *to, int64_t *const *from)
{
    for (size_t i = 0; i < count; i++, rows += stride) {
        int64_t *const gaining = to[i], *const losing = from[i];
        for (size_t j = 0; j < stride; j += F64_LANES) {
            vf64 rest = *(vf64 *)(rows + j);
            for (size_t limb = limbs; limb--;) {
                /* grid_take_limb(), a vector at a time. */
                const size_t cell = limb * stride + j;
                const vf64 splitter = *(const vf64 *)(splitters + cell), shifted = rest + splitter;
                const vi64 units = (vi64)shifted - (vi64)splitter;
                rest -= shifted - splitter;
                *(vi64 *)(gaining + cell) += units;
                if (losing)
                    *(vi64 *)(losing + cell) -= units;
            }
        }
    }
}

static double quantise(const double *rows, size_t count, size_t stride, const double *origin,
                       double scale, double limit, struct points points)
{
    const double rounder = 0x1.8p52;
    double worst = 0;
    for (size_t i = 0; i < count; i++, rows += stride) {
        int16_t *point = points.values + i * 2 * points.words;
        vf64 norms[LANE_VECTORS] = {0}, errors[LANE_VECTORS] = {0}, whole[LANE_VECTORS];
        for (size_t j = 0; j < stride; j += KERNEL_LANES) {
            UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
                const vf64 scaled =
                    (((const vf64 *)(rows + j))[v] - ((const vf64 *)(origin + j))[v]) * scale;
                whole[v] = (scaled + rounder) - rounder;
                norms[v] += whole[v] * whole[v];
                errors[v] += (scaled - whole[v]) * (scaled - whole[v]);
            }
            store_i16(point + j, whole);
        }
        const double norm = add_lanes(norms), error = add_lanes(errors);
        const bool near = norm <= limit;
        points.norms[i] = near ? (int32_t)norm : -1;
        worst = near && error > worst ? error : worst;
    }
    return worst;
}

static void add_scaled(double *products, const double *column, double factor, size_t count)
{
    for (size_t c = 0; c < count; c += KERNEL_LANES) {
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
            ((vf64 *)(products + c))[v] += factor * ((const vf64 *)(column + c))[v];
    }
}

static bool expand(double *products, const double *norms, double norm, double trusted, size_t count)
{
    unsigned doubtful = 0;
    for (size_t c = 0; c < count; c += F64_LANES) {
        const vf64 both = norm + *(const vf64 *)(norms + c), product = *(vf64 *)(products + c);
        const vf64 distance = both - (product + product);
        doubtful |= less_f64(distance, both * trusted);
        *(vf64 *)(products + c) = distance;
    }
    return doubtful != 0;
}

static size_t first_least(const double *values, size_t count)
{
    const size_t whole = count - count % KERNEL_LANES;
    vf64 lanes[LANE_VECTORS];
    UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
        lanes[v] = splat_f64(INFINITY);
    for (size_t c = 0; c < whole; c += KERNEL_LANES) {
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
            lanes[v] = min_f64(((const vf64 *)(values + c))[v], lanes[v]);
    }
    double least = INFINITY;
    UNROLLED_FOR (int i = 0; i < KERNEL_LANES; i++)
        least = MIN(lanes[i / F64_LANES][i % F64_LANES], least);
    for (size_t c = whole; c < count; c++)
        least = MIN(values[c], least);

    size_t c = 0;
    const unsigned all = (1U << F64_LANES) - 1;
    while (c < whole && less_f64(splat_f64(least), *(const vf64 *)(values + c)) == all)
        c += F64_LANES;
    while (values[c] > least)
        c++;
    return c;
}
