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
static const _Alignas(64) int32_t exclusions[PANEL_LANES + 1][PANEL_LANES] = {
    {[0] = X},  {[1] = X},  {[2] = X},  {[3] = X},  {[4] = X},  {[5] = X},
    {[6] = X},  {[7] = X},  {[8] = X},  {[9] = X},  {[10] = X}, {[11] = X},
    {[12] = X}, {[13] = X}, {[14] = X}, {[15] = X}, {0},
};
#undef X

/* Compiles a loop for each width of panel. `span` is the lanes that a centre has. */
#define BY_SPAN(loop, panels, ...)                                                                 \
    ((panels).width == 16  ? loop(1, panels, __VA_ARGS__)                                          \
     : (panels).width == 8 ? loop(2, panels, __VA_ARGS__)                                          \
                           : loop(4, panels, __VA_ARGS__))

/* A line is fetched ahead for about this many of a row's steps, which memory can keep up with. */
#define STEPS_PER_LINE 24

/* Picks that are scored before their roots are taken. */
#define RUN 128

typedef vi32 tile_t[TILE_ROWS][PANEL_VECTORS];

INLINE const int16_t *point_at(struct points points, size_t i)
{
    return points.values + i * 2 * points.words;
}

/* Starts each row's scores from the centres' norms, with its own centre out of the running. Without
 * `own_slots` it is known to be elsewhere. */
INLINE void start_tile(size_t span, struct panels panels, size_t panel, const pick_t *picks,
                       const int32_t *own_slots, tile_t scores)
{
    const size_t width = PANEL_LANES / span, first = (size_t)panels.first_slot + panel * width;
    const vi32 *norms = (const vi32 *)(panels.norms + panel * PANEL_LANES);
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++) {
        const size_t own = own_slots ? (uint32_t)own_slots[picks[r]] - first : width;
        const vi32 *exclusion = (const vi32 *)exclusions[MIN(own, width) * span];
        UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
            scores[r][v] = norms[v] + exclusion[v];
    }
}

/* Leaves in each of a centre's lanes its score, less the row's norm. */
INLINE void finish_tile(size_t span, struct panels panels, size_t panel,
                        const int16_t *const *points, tile_t scores)
{
    const vi32 *centres = (const vi32 *)panels.values + panel * panels.steps * PANEL_VECTORS;
    size_t j = 0;
    do {
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++) {
            const vi32 words = repeat_words(points[r] + j, span);
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                scores[r][v] = multiply_add_pairs(scores[r][v], words, centres[v]);
        }
        centres += PANEL_VECTORS;
        j += 2 * span;
    } while (j < 2 * span * panels.steps);
    UNROLLED_FOR (size_t apart = 1; apart < span; apart *= 2)
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                scores[r][v] += swap_lanes(scores[r][v], apart);
}

INLINE void find_points(struct points rows, const pick_t *picks, const int16_t **points)
{
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        points[r] = point_at(rows, picks[r]);
}

INLINE vi32 least_in_panel(const vi32 *scores)
{
    vi32 least = scores[0];
    UNROLLED_FOR (int v = 1; v < PANEL_VECTORS; v++)
        least = min_i32(least, scores[v]);
    return least;
}

/* Completes the scores of up to RUN picks with their rows' norms, and leaves their roots. This has
 * a loop of its own because a root's long latency would hold up the next tile. */
INLINE void take_roots(int32_t *scores, const int32_t *norms, const pick_t *picks, size_t count)
{
    for (size_t i = 0; i < count; i += 4) {
        const i32x4 whole =
            *(i32x4 *)(scores + i) +
            (i32x4){norms[picks[i]], norms[picks[i + 1]], norms[picks[i + 2]], norms[picks[i + 3]]};
        *(i32x4 *)(scores + i) =
            square_roots(min_i32x4(whole, (i32x4){0} + 4 * POINT_RADIUS * POINT_RADIUS));
    }
}

INLINE void scatter(const int32_t *values, int32_t added, const pick_t *picks, size_t count,
                    int16_t *out)
{
    for (size_t i = 0; i < count; i += 4)
        UNROLLED_FOR (size_t r = 0; r < 4; r++)
            out[picks[i + r]] = (int16_t)(values[i + r] + added);
}

/* Reading past a row's end is harmless, since the centre is 0 there. The `later` rows, if any, are
 * fetched meanwhile. */
INLINE i32x4 four_products(const int16_t *const *rows, const int16_t *const *later,
                           const int16_t *const *centres, size_t words)
{
    vi32 sums[4] = {0};
    size_t j = 0;
    do {
        UNROLLED_FOR (int r = 0; r < 4; r++)
            sums[r] = multiply_add_pairs(sums[r], *(const vi32 *)(rows[r] + j),
                                         *(const vi32 *)(centres[r] + j));
        UNROLLED_FOR (int r = 0; r < 4; r++)
            if (later)
                __builtin_prefetch(later[r] + j);
        j += I16_LANES;
    } while (j < 2 * words);
    return fold_add(sums);
}

SPECIALISED void distance_above_for(struct points rows, const pick_t *picks, size_t count,
                                    struct points centres, const int32_t *slots, size_t ahead,
                                    int16_t *out)
{
    for (const pick_t *end = picks + count; picks < end; picks += RUN) {
        const size_t run = MIN(RUN, (size_t)(end - picks));
        int32_t scores[RUN];
        for (size_t i = 0; i < run; i += 4) {
            const int16_t *row[4], *later[4], *centre[4];
            int32_t norms[4];
            UNROLLED_FOR (size_t r = 0; r < 4; r++) {
                const size_t slot = slots ? (uint32_t)slots[picks[i + r]] : 0;
                row[r] = point_at(rows, picks[i + r]);
                later[r] = point_at(rows, picks[MIN(i + r + ahead, (size_t)(end - picks) - 1)]);
                centre[r] = point_at(centres, slot);
                norms[r] = centres.norms[slot];
            }
            *(i32x4 *)(scores + i) = four_products(row, ahead ? later : NULL, centre, rows.words) +
                                     (i32x4){norms[0], norms[1], norms[2], norms[3]};
        }
        take_roots(scores, rows.norms, picks, run);
        scatter(scores, 1, picks, run, out);
    }
}

static void distance_above(struct points rows, const pick_t *picks, size_t count,
                           struct points centres, const int32_t *slots, int16_t *out)
{
#ifdef SHORT_ROW_KERNEL
    if (rows.words <= I32_LANES / 2) {
        SHORT_ROW_KERNEL.distance_above(rows, picks, count, centres, slots, out);
        return;
    }
#endif
    if (!slots)
        distance_above_for(rows, picks, count, centres, NULL, rows.words > 16 ? 4 : 16, out);
    else if (rows.words > 32)
        distance_above_for(rows, picks, count, centres, slots, 4, out);
    else
        distance_above_for(rows, picks, count, centres, slots, 0, out);
}

/* Points of one or two words fill a vector with rows. `step` is 1 if each row has a centre of its
 * own, and 0 if the one vector of centres serves them all. */
INLINE void short_run(size_t words, const vi16 *rows, const vi16 *centres, size_t step,
                      size_t count, int16_t *out)
{
    for (size_t first = 0; first < count; first += I32_LANES) {
        vi32 squares[2] = {0};
        __builtin_prefetch((const char *)rows + KIB);
        UNROLLED_FOR (size_t v = 0; v < words; v++, rows++, centres += step)
            squares[v] =
                multiply_add_pairs((vi32){0}, (vi32)(*rows - *centres), (vi32)(*rows - *centres));
        const vi32 scores = words == 1 ? squares[0] : add_neighbours(squares[0], squares[1]);
        store_whole(out + first, roots_of(__builtin_convertvector(scores, vf32)));
    }
}

SPECIALISED void short_distances_of(size_t words, const int16_t *rows, size_t count,
                                    const int16_t *centres, const int32_t *slots, int16_t *out)
{
    if (!slots) {
        const vi16 centre = (vi16)repeat_words(centres, words);
        short_run(words, (const vi16 *)rows, &centre, 0, count, out);
        return;
    }
    for (size_t first = 0; first < count; first += RUN) {
        const size_t run = round_up(MIN(RUN, count - first), PANEL_LANES);
        int16_t own[RUN * 2 * SHORT_POINT_WORDS];
        for (size_t i = 0; i < run; i += 4)
            UNROLLED_FOR (size_t r = 0; r < 4; r++)
                memcpy(own + (i + r) * 2 * words,
                       centres + (uint32_t)slots[first + i + r] * (2 * words),
                       words * sizeof(int32_t));
        short_run(words, (const vi16 *)(rows + first * 2 * words), (const vi16 *)own, 1, run,
                  out + first);
    }
}

static void short_distances(struct points rows, size_t count, struct points centres,
                            const int32_t *slots, int16_t *out)
{
    if (rows.words == 1)
        short_distances_of(1, rows.values, count, centres.values, slots, out);
    else
        short_distances_of(2, rows.values, count, centres.values, slots, out);
}

static void products(struct points rows, const struct candidate *candidates, size_t count,
                     struct points centres, int32_t *out)
{
    for (size_t i = 0; i < count; i += 4) {
        const int16_t *row[4], *centre[4];
        UNROLLED_FOR (size_t r = 0; r < 4; r++) {
            row[r] = point_at(rows, candidates[i + r].row);
            centre[r] = point_at(centres, (size_t)candidates[i + r].slot);
        }
        *(i32x4 *)(out + i) = four_products(row, NULL, centre, rows.words);
    }
}

INLINE bool owns_any(struct panels panels, const pick_t *picks, const int32_t *own_slots)
{
    bool any = false;
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        any |= (uint32_t)(own_slots[picks[r]] - panels.first_slot) < panels.count * panels.width;
    return any;
}

SPECIALISED void fold_panels(size_t span, struct panels panels, const pick_t *picks,
                             const int16_t *const *points, const int32_t *own_slots, vi32 *least)
{
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        least[r] = splat_i32(SCORE_EXCLUDED);
    for (size_t panel = 0; panel < panels.count; panel++) {
        tile_t scores;
        start_tile(span, panels, panel, picks, own_slots, scores);
        finish_tile(span, panels, panel, points, scores);
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            least[r] = min_i32(least[r], least_in_panel(scores[r]));
    }
}

INLINE void fetch_ahead(struct lookahead *ahead, size_t bytes)
{
    const char *end = ahead->next + MIN(bytes, (size_t)(ahead->end - ahead->next));
    for (const char *line = ahead->next; line < end; line += CACHE_LINE)
        __builtin_prefetch(line, 0, 2);
    ahead->next = end;
}

/* Each pick's least score, less its norm. */
SPECIALISED void least_scores(size_t span, struct panels panels, bool single, struct points rows,
                              const pick_t *picks, size_t count, const int32_t *own_slots,
                              int32_t *out, struct lookahead *lookahead)
{
    const size_t share = CACHE_LINE * (panels.steps * TILE_ROWS / STEPS_PER_LINE);
    struct lookahead ahead = *lookahead;
    for (size_t i = 0; i < count; i += TILE_ROWS, picks += TILE_ROWS) {
        const int16_t *points[TILE_ROWS];
        vi32 least[TILE_ROWS];
        if (share && ahead.next)
            fetch_ahead(&ahead, share);
        find_points(rows, picks, points);
        if (single) {
            tile_t scores;
            start_tile(span, panels, 0, picks, own_slots, scores);
            finish_tile(span, panels, 0, points, scores);
            UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
                least[r] = least_in_panel(scores[r]);
        } else if (owns_any(panels, picks, own_slots)) {
            fold_panels(span, panels, picks, points, own_slots, least);
        } else {
            fold_panels(span, panels, picks, points, NULL, least);
        }
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r += 4)
            *(i32x4 *)(out + i + r) = fold_min(least + r);
    }
    *lookahead = ahead;
}

__attribute__((nonnull)) static void nearest_other(struct points rows, const pick_t *picks,
                                                   size_t count, struct panels panels,
                                                   const int32_t *own_slots, int16_t *out,
                                                   struct lookahead *lookahead)
{
    for (const pick_t *end = picks + count; picks < end; picks += RUN) {
        const size_t run = MIN(RUN, (size_t)(end - picks));
        int32_t scores[RUN];
        if (panels.count == 1)
            BY_SPAN(least_scores, panels, true, rows, picks, run, own_slots, scores, lookahead);
        else
            BY_SPAN(least_scores, panels, false, rows, picks, run, own_slots, scores, lookahead);
        take_roots(scores, rows.norms, picks, run);
        scatter(scores, 0, picks, run, out);
    }
}

/* Lists a row's centres whose scores are below the limit, and returns the least of the others. */
INLINE vi32 list_below(size_t span, vi32 *scores, int32_t limit, struct candidate first,
                       bool wanted, struct candidate **next)
{
    const unsigned first_lanes = 0xffff / ((1U << span) - 1);
    int32_t lanes[PANEL_LANES + 1];
    unsigned near = 0;
    lanes[PANEL_LANES] = 0;
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++) {
        ((vi32 *)lanes)[v] = scores[v];
        near |= less_i32(scores[v], splat_i32(limit)) << v * I32_LANES;
        scores[v] += (scores[v] < limit) & SCORE_EXCLUDED;
    }
    /* Nearly always there is one candidate or none, which needs no branch. */
    near &= wanted ? first_lanes : 0;
    do {
        const size_t lane = (size_t)__builtin_ctz(near | 1U << PANEL_LANES);
        **next = (struct candidate){first.row, first.slot + (int32_t)(lane / span),
                                    first.score + lanes[lane]};
        *next += near != 0;
        near &= near - 1;
    } while (near);
    return least_in_panel(scores);
}

SPECIALISED size_t within_reach_in(size_t span, struct panels panel, struct points rows,
                                   const pick_t *picks, size_t count, const int32_t *own_slots,
                                   const int16_t *reach, int32_t *rest,
                                   struct candidate *candidates)
{
    struct candidate *next = candidates;
    for (size_t first = 0; first < count; first += TILE_ROWS, picks += TILE_ROWS) {
        const int16_t *points[TILE_ROWS];
        tile_t scores;
        vi32 least[TILE_ROWS];
        find_points(rows, picks, points);
        start_tile(span, panel, 0, picks, own_slots, scores);
        finish_tile(span, panel, 0, points, scores);
        UNROLLED_FOR (size_t r = 0; r < TILE_ROWS; r++) {
            const pick_t row = picks[r];
            least[r] = list_below(span, scores[r], reach[row] * reach[row] - rows.norms[row],
                                  (struct candidate){row, panel.first_slot, rows.norms[row]},
                                  first + r < count, &next);
        }
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r += 4)
            *(i32x4 *)(rest + first + r) = fold_min(least + r);
    }
    return (size_t)(next - candidates);
}

__attribute__((nonnull)) static size_t within_reach(struct points rows, const pick_t *picks,
                                                    size_t count, struct panels panel,
                                                    const int32_t *own_slots, const int16_t *reach,
                                                    int16_t *rest, struct candidate *candidates)
{
    size_t listed = 0;
    for (const pick_t *end = picks + count; picks < end; picks += RUN) {
        const size_t run = MIN(RUN, (size_t)(end - picks));
        int32_t nearest[RUN];
        listed += BY_SPAN(within_reach_in, panel, rows, picks, run, own_slots, reach, nearest,
                          candidates + listed);
        take_roots(nearest, rows.norms, picks, run);
        for (size_t i = 0; i < run; i++)
            rest[picks[i]] = (int16_t)MIN(rest[picks[i]], nearest[i]);
    }
    return listed;
}
