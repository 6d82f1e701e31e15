#include "common/exact/mean.h"

#include <gmp.h>

static void join_wide(mpz_t joined, const int64_t *limbs, unsigned count, unsigned limb_bits)
{
    mpz_init(joined);
    while (count--) {
        mpz_mul_2exp(joined, joined, limb_bits);
        if (limbs[count] < 0)
            mpz_sub_ui(joined, joined, -(uint64_t)limbs[count]);
        else
            mpz_add_ui(joined, joined, (uint64_t)limbs[count]);
    }
}

/* Scales the dividend so that the quotient has 63 or 64 bits. */
static double divide_wide(const struct grid *grid, const int64_t *sum_limbs,
                          const int64_t *weight_limbs, unsigned weight_limb_count, int exponent)
{
    mpz_t sum, weight;
    join_wide(sum, sum_limbs, grid->limbs, grid->limb_bits);
    join_wide(weight, weight_limbs, weight_limb_count, grid->limb_bits);
    double mean = 0;
    if (mpz_sgn(sum) != 0 && mpz_sgn(weight) > 0) {
        const int shift = 63 + (int)mpz_sizeinbase(weight, 2) - (int)mpz_sizeinbase(sum, 2);
        mpz_mul_2exp(sum, sum, (unsigned)MAX(shift, 0));
        mpz_mul_2exp(weight, weight, (unsigned)MAX(-shift, 0));
        mpz_tdiv_qr(sum, weight, sum, weight);
        const bool lost = mpz_sgn(weight) != 0;
        mean = mpz_sgn(sum) * round_to_double(mpz_get_ui(sum) | lost, exponent - shift);
    }
    mpz_clears(sum, weight, NULL);
    return mean;
}

static struct double_double two_sum(double a, double b)
{
    const double sum = a + b, from_b = sum - a;
    return (struct double_double){sum, (a - (sum - from_b)) + (b - from_b)};
}

struct double_double join_lower(const struct grid *grid, struct double_double higher,
                                const int64_t *limbs, unsigned count)
{
    const double radix = power_of_two((int)grid->limb_bits);
    while (count--) {
        const int64_t minor = limbs[count] & 0x7ff;
        const struct double_double major =
            two_sum(higher.high * radix, (double)(limbs[count] - minor));
        higher = two_sum(major.high, major.low + (higher.low * radix + (double)minor));
    }
    return higher;
}

static struct divisor divisor_of(const struct grid *grid, const int64_t *limbs, unsigned count,
                                 int exponent)
{
    const struct double_double value = mean_join(grid, limbs, count);
    return (struct divisor){limbs,
                            count,
                            exponent,
                            value,
                            value.high > 0 ? 1 / value.high : NAN,
                            count == 1 && value.high > 0 && value.high < 0x1p53};
}

struct divisor mean_divisor_in(const struct grid *grid, const int64_t *cells, size_t column)
{
    return divisor_of(grid, cells + grid_cell(grid, column), grid->limbs, grid->low[column]);
}

struct divisor mean_divisor_of_limbs(const struct grid *grid, const int64_t *limbs)
{
    return grid->weighted ? divisor_of(grid, limbs, grid->limbs, grid->low[grid->columns - 1])
                          : divisor_of(grid, limbs, 1, 0);
}

struct divisor mean_divisor(const struct grid *grid, const int64_t *cells)
{
    return mean_divisor_of_limbs(grid,
                                 cells + (grid->weighted ? grid_cell(grid, grid->columns - 1) : 0));
}

double mean_slowly(const struct grid *grid, const struct divisor *divisor, const int64_t *limbs,
                   size_t column)
{
    return divide_wide(grid, limbs, divisor->limbs, divisor->limb_count,
                       grid->low[column] - divisor->exponent);
}
