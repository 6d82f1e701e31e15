/* The one reader of dense rows, which every loop over them is compiled around.
 *
 * It reads rows where they lie, and fetches a later row as it goes, so that the arithmetic hides
 * behind the wait for memory. */
#pragma once

#include "common/base/numbers.h"
#include "common/kernel/vectors.h"

#define PREFETCH_BYTES 2048
#define PREFETCH_PICKS 16

enum reading {
    AS_STORED,
    AS_UNIT_ROWS, /* and no more */
    THROUGH_LENS,
};

/* Compiles a loop for floats, doubles, halves and unsigned bytes as they are stored, for unit rows
 * of floats, and for all else; and some of them again for rows that fill only half of the lanes. */
#define WITH_READER(loop, rows, ...)                                                               \
    ((rows).lens                                                                                   \
         ? BY_WIDTH(loop, rows, (rows).lens->columns, (rows).type, THROUGH_LENS, __VA_ARGS__)      \
     : (rows).inverse_lengths                                                                      \
         ? loop(new_reader(rows, VALUE_F32, AS_UNIT_ROWS, false), __VA_ARGS__)                     \
     : (rows).type == VALUE_F16 ? loop(new_reader(rows, VALUE_F16, AS_STORED, false), __VA_ARGS__) \
     : (rows).type == VALUE_U8  ? loop(new_reader(rows, VALUE_U8, AS_STORED, false), __VA_ARGS__)  \
     : (rows).type == VALUE_F32                                                                    \
         ? BY_WIDTH(loop, rows, (rows).columns, VALUE_F32, AS_STORED, __VA_ARGS__)                 \
         : BY_WIDTH(loop, rows, (rows).columns, VALUE_F64, AS_STORED, __VA_ARGS__))
#define BY_WIDTH(loop, rows, columns, type, reading, ...)                                          \
    ((columns) <= KERNEL_LANES / 2 ? loop(new_reader(rows, type, reading, true), __VA_ARGS__)      \
                                   : loop(new_reader(rows, type, reading, false), __VA_ARGS__))

struct reader {
    struct dense_rows rows;
    struct lens lens;
    size_t value_bytes, row_bytes, stride, ahead;
    bool unit, narrow, has_plain_floats;
    int vectors; /* of KERNEL_LANES, that are not all padding */
};

struct cursor {
    const char *row, *later;
    double inverse_length;
};

INLINE size_t stored_row(struct reader reader, size_t i)
{
    const size_t row = reader.rows.picks ? reader.rows.picks[i] : i;
    return reader.rows.kept ? reader.rows.kept[row] : row;
}

INLINE struct reader reader_of(struct dense_rows rows, enum value_type type, enum reading reading,
                               bool narrow)
{
    const bool has_lens = reading == THROUGH_LENS;
    rows.type = type;
    rows.kept = has_lens ? rows.kept : NULL;
    struct reader reader = {
        .rows = rows,
        .lens = has_lens ? *rows.lens : (struct lens){.columns = rows.columns},
        .value_bytes = value_size(type),
        .row_bytes = rows.columns * value_size(type),
        .unit = reading == AS_UNIT_ROWS || (has_lens && rows.inverse_lengths),
        .narrow = narrow,
        .has_plain_floats = reading == AS_STORED && type == VALUE_F32,
        .vectors = narrow ? (LANE_VECTORS + 1) / 2 : LANE_VECTORS,
    };
    reader.stride = narrow ? KERNEL_LANES : round_up(reader.lens.columns, KERNEL_LANES);
    reader.ahead = divide_up(PREFETCH_BYTES, reader.row_bytes);
    if (!rows.picks && !rows.kept)
        return reader;
    reader.ahead = MIN(reader.ahead, PREFETCH_PICKS);
    for (size_t i = 1; i < MIN(reader.ahead, rows.count); i++)
        for (size_t byte = 0; byte < reader.row_bytes + CACHE_LINE / 2; byte += CACHE_LINE)
            __builtin_prefetch((const char *)rows.values +
                               stored_row(reader, i) * reader.row_bytes + byte);
    return reader;
}

/* For a SPECIALISED loop, which has no use for the constants unless it is inlined. */
SPECIALISED struct reader new_reader(struct dense_rows rows, enum value_type type,
                                     enum reading reading, bool narrow)
{
    return reader_of(rows, type, reading, narrow);
}

/* For all but a row's last KERNEL_LANES columns, so that a loop need not look out for its end. */
INLINE struct reader before_the_last(struct reader reader)
{
    reader.lens.columns = SIZE_MAX;
    return reader;
}

INLINE struct cursor cursor_at(struct reader reader, size_t i)
{
    const struct dense_rows rows = reader.rows;
    const size_t row = stored_row(reader, i);
    size_t later = i + reader.ahead;
    if (rows.picks || rows.kept)
        later = stored_row(reader, MIN(later, rows.count - 1));
    return (struct cursor){(const char *)rows.values + row * reader.row_bytes,
                           (const char *)rows.values + later * reader.row_bytes,
                           reader.unit ? rows.inverse_lengths[row] : 1};
}

typedef int32_t i32x8 VECTOR(32);
typedef int16_t i16x8 VECTOR(16);
typedef float f32x8 VECTOR(32);

/* KERNEL_LANES halves or bytes. */
INLINE void load_narrow(enum value_type type, const void *values, vf64 *lanes)
{
    f32x8 floats;
    if (type == VALUE_F16) {
        load_halves(values, (float *)&floats);
    } else {
        const int16_t sign = type == VALUE_I8 ? 0x80 : 0;
        const i16x8 whole = ((i16x8)load_bytes(values) ^ sign) - sign;
        floats = __builtin_convertvector(__builtin_convertvector(whole, i32x8), f32x8);
    }
    UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++)
        lanes[v] = load_floats((const float *)&floats + v * F64_LANES);
}

/* `size` bytes, from `word` to twice as many, in two loads that may overlap. */
INLINE unsigned __int128 load_twice(const char *bytes, size_t size, size_t word)
{
    uint64_t first = 0, last = 0;
    memcpy(&first, bytes, word);
    memcpy(&last, bytes + size - word, word);
    return first | (unsigned __int128)last << 8 * (size - word);
}

/* The last few of a row, and zeros after them. */
INLINE void load_last_narrow(enum value_type type, const char *values, size_t size, vf64 *lanes)
{
    const unsigned __int128 bits = size >= 8   ? load_twice(values, size, 8)
                                   : size >= 4 ? load_twice(values, size, 4)
                                   : size >= 2 ? load_twice(values, size, 2)
                                               : *(const uint8_t *)values;
    typedef uint64_t u64x2 VECTOR(16);
    load_narrow(type, &(u64x2){(uint64_t)bits, (uint64_t)(bits >> 64)}, lanes);
}

INLINE void load_one_by_one(struct reader reader, struct cursor cursor, size_t j, vf64 *lanes)
{
    const uint32_t *sources = reader.lens.sources;
    double values[KERNEL_LANES] = {0};
    for (size_t i = 0; i < MIN(KERNEL_LANES, reader.lens.columns - j); i++)
        values[i] = value_at(reader.rows.type, cursor.row, sources ? sources[j + i] : j + i);
    UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++)
        lanes[v] = ((const vf64 *)values)[v];
}

INLINE void load_lanes(struct reader reader, struct cursor cursor, size_t j, vf64 *lanes)
{
    const enum value_type type = reader.rows.type;
    const void *values = cursor.row + j * reader.value_bytes;
    const bool is_last = reader.narrow || j + KERNEL_LANES > reader.lens.columns;
    const bool is_narrow = value_is_narrow(type);
    __builtin_prefetch(cursor.later + j * reader.value_bytes);
    if (reader.lens.sources)
        load_one_by_one(reader, cursor, j, lanes);
    else if (is_narrow && is_last)
        load_last_narrow(type, values, reader.lens.columns % KERNEL_LANES * reader.value_bytes,
                         lanes);
    else if (is_narrow)
        load_narrow(type, values, lanes);
    else if (is_last)
        load_some(type, values, reader.lens.columns % KERNEL_LANES, lanes);
    else if (type == VALUE_F32)
        UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++)
            lanes[v] = load_floats((const float *)values + v * F64_LANES);
    else
        UNROLLED_FOR (size_t v = 0; v < LANE_VECTORS; v++)
            lanes[v] = ((const vf64 *)values)[v];
}

/* The next KERNEL_LANES columns, not widened. */
INLINE void load_plain_floats(struct reader reader, struct cursor cursor, size_t j, f32x8 *floats)
{
    const float *values = (const float *)cursor.row + j;
    const size_t left = reader.lens.columns - j;
    __builtin_prefetch(cursor.later + j * sizeof *values);
    if (!reader.narrow && j + KERNEL_LANES <= reader.lens.columns)
        *floats = *(const f32x8 *)values;
    else
        load_some_floats(values, left, (float *)floats);
}

INLINE vi64 gaps_in(vf64 values)
{
    return ~(values <= INFINITY);
}

/* The next KERNEL_LANES columns from j on, as lens_value() gives them. */
INLINE void read_lanes(struct reader reader, struct cursor cursor, size_t j, vf64 *lanes)
{
    const struct lens lens = reader.lens;
    load_lanes(reader, cursor, j, lanes);
    if (lens.fills)
        UNROLLED_FOR (int v = 0; v < reader.vectors; v++)
            lanes[v] = (vf64)(((vi64)lanes[v] & ~gaps_in(lanes[v])) |
                              (((const vi64 *)(lens.fills + j))[v] & gaps_in(lanes[v])));
    if (lens.factors)
        UNROLLED_FOR (int v = 0; v < reader.vectors; v++)
            lanes[v] = (lanes[v] - ((const vf64 *)(lens.shifts + j))[v]) *
                       ((const vf64 *)(lens.factors + j))[v];
    if (reader.unit)
        UNROLLED_FOR (int v = 0; v < reader.vectors; v++)
            lanes[v] = (lanes[v] * cursor.inverse_length + UNIT_ROUNDER) - UNIT_ROUNDER;
    else if (lens.terms == TERMS_SQUARES)
        UNROLLED_FOR (int v = 0; v < reader.vectors; v++)
            lanes[v] *= lanes[v];
    else if (lens.terms == TERMS_GAPS)
        UNROLLED_FOR (int v = 0; v < reader.vectors; v++)
            lanes[v] = (vf64)(gaps_in(lanes[v]) & (vi64)splat_f64(1));
}
