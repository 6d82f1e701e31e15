/* Every row against every centre. Part of variant.c; kernel.h has the contracts.
 *
 * Think of the scores as a table with a line for each group. Only the least of each line and of
 * each column is kept, at two instructions a score. The best score is where the best line meets the
 * best column, and the next best is in the next best line or the next best column. */
#pragma once

#include "common/kernel/strips.h"

/* All are in the scratch, with STRIP_VECTORS for each item. */
struct minima {
    vi32 *lines, *columns;
    size_t line_count, column_count;
};

INLINE struct minima minima_for(struct swept found, size_t count)
{
    const size_t lines = divide_up(count, found.group_size);
    return (struct minima){(vi32 *)found.scratch, (vi32 *)found.scratch + lines * STRIP_VECTORS,
                           lines, MIN(found.group_size, round_up(count, SWEEP_CENTRES))};
}

INLINE vi32 *strip_after(struct minima minima)
{
    return minima.columns + minima.column_count * STRIP_VECTORS;
}

INLINE vi32 min_in(enum lanes lanes, vi32 a, vi32 b)
{
    return lanes == OF_BYTES ? (vi32)min_i16((vi16)a, (vi16)b) : min_i32(a, b);
}

INLINE vi32 max_in(enum lanes lanes, vi32 a, vi32 b)
{
    return lanes == OF_BYTES ? (vi32)max_i16((vi16)a, (vi16)b) : max_i32(a, b);
}

INLINE vi32 less_in(enum lanes lanes, vi32 a, vi32 b)
{
    return lanes == OF_BYTES ? (vi32)((vi16)a < (vi16)b) : (vi32)(a < b);
}

INLINE vi32 worst_in(enum lanes lanes)
{
    return splat_i32(lanes == OF_BYTES ? INT16_MAX * BOTH_HALVES : SCORE_EXCLUDED);
}

INLINE void find_minima(enum lanes lanes, size_t words, struct points centres, size_t count,
                        struct minima minima, struct trickle *trickle)
{
    const vi32 none = worst_in(lanes);
    for (size_t i = 0; i < minima.column_count * STRIP_VECTORS; i++)
        minima.columns[i] = none;
    for (size_t line = 0, slot = 0; line < minima.line_count; line++) {
        vi32 least[STRIP_VECTORS] = {none, none}, *column = minima.columns;
        for (const size_t end = MIN(slot + minima.column_count, count); slot < end;
             slot += SWEEP_CENTRES) {
            strip_scores_t scores;
            score_strip(lanes, strip_after(minima), words, points_from(centres, slot), scores,
                        trickle);
            UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++)
                UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++, column++) {
                    *column = min_in(lanes, *column, scores[c][v]);
                    least[v] = min_in(lanes, least[v], scores[c][v]);
                }
        }
        UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++)
            minima.lines[line * STRIP_VECTORS + v] = least[v];
    }
}

struct standings {
    vi32 least, second, place;
};

INLINE struct standings rank_minima(enum lanes lanes, const vi32 *minima, size_t count)
{
    struct standings held = {*minima, worst_in(lanes), splat_i32(0)};
    vi32 place = splat_i32(0);
    for (size_t i = 1; i < count; i++) {
        const vi32 next = minima[i * STRIP_VECTORS];
        place += lanes == OF_BYTES ? BOTH_HALVES : 1;
        held.place = max_in(lanes, held.place, place & less_in(lanes, next, held.least));
        held.second = min_in(lanes, held.second, max_in(lanes, held.least, next));
        held.least = min_in(lanes, held.least, next);
    }
    return held;
}

/* How one vector of rows' results are read off the lanes. */
struct readout {
    size_t row;
    vi32 norms;   /* complete a score */
    int32_t unit; /* of a score in bytes */
    bool high;    /* the half of each lane that these rows have */
};

INLINE vi32 own_part(enum lanes lanes, vi32 both, struct readout rows)
{
    if (lanes == OF_WORDS)
        return both;
    return (vi32)((vu32)both << (rows.high ? 0 : 16)) >> 16;
}

INLINE void store_distances(enum lanes lanes, int16_t *out, vi32 scores, struct readout rows)
{
    if (lanes == OF_BYTES)
        scores = own_part(lanes, scores, rows) * rows.unit;
    const vi32 squares = min_i32(scores + rows.norms, splat_i32(4 * POINT_RADIUS * POINT_RADIUS));
    store_whole(out + rows.row, roots_of(__builtin_convertvector(squares, vf32)));
}

/* Reports on vector v of the strip, whose lanes have one vector of rows or two. */
INLINE void report(enum lanes lanes, struct minima minima, size_t v, const struct readout *readouts,
                   size_t readout_count, size_t count, struct swept found)
{
    const struct standings line = rank_minima(lanes, minima.lines + v, minima.line_count);
    const struct standings column = rank_minima(lanes, minima.columns + v, minima.column_count);
    for (const struct readout *rows = readouts; rows < readouts + readout_count; rows++) {
        const vi32 slots = own_part(lanes, line.place, *rows) * (int32_t)found.group_size +
                           own_part(lanes, column.place, *rows);
        *(vi32 *)(found.slots + rows->row) = min_i32(slots, splat_i32((int32_t)count - 1));
        store_distances(lanes, found.nearest, line.least, *rows);
        store_distances(lanes, found.second, min_in(lanes, line.second, column.second), *rows);
        for (size_t group = 0; group < minima.line_count; group++)
            store_distances(lanes, found.groups + group * found.places,
                            minima.lines[group * STRIP_VECTORS + v], *rows);
    }
}

SPECIALISED void sweep_with(size_t words, struct points rows, struct points centres, size_t count,
                            struct swept found)
{
    const struct minima minima = minima_for(found, count);
    struct trickle trickle = trickle_over(found.lookahead, found.places / STRIP_ROWS, count, words);
    for (size_t first = 0; first < found.places; first += STRIP_ROWS) {
        load_strip(rows, first, words, strip_after(minima));
        find_minima(OF_WORDS, words, centres, count, minima, &trickle);
        UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++) {
            const size_t row = first + v * I32_LANES;
            const struct readout readout = {row, .norms = *(const vi32 *)(rows.norms + row)};
            report(OF_WORDS, minima, v, &readout, 1, count, found);
        }
    }
}

static void sweep(struct points rows, struct points centres, size_t count, struct swept found)
{
    if (rows.words == 1)
        sweep_with(1, rows, centres, count, found);
    else if (rows.words == 2)
        sweep_with(2, rows, centres, count, found);
    else
        sweep_with(rows.words, rows, centres, count, found);
}

#ifdef multiply_byte_pairs

/* A word's two bytes, in the low half of its lane. */
INLINE vu32 round_to_bytes(vi32 words, vi32 *errors)
{
    const vi16 bytes =
        min_i16(((vi16)words + (1 << (BYTE_SHIFT - 1))) >> BYTE_SHIFT, splat_i16(INT8_MAX));
    const vi32 error = (vi32)((vi16)words - bytes * (1 << BYTE_SHIFT));
    *errors = multiply_add_pairs(*errors, error, error);
    const vu32 stored = (vu32)(bytes + BYTE_OFFSET);
    return (stored | stored >> 8) & 0xffff;
}

/* Takes off the rows' norms all that rounding to bytes may have added to their scores. */
INLINE struct readout cautious_readout(struct points rows, size_t row, vi32 errors,
                                       struct byte_centres centres, bool high)
{
    const vi32 norms = *(const vi32 *)(rows.norms + row);
    const vf32 doubt = roots_of(__builtin_convertvector(errors, vf32)) * centres.longest +
                       roots_of(__builtin_convertvector(norms, vf32)) * centres.error;
    return (struct readout){row, norms - __builtin_convertvector(doubt, vi32) - 1, centres.unit,
                            high};
}

/* Two strips share the lanes. An odd one at the end is paired with itself. */
static void sweep_bytes(struct points rows, struct byte_centres centres, size_t count,
                        struct swept found)
{
    const struct minima minima = minima_for(found, count);
    struct trickle trickle =
        trickle_over(found.lookahead, divide_up(found.places, BYTE_STRIP_ROWS), count, rows.words);
    const size_t vectors = rows.words * STRIP_VECTORS;
    vi32 *low = strip_after(minima), *high = low + round_up(rows.words, 4) * STRIP_VECTORS;
    for (size_t first = 0; first < found.places; first += BYTE_STRIP_ROWS) {
        const size_t second = MIN(first + STRIP_ROWS, found.places - STRIP_ROWS);
        load_strip(rows, first, rows.words, low);
        load_strip(rows, second, rows.words, high);
        struct readout readouts[STRIP_VECTORS][2];
        for (size_t v = 0; v < STRIP_VECTORS; v++) {
            vi32 errors[2] = {0};
            for (size_t i = v; i < vectors; i += STRIP_VECTORS)
                low[i] = (vi32)(round_to_bytes(low[i], &errors[0]) |
                                round_to_bytes(high[i], &errors[1]) << 16);
            readouts[v][0] =
                cautious_readout(rows, first + v * I32_LANES, errors[0], centres, false);
            readouts[v][1] =
                cautious_readout(rows, second + v * I32_LANES, errors[1], centres, true);
        }
        find_minima(OF_BYTES, rows.words, centres.points, count, minima, &trickle);
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            report(OF_BYTES, minima, v, readouts[v], 2, count, found);
    }
}

#endif
