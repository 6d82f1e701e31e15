#include "common/engine/sums/centroid.h"

#include "common/engine/sums/tally.h"
#include "common/exact/mean.h"

/* Writes out the limbs of the column whose cells start at `place`. Returns the place after them. */
static inline size_t take_limbs(struct row sums, size_t place, size_t first_cell, unsigned count,
                                int64_t *limbs)
{
    for (unsigned limb = 0; limb < count; limb++) {
        const bool is_held = place < sums.count && sums.indices[place] == first_cell + limb;
        limbs[limb] = is_held ? ((const int64_t *)sums.values)[place] : 0;
        place += is_held;
    }
    return place;
}

/* With `limb_count` a constant, a cell's column is found without a division. */
__attribute__((always_inline)) static inline size_t
divide_sparse(struct grid grid, unsigned limb_count, struct divisor divisor, struct row sums,
              double *values, uint32_t *indices)
{
    grid.limbs = limb_count;
    size_t stored = 0;
    for (size_t place = sums.count && sums.indices[0] == 0; place < sums.count;) {
        const uint32_t column = (sums.indices[place] - 1) / limb_count;
        int64_t limbs[GRID_MAX_LIMBS];
        if (limb_count == 1)
            *limbs = ((const int64_t *)sums.values)[place++];
        else
            place = take_limbs(sums, place, grid_cell(&grid, column), limb_count, limbs);
        const double value = mean_of_limbs(&grid, &divisor, limbs, column);
        if (value != 0) {
            indices[stored] = column;
            values[stored++] = value;
        }
    }
    return stored;
}

static size_t sparse_centroid(const struct grid *grid, struct row sums, size_t columns,
                              double *values, uint32_t *indices)
{
    int64_t weight[GRID_MAX_LIMBS] = {sums_size(sums)};
    size_t end = sums.count;
    while (end && sums.indices[end - 1] >= grid_cell(grid, columns))
        end--;
    if (grid->weighted)
        take_limbs(sums, end, grid_cell(grid, columns), grid->limbs, weight);
    const struct divisor divisor = mean_divisor_of_limbs(grid, weight);
    sums.count = end;
    if (grid->limbs == 1)
        return divide_sparse(*grid, 1, divisor, sums, values, indices);
    if (grid->limbs == 2)
        return divide_sparse(*grid, 2, divisor, sums, values, indices);
    return divide_sparse(*grid, grid->limbs, divisor, sums, values, indices);
}

size_t centroid_of(const struct grid *grid, struct row sums, double *values, uint32_t *indices)
{
    const size_t columns = grid->columns - grid->weighted;
    if (sums.indices)
        return sparse_centroid(grid, sums, columns, values, indices);
    const struct divisor divisor = mean_divisor(grid, sums.values);
    for (size_t j = 0; j < columns; j++)
        values[j] = mean_of(grid, &divisor, sums.values, j);
    return columns;
}
