/* The loops over dense rows. Part of variant.c; kernel.h has their contracts. */
#pragma once

#include "common/kernel/reader.h"

#define SURVEY_BYTES 4096

SPECIALISED void widen_from(struct reader reader, double *out)
{
    for (size_t i = 0; i < reader.rows.count; i++)
        for (size_t j = 0; j < reader.stride; j += KERNEL_LANES, out += KERNEL_LANES)
            read_lanes(reader, cursor_at(reader, i), j, (vf64 *)out);
}

static void widen(struct dense_rows rows, double *out)
{
    WITH_READER(widen_from, rows, out);
}

/* Goes down a few rows at a time, with their columns' extremes in registers. */
SPECIALISED bool survey_from(struct reader reader, double limit, struct extremes extremes)
{
    const size_t few = reader.ahead = MAX(SURVEY_BYTES / reader.row_bytes, 4);
    vi64 within = ~(vi64){0};
    reader.rows.picks = NULL;
    for (size_t first = 0; first < reader.rows.count; first += few)
        for (size_t j = 0; j < reader.stride; j += KERNEL_LANES) {
            vf64 least[LANE_VECTORS], most[LANE_VECTORS], grain[LANE_VECTORS], lanes[LANE_VECTORS];
            UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
                least[v] = ((vf64 *)(extremes.least + j))[v];
                most[v] = ((vf64 *)(extremes.most + j))[v];
                grain[v] = ((vf64 *)(extremes.grain + j))[v];
            }
            for (size_t i = first; i < MIN(first + few, reader.rows.count); i++) {
                read_lanes(reader, cursor_at(reader, i), j, lanes);
                UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
                    /* Clearing the lowest set bit leaves that bit as the difference, or for a power
                     * of two at least half. Zero becomes NaN, which the minimum passes over. */
                    const vi64 size = (vi64)magnitude(lanes[v]);
                    const vf64 lowest = (vf64)size - (vf64)(size & (size - 1));
                    grain[v] = min_f64((vf64)((vi64)lowest | (size == 0)), grain[v]);
                    least[v] = min_f64(lanes[v], least[v]);
                    most[v] = max_f64(lanes[v], most[v]);
                    within &= (vf64)size <= limit;
                }
            }
            UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
                ((vf64 *)(extremes.least + j))[v] = least[v];
                ((vf64 *)(extremes.most + j))[v] = most[v];
                ((vf64 *)(extremes.grain + j))[v] = grain[v];
            }
        }
    return less_f64(splat_f64(0), (vf64)(~within & (vi64)splat_f64(1))) == 0;
}

static bool survey(struct dense_rows rows, double limit, struct extremes extremes)
{
    return WITH_READER(survey_from, rows, limit, extremes);
}

/* grid_take_limb(), a vector at a time. */
INLINE vi64 take_limb(vf64 *rest, vf64 splitter)
{
    const vf64 shifted = *rest + splitter;
    *rest -= shifted - splitter;
    return (vi64)shifted - (vi64)splitter;
}

/* `weight` and `losing` may be NULL. */
SPECIALISED void transfer_row(struct reader reader, struct cursor cursor, const vf64 *weight,
                              const double *splitters, size_t limbs, int64_t *gaining,
                              int64_t *losing)
{
    for (size_t j = 0; j < reader.stride; j += KERNEL_LANES) {
        vf64 rest[LANE_VECTORS], errors[LANE_VECTORS] = {0};
        read_lanes(reader, cursor, j, rest);
        if (weight)
            UNROLLED_FOR (int v = 0; v < reader.vectors; v++) {
                const vf64 rounded = rest[v] * *weight;
                errors[v] = fused_multiply_add(rest[v], *weight, -rounded);
                rest[v] = rounded;
            }
        ROLLED_FOR (size_t limb = limbs; limb--;) {
            const size_t cell = limb * reader.stride + j;
            UNROLLED_FOR (int v = 0; v < reader.vectors; v++) {
                const vf64 splitter = ((const vf64 *)(splitters + cell))[v];
                vi64 units = take_limb(&rest[v], splitter);
                if (weight)
                    units += take_limb(&errors[v], splitter);
                ((vi64 *)(gaining + cell))[v] += units;
                if (losing)
                    ((vi64 *)(losing + cell))[v] -= units;
            }
        }
    }
}

SPECIALISED void transfer_from(struct reader reader, const double *weights, const double *splitters,
                               size_t limbs, const int32_t *to, const int32_t *from, int64_t *sums)
{
    const size_t cells = limbs * reader.stride;
    const pick_t *picks = reader.rows.picks;
    for (size_t i = 0; i < reader.rows.count; i++) {
        const struct cursor cursor = cursor_at(reader, i);
        int64_t *gaining = sums + (size_t)to[i] * cells;
        int64_t *losing = from[i] >= 0 ? sums + (size_t)from[i] * cells : NULL;
        if (weights) {
            const vf64 weight = splat_f64(weights[picks ? picks[i] : i]);
            transfer_row(reader, cursor, &weight, splitters, limbs, gaining, losing);
        } else if (losing) {
            transfer_row(reader, cursor, NULL, splitters, limbs, gaining, losing);
        } else {
            transfer_row(reader, cursor, NULL, splitters, limbs, gaining, NULL);
        }
    }
}

static void transfer(struct dense_rows rows, const double *weights, const double *splitters,
                     unsigned limbs, const int32_t *to, const int32_t *from, int64_t *sums)
{
    WITH_READER(transfer_from, rows, weights, splitters, limbs, to, from, sums);
}

/* Takes the leading bits off every term, by adding and subtracting a power of two so large that
 * what comes off adds up with no rounding. Returns the largest of what is left. */
INLINE double add_leading_bits(double *terms, size_t count, double power, struct exact *sum)
{
    vf64 sums[LANE_VECTORS] = {0}, largest[LANE_VECTORS] = {0};
    for (size_t i = 0; i < count; i += KERNEL_LANES)
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
            vf64 *term = (vf64 *)(terms + i) + v;
            if (power) {
                const vf64 leading = (*term + power) - power;
                sums[v] += leading;
                *term -= leading;
            }
            largest[v] = max_f64(magnitude(*term), largest[v]);
        }
    exact_add(sum, add_lanes(sums));
    return largest_lane(largest);
}

static void add_exactly(double *terms, size_t count, struct exact *sum)
{
    /* With fewer, the passes cost more than they save. */
    const size_t worthwhile = 24;
    const double headroom = (double)((size_t)4 << bit_length(count));
    memset(terms + count, 0, KERNEL_LANES * sizeof *terms);
    double largest = count < worthwhile ? INFINITY : add_leading_bits(terms, count, 0, sum);
    while (largest > 0x1p-900 && largest < 0x1p900) {
        const double power = double_from_bits(double_to_bits(largest) >> 52 << 52) * headroom;
        largest = add_leading_bits(terms, count, power, sum);
    }
    for (size_t i = 0; largest > 0 && i < count; i++)
        exact_add(sum, terms[i]);
}
