/* The loops over a block's int16 bounds. Part of variant.c; kernel.h has their contracts. */
#pragma once

#include "common/kernel/vectors.h"

/* For each byte, the positions of its set bits. Listing rows by table has no branch to mispredict,
 * which matters because about half of them survive, at random. */
#define BIT(byte, i) ((byte) >> (i)&1)
#define BITS_BELOW(byte, i) __builtin_popcount((byte) & ((1U << (i)) - 1))
#define PLACED(byte, i) ((uint64_t)(BIT(byte, i) * (i)) << 8 * BITS_BELOW(byte, i))
#define POSITIONS(b)                                                                               \
    (PLACED(b, 1) | PLACED(b, 2) | PLACED(b, 3) | PLACED(b, 4) | PLACED(b, 5) | PLACED(b, 6) |     \
     PLACED(b, 7))
#define POSITIONS_4(b) POSITIONS(b), POSITIONS((b) + 1), POSITIONS((b) + 2), POSITIONS((b) + 3)
#define POSITIONS_16(b)                                                                            \
    POSITIONS_4(b), POSITIONS_4((b) + 4), POSITIONS_4((b) + 8), POSITIONS_4((b) + 12)
#define POSITIONS_64(b)                                                                            \
    POSITIONS_16(b), POSITIONS_16((b) + 16), POSITIONS_16((b) + 32), POSITIONS_16((b) + 48)
static const uint64_t bit_positions[256] = {POSITIONS_64(0), POSITIONS_64(64), POSITIONS_64(128),
                                            POSITIONS_64(192)};

static size_t select_less(const int16_t *a, const int16_t *b, size_t count, pick_t *picks)
{
    pick_t *end = picks;
    for (size_t first = 0; first < count; first += KERNEL_ROW_STEP) {
        uint32_t bits = less_i16(a + first, b + first);
        if (count - first < KERNEL_ROW_STEP)
            bits &= (1U << (count - first)) - 1;
        if (bits == 0)
            continue;
        u16x8 base = (uint16_t)first - (u16x8){0};
        UNROLLED_FOR (int i = 0; i < KERNEL_ROW_STEP; i += 8, base += 8) {
            const uint8_t byte = (uint8_t)(bits >> i);
            *(u16x8 *)end = base + load_bytes((const uint8_t *)&bit_positions[byte]);
            end += __builtin_popcount(byte);
        }
    }
    picks_pad(picks, (size_t)(end - picks));
    return (size_t)(end - picks);
}

static void add_bounds(const int16_t *a, const int16_t *b, int16_t constant, size_t count,
                       int16_t *sums)
{
    for (size_t i = 0; i < count; i += I16_LANES) {
        const vi16 sum = add_i16(*(const vi16 *)(a + i), splat_i16(constant));
        *(vi16 *)(sums + i) = b ? add_i16(sum, *(const vi16 *)(b + i)) : sum;
    }
}

static void look_up(const int16_t *table, const int32_t *keys, size_t count, int16_t *out)
{
    for (size_t i = 0; i < count; i += 4) {
        uint64_t four = 0;
        UNROLLED_FOR (int j = 0; j < 4; j++)
            four |= (uint64_t)(uint16_t)table[keys[i + j]] << 16 * j;
        memcpy(out + i, &four, sizeof four);
    }
}

INLINE void lower_by(vi16 drift, bool moved, int16_t *bounds, int16_t *least)
{
    const vi16 bound = max_i16(*(vi16 *)bounds - drift, splat_i16(0));
    if (moved) /* Clean cache lines need not be written back. */
        *(vi16 *)bounds = bound;
    *(vi16 *)least = min_i16(*(vi16 *)least, bound);
}

static void loosen(int16_t *bounds, int16_t drift, size_t count, int16_t *least)
{
    for (size_t i = 0; i < count; i += I16_LANES)
        lower_by(splat_i16(drift), drift, bounds + i, least + i);
}

static void loosen_by_age(int16_t *bounds, const uint8_t *stamps, const struct aged_drifts *aged,
                          size_t count, int16_t *least)
{
    const struct aged_drifts drifts = *aged;
    if (drifts.unit == 0) {
        loosen(bounds, 0, count, least);
        return;
    }
    for (size_t i = 0; i < count; i += I16_LANES)
        lower_by(pick_bytes(drifts.units, stamps + i) * drifts.unit, true, bounds + i, least + i);
}
