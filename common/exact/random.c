#include "common/exact/random.h"

#include <Random123/philox.h>
#include <assert.h>
#include <stdlib.h>

#include "common/base/alloc.h"

static philox4x64_ctr_t draw(struct random_stream stream, uint64_t index)
{
    const philox4x64_ctr_t counter = {{index}};
    const philox4x64_key_t key = {{stream.seed, stream.purpose}};
    return philox4x64(counter, key);
}

/* Reducing 128 bits leaves a bias below 2^-64. */
uint64_t random_below(struct random_stream stream, uint64_t index, uint64_t limit)
{
    const philox4x64_ctr_t bits = draw(stream, index);
    return (uint64_t)(((uint128)bits.v[0] << 64 | bits.v[1]) % limit);
}

/* `drawn` may be NULL. */
static uint64_t *draw_distinct(struct random_stream stream, uint64_t limit, size_t count,
                               uint64_t *drawn)
{
    assert(count <= limit);
    uint64_t *taken = alloc_zeroed(divide_up(limit, 64), sizeof *taken);
    for (uint64_t index = 0, found = 0; found < count; index++) {
        const uint64_t number = random_below(stream, index, limit), bit = 1ULL << number % 64;
        if (drawn)
            drawn[found] = number;
        found += !(taken[number / 64] & bit);
        taken[number / 64] |= bit;
    }
    return taken;
}

void random_distinct(struct random_stream stream, uint64_t limit, size_t count, uint64_t *drawn)
{
    free(draw_distinct(stream, limit, count, drawn));
}

uint64_t *random_subset(struct random_stream stream, uint64_t limit, size_t count)
{
    return draw_distinct(stream, limit, count, NULL);
}

void random_fractions(struct random_stream stream, uint64_t first, size_t count, double *fractions)
{
    philox4x64_ctr_t bits = {0};
    for (uint64_t index = first; index < first + count; index++) {
        if (index == first || index % 4 == 0)
            bits = draw(stream, index / 4);
        fractions[index - first] = (double)(int64_t)(bits.v[index % 4] >> 11 | 1) * 0x1p-53;
    }
}

/* ln m = 2 atanh((m - 1) / (m + 1)), which converges quickly for m from 1/2 to 1. */
double random_exponential(double fraction)
{
    int exponent;
    const double mantissa = frexp(fraction, &exponent), z = (1 - mantissa) / (1 + mantissa);
    double series = 0;
    for (int odd = 19; odd > 0; odd -= 2)
        series = series * z * z + 1.0 / odd;
    return 2 * z * series - exponent * M_LN2;
}

struct exact random_target(struct random_stream stream, uint64_t index, double total)
{
    const double fraction = (double)(draw(stream, index).v[0] >> 11) * 0x1p-53;
    /* The total is itself rounded, but the double before it is below the exact sum. */
    const double highest = double_from_bits(double_to_bits(total) - 1);
    struct exact target = {0};
    exact_add(&target, MIN(fraction * total, highest));
    return target;
}
