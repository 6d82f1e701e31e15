/* What is done to a row's stored values as they are read. reader.h applies it to dense rows, and
 * lens_value() is the same for one value. A lens borrows its arrays. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Adding and subtracting this leaves a unit row's values multiples of 2^UNIT_LOWEST_BIT, so that
 * their sums need no survey and few limbs. */
#define UNIT_ROUNDER 3.0
#define UNIT_LOWEST_BIT (-51)

/* All but the first are for the columns' averages. */
enum terms {
    TERMS_VALUES,
    TERMS_SQUARES,
    TERMS_GAPS, /* 1 for a gap, and otherwise 0 */
    TERMS_ONES, /* for each stored value */
};

/* In the order in which they apply. The arrays are a stride long, and any may be NULL. */
struct lens {
    size_t columns;
    const uint32_t *sources;        /* the stored column that each is */
    const double *fills;            /* for gaps, which are NaN */
    const double *shifts, *factors; /* together: (value - shift) x factor */
    enum terms terms;
};

static inline double lens_value(const struct lens *lens, size_t column, double value,
                                const double *inverse_length)
{
    if (lens->fills && isnan(value))
        value = lens->fills[column];
    if (lens->factors)
        value = (value - lens->shifts[column]) * lens->factors[column];
    if (inverse_length)
        return (value * *inverse_length + UNIT_ROUNDER) - UNIT_ROUNDER;
    switch (lens->terms) {
    case TERMS_VALUES:
        return value;
    case TERMS_SQUARES:
        return value * value;
    case TERMS_GAPS:
        return isnan(value) ? 1 : 0;
    default:
        return 1;
    }
}
