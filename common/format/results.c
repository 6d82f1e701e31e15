#include "common/format/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/cell.h"
#include "common/format/names.h"
#include "common/format/npy.h"
#include "common/format/number.h"
#include "common/format/paths.h"

#define CELL_SIZE (NUMBER_MAX_LENGTH + 1)
#define ROWS_PER_BLOCK 8192
#define BLOCK_SIZE ((size_t)ROWS_PER_BLOCK * 2 * CELL_SIZE)
#define BLOCKS_PER_THREAD 4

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

static void write_csv_header(FILE *stream, const struct string_list *names)
{
    bool has_name = false;
    for (size_t c = 0; c < names->count; c++) {
        const struct span name = {names->items[c], strchr(names->items[c], '\0')};
        if (span_size(name) == 0 || cell_is_numeric(cell_classify(name)))
            return;
        has_name |= cell_is_name(name);
    }
    for (size_t c = 0; has_name && c < names->count; c++) {
        name_write(names->items[c], stream);
        fputc(c + 1 < names->count ? ',' : '\n', stream);
    }
}

static void write_csv_row(FILE *stream, const double *values, size_t count)
{
    for (size_t c = 0; c < count; c++) {
        char cell[CELL_SIZE], *end = number_print_real(cell, values[c]);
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

/* Blocks of rows that are printed in parallel, and then written in order. */
struct batch {
    const int32_t *labels;
    const double *distances;
    size_t first_row, rows;
    char *text;
    size_t *sizes;
};

static void print_block(void *context, size_t block, unsigned thread)
{
    (void)thread;
    const struct batch *batch = context;
    const size_t first = batch->first_row + block * ROWS_PER_BLOCK;
    char *start = batch->text + block * BLOCK_SIZE, *at = start;
    for (size_t r = first; r < MIN(first + ROWS_PER_BLOCK, batch->rows); r++) {
        at = number_print_whole(at, batch->labels[r]);
        *at++ = ',';
        at = number_print_real(at, batch->distances[r]);
        *at++ = '\n';
    }
    batch->sizes[block] = (size_t)(at - start);
}

void results_write_labels(FILE *stream, enum result_format format, const int32_t *labels,
                          const double *distances, size_t rows, struct pool *pool)
{
    if (format == RESULT_NPY) {
        npy_write_header(stream, VALUE_I32, rows, 0);
        fwrite(labels, sizeof *labels, rows, stream);
        return;
    }
    fputs("cluster,distance\n", stream);
    const size_t blocks =
        MIN(divide_up(rows, ROWS_PER_BLOCK), (size_t)pool_threads(pool) * BLOCKS_PER_THREAD);
    struct batch batch = {labels, distances, .rows = rows, .text = alloc_array(blocks, BLOCK_SIZE),
                          .sizes = alloc_array(blocks, sizeof *batch.sizes)};
    for (; batch.first_row < rows && !ferror(stream); batch.first_row += blocks * ROWS_PER_BLOCK) {
        pool_for(pool, blocks, print_block, &batch);
        for (size_t block = 0; block < blocks; block++)
            fwrite(batch.text + block * BLOCK_SIZE, 1, batch.sizes[block], stream);
    }
    free(batch.text);
    free(batch.sizes);
}
