/* The loops over four-bit sketches. Part of variant.c; kernel.h has their contracts. */
#pragma once

#include "common/base/numbers.h"
#include "common/kernel/vectors.h"

#define SKETCH_PREFETCH_BYTES 2048

/* A mask of the lanes from column j on that are not past the last. */
INLINE vi16 real_columns(size_t j, size_t columns)
{
    vi16 place = {0};
    UNROLLED_FOR (int i = 0; i < I16_LANES; i++)
        place[i] = (int16_t)i;
    return place < (int16_t)MIN(columns - j, I16_LANES);
}

INLINE int lanes_total(vi32 lanes)
{
    return fold_add((vi32[4]){lanes})[0];
}

/* The step is a multiple of 2, so that the middles of its intervals are whole. */
INLINE void sketch_point(const int16_t *point, size_t columns, uint32_t *lane)
{
    vi16 largest = {0};
    for (size_t j = 0; j < columns; j += I16_LANES) {
        const vi16 values = *(const vi16 *)(point + j) & real_columns(j, columns);
        largest = max_i16(max_i16(values, -values), largest);
    }
    const vi32 pairs = (vi32)largest;
    const int most = -fold_min((vi32[4]){min_i32(-(pairs >> 16), -(pairs & 0xffff))})[0];
    const int16_t half = (int16_t)(most / 16 + 1), step = (int16_t)(2 * half);

    vi32 errors = {0}, norms = {0};
    for (size_t j = 0; j < columns; j += I16_LANES) {
        const vi16 wanted = real_columns(j, columns);
        vi16 rest = (*(const vi16 *)(point + j) & wanted) + (int16_t)(8 * step), nibbles = {0};
        UNROLLED_FOR (int16_t bit = 8; bit; bit /= 2) {
            const vi16 has_bit = rest >= (int16_t)(bit * step);
            nibbles |= has_bit & bit;
            rest -= has_bit & (int16_t)(bit * step);
        }
        errors = multiply_add_pairs(errors, (vi32)((rest - half) & wanted), (vi32)(rest - half));
        const vi16 sketched = (*(const vi16 *)(point + j) - (rest - half)) & wanted;
        norms = multiply_add_pairs(norms, (vi32)sketched, (vi32)sketched);
        /* A word's low nibbles are its even coordinates, and its high ones the odd. */
        vi64 packed = (vi64)(((vi32)nibbles | (vi32)nibbles >> 12) & 0xff);
        packed = (packed | packed >> 24) & 0xffff;
        UNROLLED_FOR (size_t w = 0; w < I16_LANES / 8; w++)
            if (j + 8 * w < columns)
                lane[(SKETCH_HEADER_WORDS + j / 8 + w) * PANEL_LANES] =
                    (uint32_t)(packed[2 * w] | packed[2 * w + 1] << 16);
    }
    const double worst = (double)half * half * (double)columns;
    /* Beyond that the sums may have wrapped around, and the error leaves no bound worth having. */
    const bool fits = worst < (double)POINT_RADIUS * POINT_RADIUS;
    const double share = fits ? sqrt(lanes_total(errors) / worst) : 1;
    const uint32_t length = fits ? MIN((uint32_t)sqrt(lanes_total(norms)), 0x3fff) : 0;
    const uint32_t parts = MIN((uint32_t)(share * SKETCH_ERROR_PARTS) + 1, SKETCH_ERROR_PARTS);
    lane[0] = length << 18 | (uint32_t)half << 7 | parts;
}

static void sketch(struct points rows, size_t count, size_t columns, uint32_t *lanes)
{
    const size_t words = SKETCH_HEADER_WORDS + divide_up(columns, 8);
    if (count % PANEL_LANES)
        memset(lanes + (count - count % PANEL_LANES) * words, 0,
               PANEL_LANES * words * sizeof *lanes);
    for (size_t r = 0; r < count; r++) {
        uint32_t *lane = lanes + (r - r % PANEL_LANES) * words + r % PANEL_LANES;
        sketch_point(points_from(rows, r).values, columns, lane);
    }
}

static void sketch_distances(const uint32_t *lanes, size_t count, size_t words,
                             const struct sketch_seed *shared, int16_t *out)
{
    const struct sketch_seed seed = *shared;
    const vi32 *next = (const vi32 *)lanes;
    for (size_t first = 0; first < count; first += PANEL_LANES) {
        const vi32 *headers = next;
        vi32 products[PANEL_VECTORS] = {0};
        __builtin_prefetch((const char *)next + SKETCH_PREFETCH_BYTES);
        next += (size_t)SKETCH_HEADER_WORDS * PANEL_VECTORS;
        for (size_t w = 0; w < words; w++, next += PANEL_VECTORS) {
            const vi32 even = repeat_words(seed.values + 8 * w, 1);
            const vi32 odd = repeat_words(seed.values + 8 * w + 4, 1);
            __builtin_prefetch((const char *)next + SKETCH_PREFETCH_BYTES);
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                products[v] = multiply_add_bytes(products[v], next[v] & 0x0f0f0f0f, even,
                                                 next[v] >> 4 & 0x0f0f0f0f, odd);
        }
        UNROLLED_FOR (size_t v = 0; v < PANEL_VECTORS; v++) {
            const vf32 length = __builtin_convertvector(headers[v] >> 18 & 0x3fff, vf32);
            const vf32 half = __builtin_convertvector(headers[v] >> 7 & 0x7ff, vf32);
            const vf32 parts = __builtin_convertvector(headers[v] & 0x7f, vf32);
            const vf32 product = __builtin_convertvector(2 * products[v] - 15 * seed.total, vf32);
            const vf32 score = length * length + seed.norm - half * product * (2 * seed.step);
            store_whole(out + first + v * I32_LANES,
                        roots_of(score) - (half * parts * seed.per_part + seed.error));
        }
    }
}
