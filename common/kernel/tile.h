/* The int16 register tile: a few rows against a panel of centres. Part of variant.c; kernel.h has
 * the contracts.
 *
 * A score is |c|^2 - 2 x.c + |x|^2, exact in an int32. Each word of a row is broadcast against the
 * panel, so the rows may lie anywhere and are never gathered or repacked. */
#pragma once

#include "common/base/numbers.h"
#include "common/kernel/vectors.h"

/* Row i excludes lane i; the last excludes nothing. */
#define X SCORE_EXCLUDED
static const _Alignas(64) int32_t exclusions[PANEL_WIDTH + 1][PANEL_WIDTH] = {
    {[0] = X},  {[1] = X},  {[2] = X},  {[3] = X},  {[4] = X},  {[5] = X},
    {[6] = X},  {[7] = X},  {[8] = X},  {[9] = X},  {[10] = X}, {[11] = X},
    {[12] = X}, {[13] = X}, {[14] = X}, {[15] = X}, {0},
};
#undef X

typedef int32_t word_t __attribute__((aligned(2), may_alias));

INLINE const word_t *point_words(struct points points, size_t i)
{
    return (const word_t *)points.values + i * points.words;
}

/* Scores less the rows' own norms, which are the same for every centre. */
INLINE void score_tile(struct points rows, const pick_t *picks, struct panels panels, size_t panel,
                       const int32_t *own_slots, vi32 scores[TILE_ROWS][PANEL_VECTORS])
{
    const word_t *row[TILE_ROWS];
    const vi32 *norms = (const vi32 *)(panels.norms + panel * PANEL_WIDTH);
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++) {
        const uint32_t own_lane =
            (uint32_t)(own_slots[picks[r]] - panels.first_slot) - (uint32_t)panel * PANEL_WIDTH;
        const vi32 *exclusion = (const vi32 *)exclusions[MIN(own_lane, PANEL_WIDTH)];
        row[r] = point_words(rows, picks[r]);
        UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
            scores[r][v] = norms[v] + exclusion[v];
    }
    const vi32 *centres = (const vi32 *)panels.values + panel * rows.words * PANEL_VECTORS;
    size_t w = 0;
    do {
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++) {
            const vi32 word = splat_i32(row[r][w]);
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                scores[r][v] = multiply_add_pairs(scores[r][v], word, centres[v]);
        }
        centres += PANEL_VECTORS;
    } while (++w < rows.words);
}

INLINE vi32 least_in_panel(const vi32 *scores)
{
    vi32 least = scores[0];
    UNROLLED_FOR (int v = 1; v < PANEL_VECTORS; v++)
        least = min_i32(least, scores[v]);
    return least;
}

/* Completes four rows' scores with their norms, and takes the roots. */
INLINE i32x4 distances_of(i32x4 scores, const int32_t *norms, const pick_t *picks)
{
    scores += (i32x4){norms[picks[0]], norms[picks[1]], norms[picks[2]], norms[picks[3]]};
    const i32x4 roots = square_roots(scores), too_far = roots >= BOUND_UNKNOWN;
    return (roots & ~too_far) | ((BOUND_UNKNOWN - 1) & too_far);
}

INLINE void scatter(i32x4 values, const pick_t *picks, int16_t *out)
{
    UNROLLED_FOR (int r = 0; r < 4; r++)
        out[picks[r]] = (int16_t)values[r];
}

static void distance_to_own(struct points rows, const pick_t *picks, size_t count,
                            struct points centres, const int32_t *labels, int16_t *out)
{
    for (const pick_t *end = picks + count; picks < end; picks += 4) {
        const word_t *row[4], *centre[4];
        vi32 products[4] = {0};
        i32x4 norms = {0};
        UNROLLED_FOR (int r = 0; r < 4; r++) {
            const size_t label = labels ? (size_t)labels[picks[r]] : 0;
            row[r] = point_words(rows, picks[r]);
            centre[r] = point_words(centres, label);
            norms[r] = centres.norms[label];
        }
        /* Reading past the row's end is harmless, since the centre is 0 there. */
        for (size_t w = 0; w < rows.words; w += I32_LANES) {
            UNROLLED_FOR (int r = 0; r < 4; r++)
                products[r] = multiply_add_pairs(products[r], *(const vi32 *)(row[r] + w),
                                                 *(const vi32 *)(centre[r] + w));
        }
        scatter(distances_of(fold_add(products) + norms, rows.norms, picks), picks, out);
    }
}

static void nearest_other(struct points rows, const pick_t *picks, size_t count,
                          struct panels panels, const int32_t *own_slots, int16_t *out)
{
    for (const pick_t *end = picks + count; picks < end; picks += TILE_ROWS) {
        vi32 scores[TILE_ROWS][PANEL_VECTORS], least[TILE_ROWS];
        score_tile(rows, picks, panels, 0, own_slots, scores);
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            least[r] = least_in_panel(scores[r]);
        for (size_t panel = 1; panel < panels.count; panel++) {
            score_tile(rows, picks, panels, panel, own_slots, scores);
            UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
                least[r] = min_i32(least[r], least_in_panel(scores[r]));
        }
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r += 4)
            scatter(distances_of(fold_min(least + r), rows.norms, picks + r), picks + r, out);
    }
}

static size_t within_reach(struct points rows, const pick_t *picks, size_t count,
                           struct panels panel, const int32_t *own_slots, const int16_t *reach,
                           int16_t *rest, struct candidate *candidates)
{
    struct candidate *next = candidates;
    for (size_t first = 0; first < count; first += TILE_ROWS, picks += TILE_ROWS) {
        vi32 scores[TILE_ROWS][PANEL_VECTORS], least[TILE_ROWS];
        score_tile(rows, picks, panel, 0, own_slots, scores);
        UNROLLED_FOR (size_t r = 0; r < TILE_ROWS; r++) {
            const pick_t row = picks[r];
            const vi32 limit = splat_i32(reach[row] * reach[row] - rows.norms[row]);
            int32_t lanes[PANEL_WIDTH + 1];
            unsigned near = 0;
            lanes[PANEL_WIDTH] = 0;
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++) {
                ((vi32 *)lanes)[v] = scores[r][v];
                near |= less_i32(scores[r][v], limit) << v * I32_LANES;
                scores[r][v] += (scores[r][v] < limit) & SCORE_EXCLUDED;
            }
            least[r] = least_in_panel(scores[r]);
            /* Nearly always there is one candidate or none, which needs no branch. */
            near = first + r < count ? near : 0;
            do {
                const int lane = __builtin_ctz(near | 1U << PANEL_WIDTH);
                *next =
                    (struct candidate){row, panel.first_slot + lane, lanes[lane] + rows.norms[row]};
                next += near != 0;
                near &= near - 1;
            } while (near);
        }
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r += 4) {
            const i32x4 nearest = distances_of(fold_min(least + r), rows.norms, picks + r);
            UNROLLED_FOR (int i = 0; i < 4; i++)
                rest[picks[r + i]] = (int16_t)MIN(rest[picks[r + i]], nearest[i]);
        }
    }
    return (size_t)(next - candidates);
}
