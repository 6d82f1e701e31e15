/* A sum of doubles with no rounding at all, so that the order of its terms cannot matter.
 * It holds costs, errors and the prefix sums that rows are drawn by.
 *
 * It is a fixed-point number over a double's whole range. A zeroed one is 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/exact/bits.h"

#define EXACT_DIGITS 68

/* Digit i is worth 2^(32 i - 1074). Carries wait in the upper halves, which have room for 2^31
 * terms between merges. */
struct exact {
    int64_t digits[EXACT_DIGITS];
};

/* The term must be finite. */
static inline void exact_add(struct exact *sum, double term)
{
    const int64_t bits = double_to_bits(term), sign = bits < 0 ? -1 : 1;
    const unsigned field = (unsigned)(bits >> 52) & 0x7ff, place = field - (field != 0);
    const uint64_t mantissa = ((uint64_t)bits & ((1ULL << 52) - 1)) | (uint64_t)(field != 0) << 52;
    const uint64_t upper = mantissa >> (32 - place % 32);
    int64_t *digit = &sum->digits[place / 32];
    digit[0] += sign * (uint32_t)(mantissa << place % 32);
    digit[1] += sign * (uint32_t)upper;
    digit[2] += sign * (int64_t)(upper >> 32);
}

/* Both settle the carries, after which equal values have equal digits. */
void exact_merge(struct exact *sum, const struct exact *other);
void exact_subtract(struct exact *sum, const struct exact *other);

bool exact_less(const struct exact *a, const struct exact *b);

/* The first of some ascending sums that is above the target, or else the last. */
size_t exact_first_above(const struct exact *sums, size_t count, const struct exact *target);

/* Whether digits from a peer are those of a settled sum that is not negative. */
bool exact_is_settled(const struct exact *sum);

/* The nearest double to a sum that is not negative. */
double exact_round(const struct exact *sum);

/* Writes at most EXACT_DIGITS doubles that add up to a settled sum exactly. Returns how many. */
size_t exact_split(const struct exact *sum, double *terms);
