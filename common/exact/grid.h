/* The fixed-point format in which a cluster's rows are added up.
 *
 * A value is split into limbs of `limb_bits` bits, counted from its column's lowest bit, and each
 * limb is added to an int64 of its own. The limbs are narrow enough that every row of the dataset
 * fits with no carry. Sums are therefore the same in any order, and a row can be taken out again.
 *
 * A cluster's sums are grid_cells() integers: the number of rows, then each column's limbs, lowest
 * first. With weights the columns hold weight x value, and one more column holds the weight. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/exact/bits.h"

/* Bits further than this below a column's largest value are rounded away. */
#define GRID_MAX_BITS 256
#define GRID_MAX_LIMBS 16
#define GRID_MAX_ROWS ((uint64_t)1 << 44)

/* Every value in a column is a multiple of 2^low, and below 2^high in magnitude. */
struct bit_span {
    int low, high;
};

struct grid {
    size_t columns; /* with the weights' column */
    bool weighted;
    unsigned limbs, limb_bits;
    int32_t *low; /* per column, the exponent of its lowest limb's unit; owned */
};

/* `weights` is NULL for rows that have none. */
struct grid grid_for(uint64_t rows, const struct bit_span *spans, size_t columns,
                     const struct bit_span *weights);

/* Whether a grid from a peer is safe to use. */
bool grid_is_valid(const struct grid *grid);

void grid_free(struct grid *grid);

static inline size_t grid_cell(const struct grid *grid, size_t column)
{
    return 1 + column * grid->limbs;
}

static inline size_t grid_cells(const struct grid *grid)
{
    return grid_cell(grid, grid->columns);
}

/* 1.5 * 2^52 of the limb's units. Adding it rounds a value to whole units, and leaves their count
 * in the low bits of the result. */
static inline double grid_splitter(const struct grid *grid, size_t column, unsigned limb)
{
    const int64_t unit = grid->low[column] + (int64_t)limb * grid->limb_bits;
    return double_from_bits((unit + 52 + 1023) << 52 | 1LL << 51);
}

/* Takes one limb off a value, exactly. Go from the highest limb to the lowest. */
static inline int64_t grid_take_limb(double *rest, double splitter)
{
    const double shifted = *rest + splitter;
    *rest -= shifted - splitter;
    return double_to_bits(shifted) - double_to_bits(splitter);
}
