/* The bits of a double, and the one place where an integer is rounded to one. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "common/base/numbers.h"

#define DOUBLE_LOWEST_BIT (-1074)

__extension__ typedef unsigned __int128 uint128;

static inline int64_t double_to_bits(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_from_bits(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int bit_length(uint128 value)
{
    const uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    if (high)
        return 128 - __builtin_clzll(high);
    return low ? 64 - __builtin_clzll(low) : 0;
}

/* The double nearest to mantissa * 2^exponent, ties to even. The mantissa has 55 to 64 bits, and
 * its lowest is set if any were lost below it. */
static inline double round_to_double(uint64_t mantissa, int exponent)
{
    const int cut = MAX(bit_length(mantissa) - 53, DOUBLE_LOWEST_BIT - exponent);
    if (cut > 64)
        return 0;
    if (exponent + cut > 971)
        return INFINITY;
    const uint64_t halves = mantissa >> (cut - 1), below_half = mantissa - (halves << (cut - 1));
    const uint64_t kept = (halves >> 1) + (halves & ((halves >> 1) | (below_half != 0)) & 1);
    /* The leading bit, and any carry from rounding, add themselves to the exponent field. */
    return double_from_bits((int64_t)(exponent + cut - DOUBLE_LOWEST_BIT) * (1LL << 52) +
                            (int64_t)kept);
}
