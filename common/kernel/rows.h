/* The loops over dense rows. Part of variant.c; kernel.h has their contracts.
 *
 * Each reads its rows where they lie, and fetches a later row as it goes, so that the arithmetic
 * hides behind the wait for memory. */
#pragma once

#include "common/base/numbers.h"
#include "common/kernel/vectors.h"

#define PREFETCH_BYTES 2048
#define PREFETCH_PICKS 16
#define SURVEY_BYTES 4096

/* Compiles a loop for each stored type, and again for rows that fill only half of the lanes. */
#define BY_TYPE(loop, rows, ...)                                                                   \
    ((rows).type == VALUE_F32 ? BY_WIDTH(loop, rows, VALUE_F32, __VA_ARGS__)                       \
                              : BY_WIDTH(loop, rows, VALUE_F64, __VA_ARGS__))
#define BY_WIDTH(loop, rows, type, ...)                                                            \
    ((rows).columns <= KERNEL_LANES / 2 ? loop(reader_of(rows, type, true), __VA_ARGS__)           \
                                        : loop(reader_of(rows, type, false), __VA_ARGS__))

struct reader {
    struct dense_rows rows;
    size_t row_bytes, stride, ahead;
    bool narrow;
    int vectors; /* of KERNEL_LANES, that are not all padding */
};

struct cursor {
    const char *row, *later;
};

INLINE struct reader reader_of(struct dense_rows rows, enum value_type type, bool narrow)
{
    const size_t row_bytes = rows.columns * value_size(type);
    const size_t ahead = divide_up(PREFETCH_BYTES, row_bytes);
    rows.type = type;
    for (size_t i = 1; rows.picks && i < MIN(MIN(ahead, PREFETCH_PICKS), rows.count); i++)
        for (size_t byte = 0; byte < row_bytes + CACHE_LINE / 2; byte += CACHE_LINE)
            __builtin_prefetch((const char *)rows.values + rows.picks[i] * row_bytes + byte);
    return (struct reader){rows,
                           row_bytes,
                           narrow ? KERNEL_LANES : round_up(rows.columns, KERNEL_LANES),
                           rows.picks ? MIN(ahead, PREFETCH_PICKS) : ahead,
                           narrow,
                           narrow ? (LANE_VECTORS + 1) / 2 : LANE_VECTORS};
}

INLINE struct cursor cursor_at(struct reader reader, size_t i)
{
    const char *values = reader.rows.values;
    const pick_t *picks = reader.rows.picks;
    const size_t later = i + reader.ahead;
    if (!picks)
        return (struct cursor){values + i * reader.row_bytes, values + later * reader.row_bytes};
    return (struct cursor){values + picks[i] * reader.row_bytes,
                           values + picks[MIN(later, reader.rows.count - 1)] * reader.row_bytes};
}

/* The next KERNEL_LANES columns from j on. */
INLINE void read_lanes(struct reader reader, struct cursor cursor, size_t j, vf64 *lanes)
{
    const enum value_type type = reader.rows.type;
    const void *values = cursor.row + j * value_size(type);
    __builtin_prefetch(cursor.later + j * value_size(type));
    if (reader.narrow || j + KERNEL_LANES > reader.rows.columns)
        load_some(type, values, reader.rows.columns % KERNEL_LANES, lanes);
    else
        UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++)
            lanes[v] = type == VALUE_F32 ? load_floats((const float *)values + v * F64_LANES)
                                         : ((const vf64 *)values)[v];
}

INLINE void widen_from(struct reader reader, double *out)
{
    for (size_t i = 0; i < reader.rows.count; i++)
        for (size_t j = 0; j < reader.stride; j += KERNEL_LANES, out += KERNEL_LANES)
            read_lanes(reader, cursor_at(reader, i), j, (vf64 *)out);
}

static void widen(struct dense_rows rows, double *out)
{
    BY_TYPE(widen_from, rows, out);
}

INLINE vf64 magnitude(vf64 values)
{
    return (vf64)((vi64)values & INT64_MAX);
}

/* Goes down a few rows at a time, with their columns' extremes in registers. */
INLINE bool survey_from(struct reader reader, double limit, struct extremes extremes)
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
    return BY_TYPE(survey_from, rows, limit, extremes);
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
INLINE double reference_distance(struct reader reader, struct cursor cursor, const double *centre)
{
    vf64 sums[LANE_VECTORS] = {0}, lanes[LANE_VECTORS];
    for (size_t j = 0; j < reader.stride; j += KERNEL_LANES) {
        read_lanes(reader, cursor, j, lanes);
        UNROLLED_FOR (int v = 0; v < reader.vectors; v++) {
            const vf64 difference = lanes[v] - ((const vf64 *)(centre + j))[v];
            sums[v] += difference * difference;
        }
    }
    return add_lanes(sums);
}

INLINE void distances_from(struct reader reader, const double *centres, const int32_t *ids,
                           double *out)
{
    for (size_t i = 0; i < reader.rows.count; i++)
        out[i] = reference_distance(reader, cursor_at(reader, i),
                                    centres + (size_t)ids[i] * reader.stride);
}

static void distances(struct dense_rows rows, const double *centres, const int32_t *ids,
                      double *out)
{
    BY_TYPE(distances_from, rows, centres, ids, out);
}

static void distances_to_all(const double *row, size_t stride, const double *centres, size_t count,
                             double *out)
{
    const struct reader reader = {{VALUE_F64, .columns = stride & -KERNEL_LANES},
                                  .stride = stride & -KERNEL_LANES,
                                  .vectors = LANE_VECTORS};
    const struct cursor cursor = {(const char *)row, (const char *)row};
    for (size_t c = 0; c < count; c++)
        out[c] = reference_distance(reader, cursor, centres + c * stride);
}

/* grid_take_limb(), a vector at a time. `losing` may be NULL. */
INLINE void transfer_row(struct reader reader, struct cursor cursor, const double *splitters,
                         size_t limbs, int64_t *gaining, int64_t *losing)
{
    for (size_t j = 0; j < reader.stride; j += KERNEL_LANES) {
        vf64 rest[LANE_VECTORS];
        read_lanes(reader, cursor, j, rest);
        for (size_t limb = limbs; limb--;) {
            const size_t cell = limb * reader.stride + j;
            UNROLLED_FOR (int v = 0; v < reader.vectors; v++) {
                const vf64 splitter = ((const vf64 *)(splitters + cell))[v];
                const vf64 shifted = rest[v] + splitter;
                const vi64 units = (vi64)shifted - (vi64)splitter;
                rest[v] -= shifted - splitter;
                ((vi64 *)(gaining + cell))[v] += units;
                if (losing)
                    ((vi64 *)(losing + cell))[v] -= units;
            }
        }
    }
}

INLINE void transfer_from(struct reader reader, const double *splitters, size_t limbs,
                          const int32_t *to, const int32_t *from, int64_t *sums)
{
    const size_t cells = limbs * reader.stride;
    for (size_t i = 0; i < reader.rows.count; i++) {
        const struct cursor cursor = cursor_at(reader, i);
        int64_t *gaining = sums + (size_t)to[i] * cells;
        if (from[i] >= 0)
            transfer_row(reader, cursor, splitters, limbs, gaining, sums + (size_t)from[i] * cells);
        else
            transfer_row(reader, cursor, splitters, limbs, gaining, NULL);
    }
}

static void transfer(struct dense_rows rows, const double *splitters, unsigned limbs,
                     const int32_t *to, const int32_t *from, int64_t *sums)
{
    BY_TYPE(transfer_from, rows, splitters, limbs, to, from, sums);
}

INLINE double quantise_from(struct reader reader, const double *origin, double scale, double limit,
                            struct points points)
{
    const double rounder = 0x1.8p52;
    double worst = 0;
    for (size_t i = 0; i < reader.rows.count; i++) {
        const struct cursor cursor = cursor_at(reader, i);
        int16_t *point = points.values + i * 2 * points.words;
        vf64 norms[LANE_VECTORS] = {0}, errors[LANE_VECTORS] = {0}, lanes[LANE_VECTORS];
        for (size_t j = 0; j < reader.stride; j += KERNEL_LANES) {
            read_lanes(reader, cursor, j, lanes);
            UNROLLED_FOR (int v = 0; v < reader.vectors; v++) {
                const vf64 scaled = (lanes[v] - ((const vf64 *)(origin + j))[v]) * scale;
                lanes[v] = (scaled + rounder) - rounder;
                norms[v] += lanes[v] * lanes[v];
                errors[v] += (scaled - lanes[v]) * (scaled - lanes[v]);
            }
            store_i16(point + j, lanes);
        }
        const double norm = add_lanes(norms), error = add_lanes(errors);
        const bool near = norm <= limit;
        points.norms[i] = near ? (int32_t)norm : -1;
        worst = near && error > worst ? error : worst;
    }
    return worst;
}

static double quantise(struct dense_rows rows, const double *origin, double scale, double limit,
                       struct points points)
{
    return BY_TYPE(quantise_from, rows, origin, scale, limit, points);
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
    UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
        largest[v] = -largest[v];
    return -least_lane(largest);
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
