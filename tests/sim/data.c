#include "tests/sim/data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/exact/random.h"

#define BLOBS 24

uint64_t roll(dice_t *dice, uint64_t sides)
{
    return random_below((struct random_stream){(*dice)++, 0}, 0, sides);
}

double roll_unit(dice_t *dice)
{
    return (double)roll(dice, 1ULL << 53) * 0x1p-53;
}

enum kind {
    SEPARATED,
    UNIFORM,
    TIES,
    DUPLICATES,
    HEAVY_TAILS,
    UNEQUAL_COLUMNS,
    NESTED,
    KINDS
};

static double awkward_value(dice_t *dice, enum kind kind, double blob, size_t column)
{
    const double noise = roll_unit(dice) - 0.5;
    switch (kind) {
    case SEPARATED:
        return 6 * blob + noise;
    case TIES:
        return (double)roll(dice, 3);
    case DUPLICATES:
        return blob;
    case HEAVY_TAILS:
        return tan(3.14 * noise);
    case UNEQUAL_COLUMNS:
        return noise * (column % 3 ? 1 : 1e4);
    case NESTED:
        return 1e5 * round(2 * blob) + noise;
    default:
        return noise;
    }
}

struct table awkward_rows(dice_t *dice, size_t most_rows, bool sparse)
{
    static const size_t widths[] = {1, 2, 3, 5, 8, 9, 16, 17, 31, 33, 70, 131, 390};
    const enum value_type type = roll(dice, 2) ? VALUE_F32 : VALUE_F64;
    const double scales[] = {
        1, 1, 1e-3, 1e9, type == VALUE_F32 ? 1e-25 : 1e-120, type == VALUE_F32 ? 1e20 : 1e110};
    const double offsets[] = {0, 0, 0, 100, 1e6};
    const size_t columns = widths[roll(dice, COUNT_OF(widths))];
    const size_t rows = 1 + roll(dice, most_rows / (1 + columns / 200));
    const enum kind kind = (enum kind)roll(dice, KINDS);
    const double scale = scales[roll(dice, COUNT_OF(scales))];
    const double offset = offsets[roll(dice, COUNT_OF(offsets))];
    const uint64_t one_in = sparse ? 1 + roll(dice, 6) : 1;

    double *blobs = alloc_array(BLOBS * columns, sizeof *blobs);
    for (size_t i = 0; i < BLOBS * columns; i++)
        blobs[i] = roll_unit(dice);
    struct table dense = table_new_dense(VALUE_F64, rows, columns);
    double *values = dense.values;
    for (size_t r = 0; r < rows; r++) {
        const double *blob = blobs + roll(dice, BLOBS) * columns;
        for (size_t j = 0; j < columns; j++)
            values[r * columns + j] =
                roll(dice, one_in) ? 0 : scale * (offset + awkward_value(dice, kind, blob[j], j));
    }
    for (uint64_t outliers = roll(dice, 3) ? 0 : 1 + roll(dice, 4); outliers; outliers--)
        values[roll(dice, rows * columns)] = scale * pow(10, (double)roll(dice, 14));

    const struct table table = table_convert(&dense, type, sparse);
    table_free(&dense);
    free(blobs);
    return table;
}

struct table awkward_centres(dice_t *dice, const struct table *rows, size_t count)
{
    struct row *picked = alloc_array(count, sizeof *picked);
    for (size_t c = 0; c < count; c++)
        picked[c] = table_row(rows, roll(dice, rows->rows));
    struct table stored = table_from_rows(rows, picked, count);
    const struct table centres = table_convert(&stored, VALUE_F64, table_is_sparse(rows));
    for (uint64_t strays = roll(dice, 3); strays && table_stored(&centres); strays--)
        ((double *)centres.values)[roll(dice, table_stored(&centres))] *= roll(dice, 2) ? 3 : 1e4;
    table_free(&stored);
    free(picked);
    return centres;
}

bool tables_equal(const struct table *a, const struct table *b)
{
    bool equal = a->type == b->type && a->rows == b->rows && a->columns == b->columns &&
                 table_is_sparse(a) == table_is_sparse(b);
    for (size_t r = 0; equal && r < a->rows; r++)
        equal = rows_equal(a->type, table_row(a, r), table_row(b, r));
    return equal;
}
