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

void random_distinct(struct random_stream stream, uint64_t limit, size_t count, uint64_t *drawn)
{
    assert(count <= limit);
    uint8_t *taken = alloc_zeroed(divide_up(limit, 8), 1);
    for (uint64_t index = 0, found = 0; found < count; index++) {
        const uint64_t number = random_below(stream, index, limit);
        const uint8_t bit = (uint8_t)(1U << number % 8);
        if (!(taken[number / 8] & bit))
            drawn[found++] = number;
        taken[number / 8] |= bit;
    }
    free(taken);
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
