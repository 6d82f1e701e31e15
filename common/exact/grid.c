#include "common/exact/grid.h"

#include <gmp.h>
#include <stdlib.h>

#include "common/base/alloc.h"

/* A splitter has 51 bits of room around it, and rounding may add one. */
#define MAX_LIMB_BITS 50
/* The highest unit whose splitter is finite. */
#define MAX_UNIT 970

static struct bit_span span_of_products(struct bit_span values, const struct bit_span *weights)
{
    if (weights) {
        values.low += weights->low;
        values.high += weights->high;
    }
    values.low = MAX(MAX(values.low, values.high - GRID_MAX_BITS), DOUBLE_LOWEST_BIT);
    return values;
}

struct grid grid_for(uint64_t rows, const struct bit_span *spans, size_t columns,
                     const struct bit_span *weights)
{
    struct grid grid = {.columns = columns + (weights != NULL), .weighted = weights != NULL};
    grid.low = alloc_array(grid.columns, sizeof *grid.low);
    int widest = 1;
    for (size_t j = 0; j < grid.columns; j++) {
        const struct bit_span span =
            j < columns ? span_of_products(spans[j], weights) : span_of_products(*weights, NULL);
        grid.low[j] = span.low;
        widest = MAX(widest, span.high - span.low);
    }
    /* A product enters as two terms: its rounded value and the rounding error. */
    const int spare_bits = bit_length(rows) + grid.weighted;
    grid.limb_bits = (unsigned)MIN(63 - spare_bits, MAX_LIMB_BITS);
    grid.limbs = (unsigned)divide_up((size_t)widest, grid.limb_bits);
    return grid;
}

bool grid_is_valid(const struct grid *grid)
{
    if (grid->limbs < 1 || grid->limbs > GRID_MAX_LIMBS || grid->limb_bits < 1 ||
        grid->limb_bits > MAX_LIMB_BITS)
        return false;
    const int highest = MAX_UNIT - (int)((grid->limbs - 1) * grid->limb_bits);
    for (size_t j = 0; j < grid->columns; j++)
        if (grid->low[j] < DOUBLE_LOWEST_BIT || grid->low[j] > highest)
            return false;
    return true;
}

void grid_free(struct grid *grid)
{
    free(grid->low);
    *grid = (struct grid){0};
}

/* Both divisions scale the dividend so that the quotient has 63 or 64 bits. */
static double divide_narrow(int128 sum, uint64_t weight, int exponent)
{
    if (sum == 0)
        return 0;
    const uint128 size = (uint128)(sum < 0 ? -sum : sum);
    const int shift = 63 + bit_length(weight) - bit_length(size);
    const uint128 scaled = shift >= 0 ? size << shift : size >> -shift;
    const uint64_t quotient = (uint64_t)(scaled / weight);
    const bool lost =
        (uint128)quotient * weight != scaled || (shift < 0 && scaled << -shift != size);
    const double mean = round_to_double(quotient | lost, exponent - shift);
    return sum < 0 ? -mean : mean;
}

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

static int128 join_narrow(const int64_t *limbs, unsigned count, unsigned limb_bits)
{
    return limbs[0] + (count > 1 ? limbs[1] * ((int128)1 << limb_bits) : 0);
}

double grid_mean(const struct grid *grid, const int64_t *cells, size_t column)
{
    const size_t last = grid->columns - 1;
    const int64_t *sum = cells + grid_cell(grid, column);
    const int64_t *weight = grid->weighted ? cells + grid_cell(grid, last) : cells;
    const unsigned weight_limbs = grid->weighted ? grid->limbs : 1;
    const int exponent = grid->low[column] - (grid->weighted ? grid->low[last] : 0);

    /* Ordinary data needs only the processor's own division, which is ten times faster. */
    if (grid->limbs <= 2) {
        const int128 divisor = join_narrow(weight, weight_limbs, grid->limb_bits);
        if (divisor > 0 && divisor <= UINT64_MAX)
            return divide_narrow(join_narrow(sum, grid->limbs, grid->limb_bits), (uint64_t)divisor,
                                 exponent);
    }
    return divide_wide(grid, sum, weight, weight_limbs, exponent);
}
