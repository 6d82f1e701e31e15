#include "common/exact/grid.h"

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
