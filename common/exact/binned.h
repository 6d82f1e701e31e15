/* A small sum of terms that are not negative, which is the same in any order, though not exact.
 *
 * A double's range is cut into bins of 64 bits, and only the two highest that any term reaches are
 * kept. Nothing is carried between them, so what is dropped cannot depend on when. Each term loses
 * less than a part in 2^52 of the largest. A zeroed one is 0. */
#pragma once

#include "common/exact/bits.h"

struct binned {
    uint64_t top; /* the number of the higher bin */
    uint128 high, low;
} __attribute__((packed, aligned(8)));

static inline void binned_merge(struct binned *sum, struct binned other)
{
    if (other.top > sum->top) {
        const struct binned lower = *sum;
        *sum = other;
        other = lower;
    }
    if (other.top == sum->top) {
        sum->high += other.high;
        sum->low += other.low;
    } else if (other.top + 1 == sum->top) {
        sum->low += other.high;
    }
}

/* The term must be finite. */
static inline void binned_add(struct binned *sum, double term)
{
    const uint64_t bits = (uint64_t)double_to_bits(term), field = bits >> 52 & 0x7ff;
    const uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | (uint64_t)(field != 0) << 52;
    const uint64_t place = field - (field != 0);
    const uint128 shifted = (uint128)mantissa << place % 64;
    binned_merge(sum, (struct binned){place / 64 + 1, shifted >> 64, (uint64_t)shifted});
}

static inline double binned_value(struct binned sum)
{
    return ldexp((double)sum.high * 0x1p64 + (double)sum.low,
                 64 * ((int)(sum.top % 64) - 1) + DOUBLE_LOWEST_BIT);
}
