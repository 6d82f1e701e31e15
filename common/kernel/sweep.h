/* The tile turned around, for when no bound can spare a row any centre. Part of variant.c; kernel.h
 * has the contract.
 *
 * A strip of rows lies in the lanes and the centres are broadcast, so each row's best two are kept
 * up with no work across lanes. Transposing the strip is paid for once, and not for each centre. */
#pragma once

#include "common/base/numbers.h"
#include "common/kernel/vectors.h"

enum {
    STRIP_VECTORS = 2,
    STRIP_ROWS = STRIP_VECTORS * I32_LANES,
    SWEEP_CENTRES = 4,
};

/* Four words of four rows at a time. It may take up to three words from beyond a row. */
INLINE void transpose_strip(const int16_t *rows, size_t words, int32_t *strip)
{
    for (size_t r = 0; r < STRIP_ROWS; r += 4)
        for (size_t w = 0; w < words; w += 4) {
            i32x4 in[4], pairs[4];
            UNROLLED_FOR (size_t i = 0; i < 4; i++)
                in[i] = *(const i32x4 *)(rows + 2 * ((r + i) * words + w));
            UNROLLED_FOR (size_t i = 0; i < 4; i += 2) {
                pairs[i] = __builtin_shufflevector(in[i], in[i + 1], 0, 4, 1, 5);
                pairs[i + 1] = __builtin_shufflevector(in[i], in[i + 1], 2, 6, 3, 7);
            }
            UNROLLED_FOR (size_t i = 0; i < 2; i++) {
                int32_t *out = strip + (w + 2 * i) * STRIP_ROWS + r;
                *(i32x4 *)out = __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 4, 5);
                *(i32x4 *)(out + STRIP_ROWS) =
                    __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 6, 7);
            }
        }
}

/* Less the rows' norms. Slots past the last centre score too much to count. */
INLINE void score_strip(const vi32 *strip, size_t words, struct points centres, size_t first,
                        size_t count, vi32 scores[SWEEP_CENTRES][STRIP_VECTORS])
{
    static const int32_t never = SCORE_EXCLUDED + POINT_RADIUS * POINT_RADIUS;
    const int16_t *centre[SWEEP_CENTRES];
    UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++) {
        const bool exists = c < count;
        centre[c] = centres.values + (first + (exists ? c : 0)) * 2 * centres.words;
        UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++)
            scores[c][v] = repeat_words(exists ? &centres.norms[first + c] : &never, 1);
    }
    size_t j = 0;
    do {
        UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++) {
            const vi32 word = repeat_words(centre[c] + j, 1);
            UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++)
                scores[c][v] = multiply_add_pairs(scores[c][v], word, strip[v]);
        }
        strip += STRIP_VECTORS;
        j += 2;
    } while (j < 2 * words);
}

struct standings {
    vi32 least, second, slot, least_in_group;
};

/* A knockout among the four, whose winner then meets the best so far. A comparison is -1 where it
 * holds, which makes it a number to subtract. */
INLINE void play_off(struct standings *held, vi32 a, vi32 b, vi32 c, vi32 d, vi32 first_slot)
{
    const vi32 left = min_i32(a, b), right = min_i32(c, d), least = min_i32(left, right);
    const vi32 second = min_i32(max_i32(left, right), min_i32(max_i32(a, b), max_i32(c, d)));
    const vi32 on_right = right < left;
    const vi32 slot = first_slot + ((on_right & (2 - (d < c))) - (~on_right & (b < a)));
    held->slot = max_i32(held->slot, slot & (least < held->least));
    held->second = min_i32(min_i32(held->second, second), max_i32(held->least, least));
    held->least = min_i32(held->least, least);
    held->least_in_group = min_i32(held->least_in_group, least);
}

INLINE void store_distances(int16_t *out, vi32 scores, vi32 norms)
{
    const vi32 squares = min_i32(scores + norms, splat_i32(4 * POINT_RADIUS * POINT_RADIUS));
    store_whole(out, roots_of(__builtin_convertvector(squares, vf32)));
}

INLINE void sweep_four(const vi32 *strip, size_t words, struct points centres, size_t first,
                       size_t count, struct standings *held)
{
    vi32 scores[SWEEP_CENTRES][STRIP_VECTORS];
    score_strip(strip, words, centres, first, count, scores);
    UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++)
        play_off(&held[v], scores[0][v], scores[1][v], scores[2][v], scores[3][v],
                 splat_i32((int32_t)first));
}

INLINE void sweep_with(size_t words, struct points rows, struct points centres, size_t count,
                       struct swept found)
{
    const vi32 none = splat_i32(SCORE_EXCLUDED);
    for (size_t row = 0; row < found.places; row += STRIP_ROWS) {
        const vi32 *norms = (const vi32 *)(rows.norms + row), *strip = (const vi32 *)found.scratch;
        transpose_strip(rows.values + row * 2 * words, words, found.scratch);
        struct standings held[STRIP_VECTORS];
        UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++)
            held[v] = (struct standings){none, none, {0}, none};
        int16_t *group = found.groups + row;
        for (size_t slot = 0; slot < count; group += found.places) {
            const size_t end = MIN(slot + found.group_size, count);
            for (; slot + SWEEP_CENTRES <= end; slot += SWEEP_CENTRES)
                sweep_four(strip, words, centres, slot, SWEEP_CENTRES, held);
            if (slot < end)
                sweep_four(strip, words, centres, slot, end - slot, held);
            slot = end;
            UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++) {
                store_distances(group + v * I32_LANES, held[v].least_in_group, norms[v]);
                held[v].least_in_group = none;
            }
        }
        UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++) {
            ((vi32 *)(found.slots + row))[v] = held[v].slot;
            store_distances(found.nearest + row + v * I32_LANES, held[v].least, norms[v]);
            store_distances(found.second + row + v * I32_LANES, held[v].second, norms[v]);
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
