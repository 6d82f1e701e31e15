#include "common/format/input.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/format/delimited.h"
#include "common/format/detect.h"
#include "common/format/libsvm.h"
#include "common/format/names.h"
#include "common/format/npy.h"
#include "common/format/paths.h"

static bool open_files(struct input *input, enum input_format format, struct pool *pool,
                       struct error *error)
{
    input->files = alloc_zeroed(input->paths.count, sizeof *input->files);
    input->parts = alloc_zeroed(input->paths.count, sizeof *input->parts);
    while (input->file_count < input->paths.count) {
        const char *path = input->paths.items[input->file_count];
        struct input_file *file = &input->files[input->file_count++];
        file->format = format;
        if (!source_open(&file->source, path, error) ||
            !detect_format(&file->source, &file->format, error))
            return false;
        if (file->format == FORMAT_NPY && !npy_read(&file->source, &file->table, pool, error))
            return false;
    }
    return true;
}

/* Follows every change to the files' tables. */
static void list_parts(struct input *input)
{
    input->part_count = input->rows = 0;
    for (size_t i = 0; i < input->file_count; i++) {
        struct input_file *file = &input->files[i];
        if (file->table.owned || file->table.rows == 0)
            source_close(&file->source);
        if (file->table.rows == 0)
            continue;
        input->parts[input->part_count++] = table_slice(&file->table, 0, file->table.rows);
        input->rows += file->table.rows;
        input->columns = file->table.columns;
    }
}

static bool check_alike(const struct input_file *file, const struct input_file *first,
                        struct error *error)
{
    if (table_is_sparse(&file->table) != table_is_sparse(&first->table))
        return error_set(error, ERROR_INPUT,
                         "%s and %s cannot be read together: one is dense and the other sparse",
                         first->source.name, file->source.name);
    if (file->table.columns != first->table.columns)
        return error_set(error, ERROR_INPUT, "%s has %zu columns, but %s has %zu",
                         file->source.name, file->table.columns, first->source.name,
                         first->table.columns);
    return true;
}

static bool unite_parts(struct input *input, struct error *error)
{
    const struct input_file *first = NULL;
    enum value_type widest = VALUE_F32;
    for (size_t i = 0; i < input->file_count; i++) {
        const struct input_file *file = &input->files[i];
        if (file->table.rows == 0)
            continue;
        first = first ? first : file;
        if (!check_alike(file, first, error))
            return false;
        if (file->table.type == VALUE_F64)
            widest = VALUE_F64;
    }
    if (!first)
        return error_set(error, ERROR_INPUT, "%s%s: no rows of data", input->files[0].source.name,
                         input->file_count > 1 ? " and the other files" : "");
    if (input->column_names.count != first->table.columns)
        string_list_free(&input->column_names); /* they came from a file without rows */
    return input_convert(input, widest, error);
}

bool input_read(struct input *input, const char *const *paths, size_t path_count,
                const struct input_options *options, struct pool *pool, struct error *error)
{
    assert(path_count > 0);
    *input = (struct input){0};
    for (size_t i = 0; i < path_count; i++)
        if (!path_expand(paths[i], &input->paths, error))
            return false;
    return open_files(input, options->format, pool, error) &&
           delimited_read(input, options, pool, error) && libsvm_read(input, pool, error) &&
           unite_parts(input, error);
}

static bool blame_file(const struct input *input, const struct input_file *file, size_t row,
                       size_t column, struct error *error)
{
    const char *name = file->source.name;
    if (table_is_sparse(&file->table))
        return error_prefix(error, "%s, row %zu, index %zu", name, row + 1,
                            column + input->index_base);
    if (column < input->column_names.count)
        return error_prefix(error, "%s, row %zu, column '%s'", name, row + 1,
                            input->column_names.items[column]);
    return error_prefix(error, "%s, row %zu, %scolumn %zu", name, row + 1,
                        input->left_out_count ? "numeric " : "", column + 1);
}

bool input_blame(const struct input *input, size_t row, size_t column, struct error *error)
{
    for (size_t i = 0; i < input->file_count; row -= input->files[i++].table.rows)
        if (row < input->files[i].table.rows)
            return blame_file(input, &input->files[i], row, column, error);
    return false;
}

static bool check_fits_float(const struct input *input, const struct input_file *file,
                             struct error *error)
{
    for (size_t r = 0; r < file->table.rows; r++) {
        const struct row row = table_row(&file->table, r);
        const double *values = row.values;
        for (size_t i = 0; i < row.count; i++) {
            if (isinf((float)values[i]) && isfinite(values[i])) {
                error_set(error, ERROR_INPUT, "%g is too large for float precision", values[i]);
                return blame_file(input, file, r, row.indices ? row.indices[i] : i, error);
            }
        }
    }
    return true;
}

static void replace_table(struct input_file *file, struct table table)
{
    table_free(&file->table);
    file->table = table;
}

bool input_convert(struct input *input, enum value_type type, struct error *error)
{
    for (size_t i = 0; i < input->file_count; i++) {
        struct input_file *file = &input->files[i];
        if (file->table.rows == 0 || file->table.type == type)
            continue;
        if (!source_check_memory(&file->source, table_stored(&file->table), value_size(type),
                                 error) ||
            (type == VALUE_F32 && !check_fits_float(input, file, error)))
            return false;
        replace_table(file, table_convert(&file->table, type, table_is_sparse(&file->table)));
    }
    list_parts(input);
    return true;
}

static struct table move_columns(const struct table *table, const size_t *places)
{
    const struct table moved = table_new_dense(table->type, table->rows, table->columns);
    const size_t size = value_size(table->type);
    for (size_t r = 0; r < table->rows; r++) {
        const char *from = table_row(table, r).values;
        char *to = (char *)table_row(&moved, r).values;
        for (size_t c = 0; c < table->columns; c++)
            memcpy(to + places[c] * size, from + c * size, size);
    }
    return moved;
}

static bool align_names(struct input *input, const struct input *model, struct error *error)
{
    struct string_list *names = &input->column_names;
    size_t *places = names_match(names, &model->column_names, model->files[0].source.name, error);
    if (!places)
        return error_prefix(error, "%s", input->files[0].source.name);
    for (size_t i = 0; i < input->file_count; i++)
        if (input->files[i].table.rows)
            replace_table(&input->files[i], move_columns(&input->files[i].table, places));
    string_list_free(names);
    for (size_t c = 0; c < model->column_names.count; c++)
        string_list_add(names, alloc_printf("%s", model->column_names.items[c]));
    free(places);
    return true;
}

bool input_align(struct input *input, const struct input *model, struct error *error)
{
    if (input->column_names.count && model->column_names.count && !align_names(input, model, error))
        return false;
    if (table_is_sparse(input->parts) && table_is_sparse(model->parts) &&
        !libsvm_align(input, model, error))
        return false;
    list_parts(input);
    return true;
}

void input_free(struct input *input)
{
    for (size_t i = 0; i < input->file_count; i++) {
        table_free(&input->files[i].table);
        source_close(&input->files[i].source);
    }
    for (size_t i = 0; i < input->left_out_count; i++)
        free(input->left_out[i].name);
    free(input->left_out);
    free(input->files);
    free(input->parts);
    string_list_free(&input->paths);
    string_list_free(&input->column_names);
    string_list_free(&input->warnings);
    *input = (struct input){0};
}
