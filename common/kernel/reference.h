/* The reference distance between dense rows. Part of variant.c; kernel.h has the contracts.
 *
 * Column j is folded into lane j mod 8, and then the lanes are joined as add_lanes() joins them. */
#pragma once

#include "common/kernel/reader.h"

#define BY_FOLD(kind, ...)                                                                         \
    do {                                                                                           \
        if ((kind) == FOLD_SQUARES) {                                                              \
            const enum fold known = FOLD_SQUARES;                                                  \
            __VA_ARGS__;                                                                           \
        } else if ((kind) == FOLD_MAGNITUDES) {                                                    \
            const enum fold known = FOLD_MAGNITUDES;                                               \
            __VA_ARGS__;                                                                           \
        } else {                                                                                   \
            const enum fold known = FOLD_LARGEST;                                                  \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

INLINE vf64 term_of(enum fold kind, vf64 difference)
{
    if (kind == FOLD_SQUARES)
        return difference * difference;
    return magnitude(difference);
}

INLINE vf64 join(enum fold kind, vf64 a, vf64 b)
{
    if (kind == FOLD_LARGEST)
        return max_f64(a, b);
    return a + b;
}

INLINE double reference_distance(struct reader reader, struct cursor cursor, enum fold kind,
                                 const double *centre)
{
    vf64 sums[LANE_VECTORS] = {0}, lanes[LANE_VECTORS];
    for (size_t j = 0; j < reader.stride; j += KERNEL_LANES) {
        read_lanes(reader, cursor, j, lanes);
        UNROLLED_FOR (int v = 0; v < reader.vectors; v++)
            sums[v] =
                join(kind, sums[v], term_of(kind, lanes[v] - ((const vf64 *)(centre + j))[v]));
    }
    return kind == FOLD_LARGEST ? largest_lane(sums) : add_lanes(sums);
}

SPECIALISED void distances_from(struct reader reader, enum fold kind, const double *centres,
                                const int32_t *ids, double *out)
{
    for (size_t i = 0; i < reader.rows.count; i++)
        out[i] = reference_distance(reader, cursor_at(reader, i), kind,
                                    centres + (size_t)ids[i] * reader.stride);
}

static void distances(struct dense_rows rows, enum fold kind, const double *centres,
                      const int32_t *ids, double *out)
{
    BY_FOLD(kind, WITH_READER(distances_from, rows, known, centres, ids, out));
}

static void distances_to_all(const double *row, size_t stride, enum fold kind,
                             const double *centres, size_t count, double *out)
{
    const struct dense_rows padded = {.columns = MAX(stride & -KERNEL_LANES, KERNEL_LANES)};
    const struct reader reader = reader_of(padded, VALUE_F64, AS_STORED, false);
    const struct cursor cursor = {(const char *)row, (const char *)row, 1};
    BY_FOLD(kind, for (size_t c = 0; c < count; c++) out[c] =
                      reference_distance(reader, cursor, known, centres + c * stride));
}

/* Here each lane of the reference is a vector of centres, so nothing is added across a vector.
 * `first` is a constant: how many lanes may have a column, and all of them only if they do. */
INLINE vf64 across(const double *row, size_t columns, size_t first, enum fold kind,
                   const double *centres)
{
#define TERM(j) term_of(kind, splat_f64(row[j]) - *(const vf64 *)(centres + (j)*KERNEL_LANES))
    vf64 lanes[KERNEL_LANES];
    UNROLLED_FOR (size_t lane = 0; lane < KERNEL_LANES; lane++) {
        lanes[lane] = splat_f64(0);
        if (first == KERNEL_LANES || (lane < first && lane < columns))
            lanes[lane] = TERM(lane);
    }
    size_t j = KERNEL_LANES;
    for (; first == KERNEL_LANES && j + KERNEL_LANES <= columns; j += KERNEL_LANES)
        UNROLLED_FOR (size_t lane = 0; lane < KERNEL_LANES; lane++)
            lanes[lane] = join(kind, lanes[lane], TERM(j + lane));
    if (first == KERNEL_LANES)
        UNROLLED_FOR (size_t lane = 0; lane < KERNEL_LANES - 1; lane++) {
            if (j + lane == columns)
                break;
            lanes[lane] = join(kind, lanes[lane], TERM(j + lane));
        }
#undef TERM
    UNROLLED_FOR (size_t lane = 0; lane < KERNEL_LANES / 2; lane++)
        if (lane + KERNEL_LANES / 2 < first)
            lanes[lane] = join(kind, lanes[lane], lanes[lane + KERNEL_LANES / 2]);
    return join(kind, join(kind, lanes[0], lanes[2]), join(kind, lanes[1], lanes[3]));
}

SPECIALISED void across_group(struct dense_rows rows, size_t first, enum fold kind,
                              struct centre_group group, const int32_t *own_slots, double *out,
                              double *least)
{
    const size_t stride = round_up(rows.columns, KERNEL_LANES);
    const vi64 infinity = (vi64)splat_f64(INFINITY);
    for (size_t i = 0; i < rows.count; i++) {
        const double *row = (const double *)rows.values + rows.picks[i] * stride;
        vf64 nearest[LANE_VECTORS];
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
            nearest[v] = (vf64)infinity;
        vf64 own = splat_f64(own_slots[rows.picks[i]] - group.first_slot);
        for (size_t c = 0; c < group.count; c += KERNEL_LANES, own -= KERNEL_LANES)
            UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++, out += F64_LANES) {
                const vf64 distances = across(row, rows.columns, first, kind,
                                              group.values + c * rows.columns + v * F64_LANES);
                *(vf64 *)out = max_f64(distances, (vf64)((own == lane_numbers(v)) & infinity));
                nearest[v] = min_f64(*(vf64 *)out, nearest[v]);
            }
        least[i] = least_lane(nearest);
    }
}

static void distances_across(struct dense_rows rows, enum fold kind, struct centre_group group,
                             const int32_t *own_slots, double *out, double *least)
{
    if (rows.columns >= KERNEL_LANES)
        BY_FOLD(kind, across_group(rows, KERNEL_LANES, known, group, own_slots, out, least));
    else if (rows.columns > KERNEL_LANES / 2)
        BY_FOLD(kind, across_group(rows, KERNEL_LANES - 1, known, group, own_slots, out, least));
    else
        BY_FOLD(kind, across_group(rows, KERNEL_LANES / 2, known, group, own_slots, out, least));
}
