#include "common/engine/sums/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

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
    for (size_t i = 0; i < sums.count; i++)
        add_to_cell(&own, sums.indices[i], terms[i]);
}

static inline void add_term(const struct tally *tally, const struct grid *grid, size_t column,
                            double term, int sign)
{
    for (unsigned limb = grid->limbs; limb--;)
        add_to_cell(tally, grid_cell(grid, column) + limb,
                    sign * grid_take_limb(&term, grid_splitter(grid, column, limb)));
}

/* `tally` and `grid` are copies, which no cell can overwrite. */
__attribute__((always_inline)) static inline void add_values(struct tally tally, struct grid grid,
                                                             enum value_type type, struct row row,
                                                             double weight, int sign)
{
    for (size_t i = 0; i < row.count; i++) {
        const size_t column = row.indices ? row.indices[i] : i;
        const double value = real_at(type, row.values, i), product = weight * value;
        add_term(&tally, &grid, column, product, sign);
        if (grid.weighted)
            add_term(&tally, &grid, column, fma(weight, value, -product), sign);
    }
    if (grid.weighted)
        add_term(&tally, &grid, grid.columns - 1, weight, sign);
}

void tally_add_row(struct tally *tally, enum value_type type, struct row row, double weight,
                   int sign)
{
    make_cells(tally);
    add_to_cell(tally, 0, sign);
    const struct grid *grid = tally->grid;
    /* The usual grids are spelt out, for the compiler. */
    if (!grid->weighted && grid->limbs == 1)
        add_values(*tally, (struct grid){.limbs = 1, grid->limb_bits, grid->low}, type, row, 1,
                   sign);
    else if (!grid->weighted && grid->limbs == 2)
        add_values(*tally, (struct grid){.limbs = 2, grid->limb_bits, grid->low}, type, row, 1,
                   sign);
    else
        add_values(*tally, *grid, type, row, weight, sign);
}

struct table tally_take_sums(struct tally *tally)
{
    make_cells(tally);
    const struct tally own = *tally;
    const size_t words = touched_words(tally), cells = grid_cells(tally->grid);
    if (!tally->sparse) {
        const struct table all = table_over(VALUE_I64, 1, cells, own.cells);
        const struct table sums = table_copy(&all);
        memset(own.cells, 0, table_bytes(&all));
        return sums;
    }
    size_t touched = 0, stored = 0;
    for (size_t w = 0; w < words; w++)
        touched += own.touched[w] ? (size_t)__builtin_popcountll(own.touched[w]) : 0;
    const struct table sums = table_new_sparse(VALUE_I64, 1, cells, touched);
    for (size_t w = 0; w < words; own.touched[w++] = 0)
        for (uint64_t bits = own.touched[w]; bits; bits &= bits - 1) {
            const size_t cell = 64 * w + (size_t)__builtin_ctzll(bits);
            const int64_t value = own.cells[cell];
            sums.indices[stored] = (uint32_t)cell;
            ((int64_t *)sums.values)[stored] = value;
            stored += value != 0;
            own.cells[cell] = 0;
        }
    sums.offsets[1] = stored;
    return sums;
}
