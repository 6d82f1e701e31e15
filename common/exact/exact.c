#include "common/exact/exact.h"

#include <assert.h>
#include <math.h>

#define TOP (EXACT_DIGITS - 1)

/* Leaves every digit in [0, 2^32) but the top one, which has the sign. */
static inline void combine(struct exact *sum, const struct exact *other, int64_t sign)
{
    int64_t carry = 0;
    for (int i = 0; i < TOP; i++) {
        const int64_t digit = sum->digits[i] + sign * other->digits[i] + carry;
        sum->digits[i] = (uint32_t)digit;
        carry = digit >> 32;
    }
    sum->digits[TOP] += sign * other->digits[TOP] + carry;
}

void exact_merge(struct exact *sum, const struct exact *other)
{
    combine(sum, other, 1);
}

void exact_subtract(struct exact *sum, const struct exact *other)
{
    combine(sum, other, -1);
}

bool exact_less(const struct exact *a, const struct exact *b)
{
    struct exact difference = *a;
    exact_subtract(&difference, b);
    return difference.digits[TOP] < 0;
}

size_t exact_first_above(const struct exact *sums, size_t count, const struct exact *target)
{
    size_t low = 0, high = count - 1;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (exact_less(target, &sums[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool exact_is_settled(const struct exact *sum)
{
    for (int i = 0; i <= TOP; i++)
        if (sum->digits[i] < 0 || sum->digits[i] > UINT32_MAX)
            return false;
    return true;
}

double exact_round(const struct exact *sum)
{
    struct exact settled = {0};
    exact_merge(&settled, sum);
    int top = TOP;
    while (top >= 0 && settled.digits[top] == 0)
        top--;
    if (top < 0)
        return 0;

    uint128 leading = 0;
    for (int i = top; i > top - 3; i--)
        leading = leading << 32 | (uint64_t)(i < 0 ? 0 : settled.digits[i]);
    const int cut = bit_length(leading) - 64;
    assert(cut > 0);
    bool lost = leading >> cut << cut != leading;
    for (int i = top - 3; i >= 0; i--)
        lost |= settled.digits[i] != 0;
    return round_to_double((uint64_t)(leading >> cut) | lost,
                           32 * (top - 2) + cut + DOUBLE_LOWEST_BIT);
}

size_t exact_split(const struct exact *sum, double *terms)
{
    size_t count = 0;
    for (int i = 0; i < EXACT_DIGITS; i++)
        if (sum->digits[i])
            terms[count++] = ldexp((double)sum->digits[i], 32 * i + DOUBLE_LOWEST_BIT);
    return count;
}
