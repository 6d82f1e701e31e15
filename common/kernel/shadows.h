/* Projecting points on a few axes. Part of variant.c; kernel.h has the contract. */
#pragma once

#include "common/kernel/strips.h"

INLINE vi32 pair_up(vf32 first, vf32 second)
{
    const vu32 low = (vu32) __builtin_convertvector(first, vi32);
    const vu32 high = (vu32) __builtin_convertvector(second, vi32);
    return (vi32)((low & 0xffff) | high << 16);
}

static void cast_shadows(struct points rows, struct axes axes, struct points shadows,
                         struct swept found)
{
    struct trickle trickle =
        trickle_over(found.lookahead, found.places / STRIP_ROWS, axes.count, rows.words);
    vi32 *shadow = (vi32 *)found.scratch, *strip = shadow + shadows.words * STRIP_VECTORS;
    for (size_t row = 0; row < found.places; row += STRIP_ROWS) {
        vi32 *norms = (vi32 *)(shadows.norms + row);
        vf32 rest[STRIP_VECTORS];
        load_strip(rows, row, rows.words, strip);
        UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++) {
            rest[v] = __builtin_convertvector(((const vi32 *)(rows.norms + row))[v], vf32);
            norms[v] = splat_i32(0);
        }
        for (size_t axis = 0; axis < axes.count; axis += SWEEP_CENTRES) {
            strip_scores_t products;
            score_strip(OF_WORDS, strip, rows.words, points_from(axes.directions, axis), products,
                        &trickle);
            UNROLLED_FOR (size_t v = 0; v < STRIP_VECTORS; v++) {
                vf32 along[SWEEP_CENTRES];
                UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c++) {
                    along[c] = __builtin_convertvector(products[c][v], vf32) * axes.scale;
                    rest[v] -= along[c] * along[c];
                }
                if (axis + SWEEP_CENTRES == axes.count)
                    along[SWEEP_CENTRES - 1] = roots_of(rest[v]);
                UNROLLED_FOR (size_t c = 0; c < SWEEP_CENTRES; c += 2) {
                    const vi32 word = pair_up(along[c], along[c + 1]);
                    shadow[(axis + c) / 2 * STRIP_VECTORS + v] = word;
                    norms[v] = multiply_add_pairs(norms[v], word, word);
                }
            }
        }
        transpose((const int32_t *)shadow, shadows.words, STRIP_ROWS,
                  (int32_t *)points_from(shadows, row).values);
    }
}
