#include "common/format/weights.h"

#include <math.h>

bool weight_check(double weight, enum missing_rule missing, struct error *error)
{
    if (isnan(weight))
        return missing == MISSING_SKIP ||
               error_set(error, ERROR_INPUT,
                         "the weight is missing; fill it in, or pass --missing skip");
    return (weight >= 0 && isfinite(weight)) ||
           error_set(error, ERROR_INPUT, "a weight must be finite and not negative, but this is %g",
                     weight);
}

static bool check_file(const struct input *weights, enum missing_rule missing, struct error *error)
{
    if (weights->file_count > 1 || weights->sparse || weights->columns != 1)
        return error_set(error, ERROR_INPUT, "%s must be one file with one column of numbers",
                         weights->files->name);
    for (size_t r = 0; r < weights->rows; r++)
        if (!weight_check(value_at(VALUE_F64, weights->parts->values, r), missing, error))
            return input_blame(weights, r, 0, error);
    return true;
}

bool weights_read(struct input *weights, const struct input_options *options, struct pool *pool,
                  struct error *error)
{
    const struct input_options own = {.decimal_mark = options->decimal_mark,
                                      .totals = TOTALS_KEEP,
                                      .formatted = options->formatted,
                                      .missing = MISSING_SKIP,
                                      .precision = PRECISION_DOUBLE,
                                      .memory = options->memory,
                                      .opener = options->opener};
    if (!input_read(weights, &options->weights_file, 1, &own, pool, error) ||
        !check_file(weights, options->missing, error))
        return error_prefix(error, "--weights-file");
    if (weights_may_skip(options) && weights->files->mapping.begin) {
        /* Gaps will be overwritten. */
        pile_begin(weights->piles, pile_kind_of(weights->parts));
        pile_append(weights->piles, weights->parts, 1, pool);
        *weights->parts = weights->piles->table;
    }
    return true;
}

static bool refuse_count(const struct input *file, const char *comparison, struct error *error)
{
    return error_set(error, ERROR_INPUT,
                     "--weights-file: %s has %zu weights, but there are %s rows", file->files->name,
                     file->rows, comparison);
}

bool weights_apply(struct table *rows, const struct input *file, size_t first_row,
                   struct error *error)
{
    if (file && first_row + rows->rows > file->rows)
        return refuse_count(file, "more", error);
    if (file)
        rows->weights = (double *)file->parts->values + first_row;
    for (size_t r = 0; rows->weights && r < rows->rows; r++) {
        if (!isnan(rows->weights[r]))
            continue;
        const struct row row = table_row(rows, r);
        if (row.indices && row.count == 0)
            return error_set(error, ERROR_INPUT,
                             "weight %zu is missing, and a sparse row without entries cannot be "
                             "skipped; give it weight 0",
                             first_row + r + 1);
        rows->weights[r] = 0;
        for (size_t i = 0; i < row.count; i++)
            value_put(rows->type, (void *)row.values, i, NAN);
    }
    return true;
}

bool weights_check_count(const struct input *file, size_t rows, struct error *error)
{
    return !file || file->rows == rows ||
           refuse_count(file, rows < file->rows ? "fewer" : "more", error);
}
