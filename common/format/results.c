#include "common/format/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/format/array/npy.h"
#include "common/format/delimited/cell.h"
#include "common/format/number.h"
#include "common/format/paths.h"
#include "common/format/quote.h"

#define CELL_SIZE (NUMBER_MAX_LENGTH + 1)

static bool find_format(const struct output *output, enum result_format *format)
{
    *format = path_has_extension(output->path, ".npy")     ? RESULT_NPY
              : path_has_extension(output->path, ".fvecs") ? RESULT_FVECS
                                                           : RESULT_CSV;
    return *format != RESULT_CSV || path_has_extension(output->path, ".csv") || !output->target;
}

bool results_centroid_format(const struct output *output, enum result_format *format,
                             struct error *error)
{
    return find_format(output, format) ||
           error_set(error, ERROR_INPUT, "%s: the name must end in .npy, .csv or .fvecs",
                     output->path);
}

bool results_label_format(const struct output *output, enum result_format *format,
                          struct error *error)
{
    return (find_format(output, format) && *format != RESULT_FVECS) ||
           error_set(error, ERROR_INPUT, "%s: the name must end in .npy or .csv", output->path);
}

void results_write_name(FILE *stream, const char *name, char after)
{
    char *cell = alloc_array(2 * strlen(name) + QUOTE_OVERHEAD, 1);
    fwrite(cell, 1, (size_t)(quote_cell(cell, name, strlen(name)) - cell), stream);
    fputc(after, stream);
    free(cell);
}

static void write_csv_header(FILE *stream, const struct string_list *names)
{
    bool has_name = false;
    for (size_t c = 0; c < names->count; c++) {
        const struct span name = {names->items[c], strchr(names->items[c], '\0')};
        if (span_size(name) == 0 || cell_is_numeric(cell_classify(name)))
            return;
        has_name |= cell_is_name(name);
    }
    for (size_t c = 0; has_name && c < names->count; c++)
        results_write_name(stream, names->items[c], c + 1 < names->count ? ',' : '\n');
}

static void write_csv_row(FILE *stream, const double *values, size_t count)
{
    for (size_t c = 0; c < count; c++) {
        char cell[CELL_SIZE], *end = number_print_real(cell, values[c]);
        /* Beside 950, a reader could not tell 1.125 from 1125. */
        if (number_may_be_grouped(cell, end, '.'))
            *end++ = '0';
        *end++ = c + 1 < count ? ',' : '\n';
        fwrite_unlocked(cell, 1, (size_t)(end - cell), stream);
    }
}

static bool write_fvecs_row(FILE *stream, const double *values, size_t count, struct error *error)
{
    fwrite(&(int32_t){(int32_t)count}, sizeof(int32_t), 1, stream);
    for (size_t c = 0; c < count; c++) {
        const float value = (float)values[c];
        if (isinf(value))
            return error_set(error, ERROR_INPUT, "%g is too large for .fvecs; write .npy or .csv",
                             values[c]);
        fwrite_unlocked(&value, sizeof value, 1, stream);
    }
    return true;
}

bool results_write_centroids(FILE *stream, enum result_format format, const struct table *centroids,
                             const struct string_list *names, struct error *error)
{
    if (format == RESULT_NPY)
        npy_write_header(stream, VALUE_F64, centroids->rows, centroids->columns);
    else if (format == RESULT_CSV)
        write_csv_header(stream, names);
    bool ok = true;
    for (size_t r = 0; ok && r < centroids->rows && !ferror(stream); r++) {
        const struct table slice = table_slice(centroids, r, 1);
        struct table row = table_convert(&slice, VALUE_F64, false);
        if (format == RESULT_NPY)
            fwrite(row.values, sizeof(double), row.columns, stream);
        else if (format == RESULT_CSV)
            write_csv_row(stream, row.values, row.columns);
        else
            ok = write_fvecs_row(stream, row.values, row.columns, error);
        table_free(&row);
    }
    return ok;
}
