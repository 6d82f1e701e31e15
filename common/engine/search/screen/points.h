/* Arrays of points that the screen makes for itself, such as centres. */
#pragma once

#include <math.h>

#include "common/kernel/kernel.h"

/* Zeros, padded for the sweep. Each has the norm that those in the padding should keep. */
struct points points_new(size_t count, size_t words, int32_t spare_norm);
void points_free(struct points points);

/* The distance between two points, rounded up. */
static inline int points_apart(const int16_t *a, const int16_t *b, size_t length)
{
    int32_t squared = 0;
    for (size_t j = 0; j < length; j++) {
        const int16_t step = (int16_t)(a[j] - b[j]);
        squared += step * step;
    }
    const int root = (int)sqrt(squared);
    return root + (root * root < squared);
}
