/* The loops over a value for each centre. Part of variant.c; kernel.h has their contracts. */
#pragma once

#include "common/kernel/vectors.h"

#define SUMS_IN_REGISTERS 8
#define COLUMNS_AHEAD 32

static void add_scaled(double *products, const double *column, double factor, size_t count)
{
    for (size_t c = 0; c < count; c += KERNEL_LANES) {
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
            ((vf64 *)(products + c))[v] += factor * ((const vf64 *)(column + c))[v];
    }
}

/* These products stay in registers through all of the columns. */
INLINE void add_columns_to(double *products, size_t first, size_t vectors,
                           const struct scaled_column *columns, size_t column_count)
{
    vf64 sums[SUMS_IN_REGISTERS];
    UNROLLED_FOR (size_t v = 0; v < vectors; v++)
        sums[v] = ((vf64 *)(products + first))[v];
    for (const struct scaled_column *column = columns; column < columns + column_count; column++)
        UNROLLED_FOR (size_t v = 0; v < vectors; v++)
            sums[v] += column->factor * ((const vf64 *)(column->values + first))[v];
    UNROLLED_FOR (size_t v = 0; v < vectors; v++)
        ((vf64 *)(products + first))[v] = sums[v];
}

static void add_columns(double *products, const struct scaled_column *columns, size_t column_count,
                        size_t count)
{
    size_t first = 0;
    for (; first + (size_t)SUMS_IN_REGISTERS * F64_LANES <= count;
         first += (size_t)SUMS_IN_REGISTERS * F64_LANES)
        add_columns_to(products, first, SUMS_IN_REGISTERS, columns, column_count);
    UNROLLED_FOR (size_t vectors = SUMS_IN_REGISTERS / 2; vectors >= LANE_VECTORS; vectors /= 2)
        if (first + vectors * F64_LANES <= count) {
            add_columns_to(products, first, vectors, columns, column_count);
            first += vectors * F64_LANES;
        }
}

/* Where a column is one cache line, it fetches a later one, which may be the next row's. */
INLINE double multiply_part(enum value_type type, const struct table *rows, size_t r,
                            const double *by_column, size_t count, size_t vectors, double *products)
{
    const struct row row = table_row(rows, r);
    const size_t ahead = MIN(rows->offsets[rows->rows] - rows->offsets[r + 1], COLUMNS_AHEAD);
    vf64 sums[SUMS_IN_REGISTERS + FEW_CENTRES / F64_LANES]; /* room for either */
    UNROLLED_FOR (size_t v = 0; v < vectors; v++)
        sums[v] = splat_f64(0);
    double norm = 0;
    for (size_t i = 0; i < row.count; i++) {
        const double x = real_at(type, row.values, i);
        if (vectors * F64_LANES <= FEW_CENTRES)
            UNROLLED_FOR (size_t v = 0; v < vectors; v += LANE_VECTORS)
                __builtin_prefetch(by_column + row.indices[i + ahead] * count + v * F64_LANES);
        const vf64 *column = (const vf64 *)(by_column + row.indices[i] * count);
        UNROLLED_FOR (size_t v = 0; v < vectors; v++)
            sums[v] += x * column[v];
        norm += x * x;
    }
    UNROLLED_FOR (size_t v = 0; v < vectors; v++)
        ((vf64 *)products)[v] = sums[v];
    return norm;
}

static double multiply_sparse(const struct table *rows, size_t row, const double *by_column,
                              size_t count, double *products)
{
    double norm = 0;
    for (size_t first = 0; first < count; first += (size_t)SUMS_IN_REGISTERS * F64_LANES) {
        const size_t left = MIN((count - first) / F64_LANES, SUMS_IN_REGISTERS);
        UNROLLED_FOR (size_t vectors = LANE_VECTORS; vectors <= SUMS_IN_REGISTERS;
                      vectors += LANE_VECTORS)
            if (vectors == left)
                norm = multiply_part(rows->type, rows, row, by_column + first, count, vectors,
                                     products + first);
    }
    return norm;
}

static double dot(const double *a, const double *b, size_t count)
{
    vf64 sums[LANE_VECTORS] = {0};
    for (size_t c = 0; c < count; c += KERNEL_LANES)
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
            sums[v] += ((const vf64 *)(a + c))[v] * ((const vf64 *)(b + c))[v];
    return add_lanes(sums);
}

INLINE bool expand(double *products, const double *norms, double norm, double trusted, size_t count)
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

static struct ranking rank(const double *values, size_t count)
{
    vf64 least[LANE_VECTORS], second[LANE_VECTORS], positions[LANE_VECTORS], here[LANE_VECTORS];
    UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
        least[v] = second[v] = splat_f64(INFINITY);
        positions[v] = here[v] = lane_numbers((size_t)v);
    }
    for (size_t c = 0; c < count; c += KERNEL_LANES)
        UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++) {
            const vf64 value = ((const vf64 *)(values + c))[v];
            positions[v] = max_f64((vf64)((value < least[v]) & (vi64)here[v]), positions[v]);
            second[v] = min_f64(max_f64(value, least[v]), second[v]);
            least[v] = min_f64(value, least[v]);
            here[v] += KERNEL_LANES;
        }

    /* Adding infinity takes a lane out of a minimum. */
    const vi64 out = (vi64)splat_f64(INFINITY);
    const double best = least_lane(least);
    UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
        here[v] = positions[v] + (vf64)((least[v] != best) & out);
    const double position = least_lane(here);
    UNROLLED_FOR (int v = 0; v < LANE_VECTORS; v++)
        second[v] = min_f64(least[v] + (vf64)((here[v] == position) & out), second[v]);
    return (struct ranking){(size_t)(int64_t)position, best, least_lane(second)};
}

SPECIALISED void nearest_of_few_in(enum value_type type, size_t count, struct table rows,
                                   const double *by_column, const double *norms, double trusted,
                                   int32_t *positions, double *least)
{
    const size_t vectors = count / F64_LANES;
    rows.type = type;
    for (size_t r = 0; r < rows.rows; r++) {
        vf64 values[FEW_CENTRES / F64_LANES], nearer[LANE_VECTORS];
        const double norm =
            multiply_part(type, &rows, r, by_column, count, vectors, (double *)values);
        const bool doubtful = expand((double *)values, norms, norm, trusted, count);
        UNROLLED_FOR (size_t v = 0; v < vectors; v++)
            nearer[v % LANE_VECTORS] =
                v < LANE_VECTORS ? values[v] : min_f64(values[v], nearer[v % LANE_VECTORS]);
        const double best = least[r] = least_lane(nearer);
        unsigned farther = 0;
        UNROLLED_FOR (size_t v = 0; v < vectors; v++)
            farther |= less_f64(splat_f64(best), values[v]) << v * F64_LANES;
        positions[r] = doubtful ? -1 : __builtin_ctz(~farther) % (int32_t)count;
    }
}

static void nearest_of_few(const struct table *rows, const double *by_column, size_t count,
                           const double *norms, double trusted, int32_t *positions, double *least)
{
    UNROLLED_FOR (size_t lanes = KERNEL_LANES; lanes <= FEW_CENTRES; lanes += KERNEL_LANES)
        if (lanes == count && rows->type == VALUE_F32)
            nearest_of_few_in(VALUE_F32, lanes, *rows, by_column, norms, trusted, positions, least);
        else if (lanes == count)
            nearest_of_few_in(VALUE_F64, lanes, *rows, by_column, norms, trusted, positions, least);
}
