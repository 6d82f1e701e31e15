#include "common/engine/sums/tally.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/exact/mean.h"

struct tally *tallies_new(unsigned threads, const struct grid *grid, bool sparse)
{
    struct tally *tallies = alloc_array(threads, sizeof *tallies);
    for (unsigned t = 0; t < threads; t++)
        tallies[t] = (struct tally){.grid = grid, .sparse = sparse};
    return tallies;
}

void tallies_free(struct tally *tallies, unsigned threads)
{
    for (unsigned t = 0; t < threads; t++) {
        free(tallies[t].cells);
        free(tallies[t].touched);
    }
    free(tallies);
}

static size_t touched_words(const struct tally *tally)
{
    return divide_up(grid_cells(tally->grid), 64);
}

static void make_cells(struct tally *tally)
{
    if (!tally->cells) {
        tally->cells = alloc_zeroed(grid_cells(tally->grid), sizeof *tally->cells);
        tally->touched = alloc_zeroed(touched_words(tally), sizeof *tally->touched);
    }
}

static inline void add_to_cell(const struct tally *tally, size_t cell, int64_t term)
{
    tally->cells[cell] = wrapping_sum(tally->cells[cell], term);
    tally->touched[cell / 64] |= 1ULL << cell % 64;
}

void tally_add_sums(struct tally *tally, struct row sums)
{
    make_cells(tally);
    const struct tally own = *tally;
    const int64_t *terms = sums.values;
    if (sums.indices)
        for (size_t i = 0; i < sums.count; i++)
            add_to_cell(&own, sums.indices[i], terms[i]);
    else
        for (size_t i = 0; i < sums.count; i++)
            own.cells[i] = wrapping_sum(own.cells[i], terms[i]);
}

static inline void add_term(const struct tally *tally, const struct grid *grid, size_t column,
                            double term, int sign)
{
    for (unsigned limb = grid->limbs; limb--;)
        add_to_cell(tally, grid_cell(grid, column) + limb,
                    sign * grid_take_limb(&term, grid_splitter(grid, column, limb)));
}

void tally_add_row(struct tally *tally, enum value_type type, struct row row, double weight,
                   int sign)
{
    make_cells(tally);
    /* Copies, which no cell can overwrite. */
    const struct tally own = *tally;
    const struct grid grid = *tally->grid;
    add_to_cell(&own, 0, sign);
    for (size_t i = 0; i < row.count; i++) {
        const size_t column = row.indices ? row.indices[i] : i;
        const double value = real_at(type, row.values, i), product = weight * value;
        add_term(&own, &grid, column, product, sign);
        if (grid.weighted)
            add_term(&own, &grid, column, fma(weight, value, -product), sign);
    }
    if (grid.weighted)
        add_term(&own, &grid, grid.columns - 1, weight, sign);
}

static struct table new_sparse_row(const struct tally *tally, enum value_type type, size_t columns)
{
    size_t touched = 0;
    for (size_t w = 0; w < touched_words(tally); w++)
        touched += (size_t)__builtin_popcountll(tally->touched[w]);
    return table_new_sparse(type, 1, columns, touched);
}

#define FOR_EACH_TOUCHED(cell, tally)                                                              \
    for (size_t word = 0, words = touched_words(tally); word < words; word++)                      \
        for (uint64_t bits = (tally)->touched[word], (cell) = 0;                                   \
             bits && ((cell) = 64 * word + (uint64_t)__builtin_ctzll(bits), true);                 \
             bits &= bits - 1)

static void forget_touched(struct tally *tally)
{
    memset(tally->touched, 0, touched_words(tally) * sizeof *tally->touched);
}

struct table tally_take_sums(struct tally *tally)
{
    make_cells(tally);
    const struct table sums = new_sparse_row(tally, VALUE_I64, grid_cells(tally->grid));
    int64_t *cells = tally->cells;
    size_t stored = 0;
    FOR_EACH_TOUCHED (cell, tally) {
        const int64_t value = cells[cell];
        sums.indices[stored] = (uint32_t)cell;
        ((int64_t *)sums.values)[stored] = value;
        stored += value != 0;
        cells[cell] = 0;
    }
    sums.offsets[1] = stored;
    forget_touched(tally);
    return sums;
}

static struct table sparse_mean(const struct tally *tally, size_t columns)
{
    const struct table mean = new_sparse_row(tally, VALUE_F64, columns);
    const struct grid grid = *tally->grid;
    const size_t first = grid_cell(&grid, 0), end = grid_cell(&grid, columns);
    int64_t *cells = tally->cells;
    const struct divisor divisor = mean_divisor(&grid, cells);
    size_t stored = 0, next = first;
    FOR_EACH_TOUCHED (cell, tally) {
        if (cell < first || cell >= end)
            continue;
        if (cell >= next) {
            const uint32_t column = (uint32_t)(cell - first) / grid.limbs;
            const double value = mean_of(&grid, &divisor, cells, column);
            mean.indices[stored] = column;
            ((double *)mean.values)[stored] = value;
            stored += value != 0;
            next = grid_cell(&grid, column + 1);
        }
        cells[cell] = 0;
    }
    mean.offsets[1] = stored;
    /* The size and the weight were needed to the end. */
    cells[0] = 0;
    memset(cells + end, 0, (grid_cells(&grid) - end) * sizeof *cells);
    return mean;
}

static struct table dense_mean(const struct tally *tally, size_t columns)
{
    const struct table mean = table_new_dense(VALUE_F64, 1, columns);
    const struct divisor divisor = mean_divisor(tally->grid, tally->cells);
    for (size_t j = 0; j < columns; j++)
        ((double *)mean.values)[j] = mean_of(tally->grid, &divisor, tally->cells, j);
    memset(tally->cells, 0, grid_cells(tally->grid) * sizeof *tally->cells);
    return mean;
}

struct table tally_take_mean(struct tally *tally)
{
    make_cells(tally);
    const size_t columns = tally->grid->columns - tally->grid->weighted;
    const struct table mean = (tally->sparse ? sparse_mean : dense_mean)(tally, columns);
    forget_touched(tally);
    return mean;
}
