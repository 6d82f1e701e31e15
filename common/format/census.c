#include "common/format/census.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

bool census_admit(struct census *census, const char *name, enum input_format format,
                  enum value_type type, struct error *error)
{
    if (!census->first_file) {
        census->first_file = alloc_printf("%s", name);
        census->format = format;
        census->type = type;
    }
    if (type != census->type)
        census->type = type == VALUE_F64 || census->type == VALUE_F64 ? VALUE_F64 : VALUE_F32;
    const int sparse = format_is_sparse(format) + format_is_sparse(census->format);
    return format == census->format || sparse == 0 ||
           error_set(error, ERROR_INPUT, "it cannot be read together with %s: %s",
                     census->first_file,
                     sparse == 1 ? "one is dense and the other sparse"
                                 : "sparse parts must have one format");
}

/* Files that do not match are refused when they are read for their rows. */
static void add_columns(struct columns *columns, const struct columns *next)
{
    if (columns->count == 0)
        columns_begin(columns, &next->names, next->count);
    uint32_t *match = columns_match(columns, &next->names, next->count);
    for (size_t c = 0; c < next->count; c++) {
        if (match[c] == NO_COLUMN)
            continue;
        struct column *column = &columns->all[match[c]];
        column->dress = column->dress ? column->dress : next->all[c].dress;
        if (columns_heed(columns, match[c], next->names.count > 0)) {
            column->numbers += next->all[c].numbers;
            column->words += next->all[c].words;
        }
    }
    free(match);
}

static void add_indices(struct census *census, const struct census *next)
{
    census->index_end = MAX(census->index_end, next->index_end);
    census->has_index_zero |= next->has_index_zero;
}

bool census_add(struct census *census, const struct census *next, struct error *error)
{
    if (!next->first_file)
        return true;
    if (!census_admit(census, next->first_file, next->format, next->type, error))
        return error_prefix(error, "%s", next->first_file);
    census->rows += next->rows;
    add_indices(census, next);
    if (next->columns.count)
        add_columns(&census->columns, &next->columns);
    return true;
}

void census_add_counts(struct census *census, const struct census *copy, size_t first_row)
{
    add_indices(census, copy);
    for (size_t c = 0; c < census->columns.count; c++) {
        census->columns.all[c].numbers += copy->columns.all[c].numbers;
        census->columns.all[c].words += copy->columns.all[c].words;
        progression_join(&census->columns.all[c].progression, &copy->columns.all[c].progression,
                         first_row);
    }
}

unsigned census_index_base(const struct census *census)
{
    return !census->has_index_zero;
}

bool census_sparse_columns(const struct census *census, size_t *columns, struct error *error)
{
    const size_t base = census->format == FORMAT_LIBSVM ? census_index_base(census) : 0;
    if (census->index_end <= base)
        return error_set(error, ERROR_INPUT, "%s: no row has an INDEX:VALUE entry",
                         census->first_file);
    *columns = census->index_end - base;
    return *columns <= TABLE_MAX_COLUMNS ||
           error_set(error, ERROR_INPUT, "%s: more than %zu columns", census->first_file,
                     TABLE_MAX_COLUMNS);
}

void census_free(struct census *census)
{
    free(census->first_file);
    columns_free(&census->columns);
    *census = (struct census){0};
}
