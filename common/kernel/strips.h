/* The tile turned around, for when no bound can spare a row any centre.
 *
 * A strip of rows lies in the lanes and the centres are broadcast, so nothing is added or compared
 * across lanes. Transposing the strip is paid for once, and not for each centre. */
#pragma once

#include "common/base/numbers.h"
#include "common/kernel/vectors.h"

enum {
    STRIP_VECTORS = 2,
    STRIP_ROWS = STRIP_VECTORS * I32_LANES,
    BYTE_STRIP_ROWS = 2 * STRIP_ROWS,
};

/* What a lane holds: a word of one row, or two bytes of each of two rows. */
enum lanes {
    OF_WORDS,
    OF_BYTES,
};

typedef vi32 strip_scores_t[SWEEP_CENTRES][STRIP_VECTORS];

/* Turns lines of words into columns, four by four, so it may go up to three past the last. */
INLINE void transpose(const int32_t *from, size_t lines, size_t length, int32_t *to)
{
    for (size_t line = 0; line < lines; line += 4)
        for (size_t w = 0; w < length; w += 4) {
            i32x4 four[4];
            UNROLLED_FOR (size_t i = 0; i < 4; i++)
                four[i] = *(const i32x4 *)(from + (line + i) * length + w);
            transpose_four(four);
            UNROLLED_FOR (size_t i = 0; i < 4; i++)
                *(i32x4 *)(to + (w + i) * lines + line) = four[i];
        }
}

/* Fetches the lookahead evenly, since a burst would stall the arithmetic. */
struct trickle {
    const char *next;
    size_t pace; /* in bytes, for each word that score_strip() takes */
};

INLINE struct trickle trickle_over(struct lookahead all, size_t strips, size_t centres,
                                   size_t words)
{
    const size_t steps = strips * divide_up(centres, SWEEP_CENTRES) * words;
    return (struct trickle){all.next, MIN((size_t)(all.end - all.next) / steps, CACHE_LINE)};
}

INLINE void load_strip(struct points rows, size_t first, size_t words, vi32 *strip)
{
    transpose((const int32_t *)rows.values + first * words, STRIP_ROWS, words, (int32_t *)strip);
}

/* The first few centres' norms, plus their products with the rows. Each kind of lane has sums of
 * its own type, or the compiler would keep two copies and run out of registers. */
INLINE void score_strip(enum lanes lanes, const vi32 *strip, size_t words, struct points centres,
                        strip_scores_t scores, struct trickle *trickle)
{
    vu16 halves[SWEEP_CENTRES][STRIP_VECTORS];
    UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++)
        UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++)
            halves[c][v] = (vu16)(scores[c][v] = repeat_words(&centres.norms[c], 1));
    size_t j = 0;
    do {
        UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++) {
            const vi32 word = repeat_words(points_from(centres, c).values + j, 1);
            UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++) {
                if (lanes == OF_WORDS)
                    scores[c][v] = multiply_add_pairs(scores[c][v], strip[v], word);
#ifdef multiply_byte_pairs
                else
                    halves[c][v] += multiply_byte_pairs(strip[v], word);
#endif
            }
        }
        __builtin_prefetch(trickle->next, 0, 2);
        trickle->next += trickle->pace;
        strip += STRIP_VECTORS;
        j += 2;
    } while (j < 2 * words);
    if (lanes == OF_BYTES)
        UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++)
            UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++)
                scores[c][v] = (vi32)halves[c][v];
}
