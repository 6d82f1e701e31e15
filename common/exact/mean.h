/* From a cluster's sums to its centre: each coordinate is the correctly rounded quotient.
 *
 * It is worked out to about 100 bits in doubles, which settles the rounding unless it is all but a
 * tie. Those, and the ends of a double's range, are left to GMP. */
#pragma once

#include "common/exact/grid.h"

/* high + low, where low is below half of high's last place. */
struct double_double {
    double high, low;
};

/* A cluster's size or weight. It borrows the cells. */
struct divisor {
    const int64_t *limbs;
    unsigned limb_count;
    int exponent;
    struct double_double value;
    double inverse;  /* NaN unless it is above 0 */
    bool is_a_count; /* above 0, and held exactly by the value's high part */
};

struct divisor mean_divisor(const struct grid *grid, const int64_t *cells);

/* The same from the limbs of the weight or, if the grid has none, from the size. */
struct divisor mean_divisor_of_limbs(const struct grid *grid, const int64_t *limbs);

/* Any column of any sums as the divisor, for a grid whose limbs are as wide as this one's. */
struct divisor mean_divisor_in(const struct grid *grid, const int64_t *cells, size_t column);

double mean_slowly(const struct grid *grid, const struct divisor *divisor, const int64_t *limbs,
                   size_t column);

static inline double power_of_two(int exponent)
{
    return double_from_bits((int64_t)(exponent + 1023) << 52);
}

/* One or two limbs, to within a part in 2^95. */
static inline struct double_double join_two(const struct grid *grid, const int64_t *limbs,
                                            unsigned count)
{
    const unsigned bits = grid->limb_bits;
    const int64_t lower = limbs[0] & ((1LL << bits) - 1);
    const int64_t upper =
        (int64_t)((uint64_t)(limbs[0] >> bits) + (count > 1 ? (uint64_t)limbs[1] : 0));
    /* The upper limb may have more bits than a double: its last ones then join the lower. */
    const int64_t spill = upper >> 52 == upper >> 63 ? 0 : upper & 0x7ff;
    const double major = (double)(upper - spill) * power_of_two((int)bits);
    const double minor = (double)((spill << bits) + lower), high = major + minor;
    return (struct double_double){high, minor - (high - major)};
}

/* Lower limbs can cancel the higher ones only while those are few enough bits to be held exactly.
 */
struct double_double join_lower(const struct grid *grid, struct double_double higher,
                                const int64_t *limbs, unsigned count);

static inline struct double_double mean_join(const struct grid *grid, const int64_t *limbs,
                                             unsigned count)
{
    if (count <= 2)
        return join_two(grid, limbs, count);
    return join_lower(grid, join_two(grid, limbs + count - 2, 2), limbs, count - 2);
}

static inline double mean_of_limbs(const struct grid *grid, const struct divisor *divisor,
                                   const int64_t *limbs, size_t column)
{
    const int exponent = grid->low[column] - divisor->exponent;
    /* Scaling by a power of two is exact, well away from the ends of the range. */
    const bool scales = exponent > -600 && exponent < 600;
    /* Short sums are held exactly, and the processor's own division is correctly rounded. */
    if (grid->limbs == 1 &&
        __builtin_expect(scales && divisor->is_a_count && fabs((double)*limbs) < 0x1p53, true))
        return (double)*limbs / divisor->value.high * power_of_two(exponent);
    const struct double_double sum = mean_join(grid, limbs, grid->limbs);
    const double guess = sum.high * divisor->inverse;
    const double remainder =
        fma(-guess, divisor->value.high, sum.high) + (sum.low - guess * divisor->value.low);
    const double correction = remainder * divisor->inverse, doubt = guess * 0x1p-85;
    const double mean = guess + (correction + doubt);
    if (scales && mean == guess + (correction - doubt))
        return mean * power_of_two(exponent);
    return mean_slowly(grid, divisor, limbs, column);
}

static inline double mean_of(const struct grid *grid, const struct divisor *divisor,
                             const int64_t *cells, size_t column)
{
    return mean_of_limbs(grid, divisor, cells + grid_cell(grid, column), column);
}
