/* input_read(), input_stream() and input_count(): what comes before and after an input's files. */
#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/format/files.h"
#include "common/format/paths.h"
#include "common/format/roles.h"
#include "common/format/sparse/sparse.h"
#include "common/format/weights.h"

static bool list_files(struct reader *reader, const char *const *paths, size_t count,
                       struct error *error)
{
    struct input *input = reader->input;
    const bool has_opener = reader->options->opener != NULL;
    assert(count > 0);
    *input = (struct input){.missing = reader->options->missing, .index_base = 1};
    input->points_group = reader->options->formatted && reader->options->decimal_mark == ',';
    for (size_t i = 0; i < count; i++)
        if (has_opener)
            string_list_add(&input->paths, alloc_printf("%s", paths[i]));
        else if (!path_expand(paths[i], &input->paths, error))
            return false;
    input->files = alloc_zeroed(input->paths.count, sizeof *input->files);
    if (reader->purpose == READ_TO_KEEP)
        input->piles = alloc_array(input->paths.count, sizeof *input->piles);
    while (input->file_count < input->paths.count) {
        const char *path = input->paths.items[input->file_count];
        struct input_file *file = &input->files[input->file_count++];
        const bool standard = path_is_standard(path);
        file->name = standard ? "standard input" : path;
        if (!has_opener &&
            (standard ? fstat(STDIN_FILENO, &file->status) : stat(path, &file->status)) != 0)
            return path_refuse(file->name, error);
    }
    return true;
}

static bool read_weights(struct reader *reader, struct error *error)
{
    const struct input_options *options = reader->options;
    if (!options->weights_file)
        return true;
    if (options->weights)
        return error_set(error, ERROR_INPUT, "give --weights or --weights-file, not both");
    reader->input->weights = alloc_zeroed(1, sizeof *reader->input->weights);
    return weights_read(reader->input->weights, options, reader->pool, error);
}

/* `rows` are all of the input's, of which the files at hand may have only some. */
static bool check_rows(const struct input *input, size_t rows, struct error *error)
{
    if (rows == 0)
        return error_set(error, ERROR_INPUT, "%s%s: no rows of data", input->files->name,
                         input->file_count > 1 ? " and the other files" : "");
    return weights_check_count(input->weights, rows, error);
}

/* Decides what had to wait for the whole census. */
static bool conclude(struct reader *reader, struct error *error)
{
    struct census *census = &reader->census;
    struct input *input = reader->input;
    input->sparse = format_is_sparse(census->format);
    input->index_base = census_index_base(census);
    if (input->sparse)
        return census_sparse_columns(census, &input->columns, error);
    columns_judge(&census->columns);
    if (!columns_check_faults(&census->columns, error))
        return false;
    for (size_t c = 0; c < census->columns.count; c++)
        if (census->columns.all[c].role == ROLE_NUMERIC)
            return true;
    return error_set(error, ERROR_INPUT,
                     "%s: no column holds numbers to cluster; if the separator is unusual, pass "
                     "--delimiter",
                     census->first_file);
}

/* --- To keep --- */

/* Copies the rows into a new pile of the type that all are to have. */
static bool retype(struct reader *reader, struct pile *pile, struct error *error)
{
    struct pile_kind kind = pile_kind_of(&pile->table);
    kind.type = reader->census.type;
    if (!reader_check_memory(reader, table_stored(&pile->table), value_size(kind.type), error))
        return error_prefix(error, "%s", reader->census.first_file);
    struct pile copy = {0};
    pile_begin(&copy, kind);
    pile_append(&copy, &pile->table, 1, reader->pool);
    pile_free(pile);
    *pile = copy;
    return true;
}

static bool make_parts(struct reader *reader, const uint32_t *picks, struct error *error)
{
    struct input *input = reader->input;
    const int shift = reader->census.format == FORMAT_LIBSVM ? -(int)input->index_base : 0;
    input->parts = alloc_zeroed(input->part_count, sizeof *input->parts);
    for (size_t p = 0; p < input->part_count; p++) {
        struct pile *pile = &input->piles[p];
        if (pile->table.type != reader->census.type && !retype(reader, pile, error))
            return false;
        if (input->sparse)
            sparse_frame(&pile->table, shift, input->columns);
        else if (pile->table.columns != input->columns)
            pile_pick_columns(pile, picks, input->columns);
        input->parts[p] = pile->table;
    }
    return true;
}

bool input_read(struct input *input, const char *const *paths, size_t path_count,
                const struct input_options *options, struct pool *pool, struct error *error)
{
    struct reader reader = {READ_TO_KEEP, options, .pool = pool, .input = input};
    bool ok = list_files(&reader, paths, path_count, error) && read_weights(&reader, error) &&
              files_read(&reader, error) && check_rows(input, input->rows, error) &&
              conclude(&reader, error);
    uint32_t *picks = NULL;
    if (ok && !input->sparse) {
        picks = columns_close_ranks(&reader.census.columns);
        columns_report(&reader.census.columns, options, input);
        columns_report_dresses(&reader.census.columns, input);
    }
    ok = ok && make_parts(&reader, picks, error);
    free(picks);
    reader_free(&reader);
    return ok;
}

/* --- To stream --- */

static bool adopt_census(struct reader *reader, struct census *census, struct error *error)
{
    reader->census = *census;
    *census = (struct census){0};
    struct columns *columns = &reader->census.columns;
    if (!check_rows(reader->input, reader->census.rows, error))
        return false;
    if (columns->count && !roles_assign(columns, reader->options, error))
        return error_prefix(error, "%s", reader->census.first_file);
    if (!conclude(reader, error))
        return false;
    if (columns->count) {
        columns_place(columns);
        columns_report(columns, reader->options, reader->input);
    }
    return true;
}

bool input_stream(struct input *input, const char *const *paths, size_t path_count,
                  const struct input_options *options, const struct stream *stream,
                  struct pool *pool, struct error *error)
{
    struct reader reader = {READ_TO_STREAM, options, stream, .pool = pool, .input = input};
    bool ok = list_files(&reader, paths, path_count, error) && read_weights(&reader, error);
    input->columns = stream->columns;
    input->index_base = stream->index_base;
    if (stream->census)
        ok = ok && adopt_census(&reader, stream->census, error) && files_read(&reader, error);
    else
        ok = ok && files_read(&reader, error) && check_rows(input, input->rows, error);
    columns_report_dresses(&reader.census.columns, input);
    reader_free(&reader);
    return ok;
}

/* --- To count --- */

bool input_count(struct census *census, const char *path, const struct input_options *options,
                 struct pool *pool, struct error *error)
{
    struct input input;
    struct reader reader = {READ_TO_COUNT, options, .pool = pool, .input = &input};
    const bool ok = list_files(&reader, &path, 1, error) && files_read(&reader, error);
    *census = reader.census;
    census->rows = input.rows;
    reader.census = (struct census){0};
    reader_free(&reader);
    input_free(&input);
    return ok;
}
