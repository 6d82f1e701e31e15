#include "common/format/reader.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/format/roles.h"
#include "common/format/sparse.h"
#include "common/format/weights.h"

#define DEFAULT_BATCH_BYTES (32 * MIB)
/* Mapped rows take memory only for what is made from them, so their batches are larger. */
#define MAPPED_DISCOUNT 8

bool reader_blame(struct reader *reader, const char *unit, size_t number, struct error *error)
{
    reader->error_is_placed = true;
    return error_prefix(error, "%s, %s %zu", reader->file->name, unit, number);
}

void reader_warn(struct reader *reader, char *warning)
{
    string_list_add(&reader->input->warnings, alloc_printf("%s: %s", reader->file->name, warning));
    free(warning);
}

bool reader_check_memory(const struct reader *reader, size_t count, size_t size,
                         struct error *error)
{
    const size_t memory = reader->options->memory ? reader->options->memory : memory_for_work();
    return count <= (memory - MIN(reader->bytes_kept, memory)) / MAX(size, 1) ||
           error_set(error, ERROR_INPUT,
                     "too large to load into %zu MiB of memory; a .npy file of floats is read in "
                     "place, and dataset attach reads any dense or LIBSVM file in pieces",
                     memory / MIB);
}

/* --- Beginning a file --- */

static enum value_type type_to_keep(const struct input_options *options, enum value_type type)
{
    if (options->precision != PRECISION_AS_STORED)
        return options->precision == PRECISION_FLOAT ? VALUE_F32 : VALUE_F64;
    return weights_may_skip(options) && value_is_narrow(type) ? VALUE_F32 : type;
}

static bool admit(struct reader *reader, enum value_type type, struct error *error)
{
    reader->input->sparse = format_is_sparse(reader->file->format);
    return census_admit(&reader->census, reader->file->name, reader->file->format,
                        type_to_keep(reader->options, type), error);
}

uint32_t *reader_begin_dense(struct reader *reader, enum value_type type,
                             const struct string_list *names, size_t count, struct error *error)
{
    struct columns *columns = &reader->census.columns;
    const bool counting = reader->purpose == READ_TO_COUNT;
    if (!admit(reader, type, error))
        return NULL;
    if (columns->count == 0) {
        columns_begin(columns, names, count);
        columns->are_placed = counting;
        if (!counting && !roles_assign(columns, reader->options, error))
            return NULL;
    }
    uint32_t *match = columns_match(columns, names, count);
    if (columns_check_match(columns, names, match, count, reader->census.first_file, error))
        return match;
    free(match);
    return NULL;
}

bool reader_place_columns(struct reader *reader, struct error *error)
{
    struct columns *columns = &reader->census.columns;
    if (columns->are_placed)
        return true;
    if (reader->stream && !columns_judge_for(columns, reader->stream->columns, error))
        return false;
    columns_place(columns);
    columns_report(columns, reader->options, reader->input);
    return true;
}

bool reader_begin_sparse(struct reader *reader, enum value_type type, struct error *error)
{
    const struct input_options *options = reader->options;
    if (options->columns || options->exclude || options->id || options->weights)
        return error_set(error, ERROR_INPUT,
                         "--columns, --exclude, --id and --weights are not for sparse files%s",
                         options->weights ? "; use --weights-file" : "");
    return admit(reader, type, error);
}

struct pile_kind reader_dense_kind(const struct reader *reader, enum value_type type)
{
    const struct columns *columns = &reader->census.columns;
    return (struct pile_kind){type, columns->kept, .has_ids = columns->id != NO_COLUMN,
                              .has_weights = columns->weights != NO_COLUMN};
}

/* --- A file without rows --- */

void reader_note_lone_header(struct reader *reader, struct string_list *names)
{
    if (names->count == 0)
        return;
    reader->lone_headers = alloc_reserve(reader->lone_headers, &reader->lone_capacity,
                                         reader->lone_count + 1, sizeof *reader->lone_headers);
    reader->lone_headers[reader->lone_count++] = (struct lone_header){reader->file->name, *names};
    *names = (struct string_list){0};
}

static bool check_lone_header(const struct census *census, const struct lone_header *header,
                              struct error *error)
{
    const struct string_list *names = &header->names;
    uint32_t *match = columns_match(&census->columns, names, names->count);
    const bool fits = columns_check_match(&census->columns, names, match, names->count,
                                          census->first_file, error);
    free(match);
    return fits ||
           error_set(error, ERROR_INPUT,
                     "%s: it has no rows, and what starts with '%s' is not the header of %s; "
                     "fetch the file again, or remove it",
                     header->file, text_excerpt(span_of(names->items[0])).text, census->first_file);
}

static void forget_lone_headers(struct reader *reader)
{
    while (reader->lone_count)
        string_list_free(&reader->lone_headers[--reader->lone_count].names);
}

static bool check_lone_headers(struct reader *reader, struct error *error)
{
    if (!reader->census.first_file)
        return true;
    for (size_t i = 0; i < reader->lone_count && !reader->error_is_placed; i++)
        reader->error_is_placed =
            !check_lone_header(&reader->census, &reader->lone_headers[i], error);
    forget_lone_headers(reader);
    return !reader->error_is_placed;
}

/* --- Rows --- */

static bool check_fits_float(struct reader *reader, const struct table *table, struct error *error)
{
    for (size_t r = 0; r < table->rows; r++) {
        const struct row row = table_row(table, r);
        const double *values = row.values;
        for (size_t i = 0; i < row.count; i++) {
            if (!isinf((float)values[i]) || !isfinite(values[i]))
                continue;
            error_set(error, ERROR_INPUT, "%g is too large for float precision", values[i]);
            const size_t number = reader->input->rows - table->rows + r;
            if (row.indices)
                return reader_blame(reader, "row", reader->file->rows - table->rows + r + 1, error);
            reader->error_is_placed = true;
            return input_blame(reader->input, number, i, error);
        }
    }
    return true;
}

static void count_rows(struct reader *reader, size_t rows)
{
    reader->file->rows += rows;
    reader->input->rows += rows;
}

static bool fit_to_stream(struct reader *reader, struct table *batch, struct error *error)
{
    const bool is_libsvm = reader->file->format == FORMAT_LIBSVM;
    const unsigned base = is_libsvm ? reader->input->index_base : 0;
    if (base && reader->census.has_index_zero)
        return error_set(error, ERROR_INPUT, "it has index 0, but the indices should start at 1");
    const size_t width = MAX(reader->census.index_end, base + reader->input->columns) - base;
    sparse_frame(batch, -(int)base, width);
    return width <= TABLE_MAX_COLUMNS ||
           error_set(error, ERROR_INPUT, "more than %zu columns", TABLE_MAX_COLUMNS);
}

static size_t rows_so_far(const struct reader *reader)
{
    const uint64_t *first_rows = reader->stream ? reader->stream->first_rows : NULL;
    return first_rows ? first_rows[reader->file - reader->input->files] + reader->file->rows
                      : reader->input->rows;
}

/* Gives the rows in the file's pile their weights and, in a stream, hands them on. */
static bool finish_rows(struct reader *reader, struct error *error)
{
    const struct stream *stream = reader->stream;
    struct pile *pile = &reader->file->pile;
    const size_t first_row = rows_so_far(reader) - pile->table.rows;
    if (stream && pile->kind.sparse && !fit_to_stream(reader, &pile->table, error))
        return false;
    if (!weights_apply(&pile->table, reader->input->weights, first_row, error))
        return false;
    if (!stream)
        return true;
    reader->error_is_placed = !stream->take(stream->context, &pile->table, first_row, error);
    pile_begin(pile, pile->kind);
    return !reader->error_is_placed;
}

static size_t batch_bytes(const struct stream *stream)
{
    return stream->batch_bytes ? stream->batch_bytes : DEFAULT_BATCH_BYTES;
}

bool reader_take(struct reader *reader, const struct table *tables, size_t count,
                 struct error *error)
{
    if (reader->options->abandoned && *reader->options->abandoned)
        return error_set(error, ERROR_FAILED, "reading was abandoned");
    const enum value_type type = reader->census.type;
    const bool counting = reader->purpose == READ_TO_COUNT;
    size_t rows = 0, bytes = 0;
    for (const struct table *table = tables; table < tables + count; table++) {
        struct table kept = *table;
        kept.type = type;
        rows += table->rows;
        bytes += table_bytes(&kept);
        count_rows(reader, table->rows);
        if (type == VALUE_F32 && table->type == VALUE_F64 && !counting &&
            !check_fits_float(reader, table, error))
            return false;
    }
    if (rows == 0 || counting)
        return true;
    if (!reader->stream && !reader_check_memory(reader, bytes, 1, error))
        return false;
    reader->bytes_kept += reader->stream ? 0 : bytes;

    struct pile *pile = &reader->file->pile;
    if (pile->table.rows == 0) {
        struct pile_kind kind = pile_kind_of(tables);
        kind.type = type;
        pile_begin(pile, kind);
    }
    pile_append(pile, tables, count, reader->pool);
    if (!reader->stream)
        return true;
    return table_bytes(&pile->table) < batch_bytes(reader->stream) || finish_rows(reader, error);
}

bool reader_map(struct reader *reader, enum value_type type, size_t rows, uint64_t offset)
{
    struct input_file *file = reader->file;
    if (reader->purpose == READ_TO_COUNT || reader->options->opener ||
        weights_may_skip(reader->options) || type != reader->census.type ||
        offset % value_size(type) != 0 || !source_file_size(&reader->source))
        return false;
    file->mapping = source_map(&reader->source);
    if (!file->mapping.begin)
        return false;
    file->pile.table =
        table_over(type, rows, reader->census.columns.kept, file->mapping.begin + offset);
    return true;
}

bool reader_take_mapped(struct reader *reader, struct error *error)
{
    struct input_file *file = reader->file;
    const struct table all = file->pile.table;
    if (!reader->stream) {
        count_rows(reader, all.rows);
        return true;
    }
    const size_t row_cost = divide_up(all.columns * value_size(all.type), MAPPED_DISCOUNT);
    const size_t step = divide_up(batch_bytes(reader->stream), MAX(row_cost, sizeof(double)));
    const size_t page = (size_t)getpagesize();
    for (size_t first = 0; first < all.rows; first += step) {
        const struct table batch = table_slice(&all, first, MIN(step, all.rows - first));
        file->pile.table = batch;
        count_rows(reader, batch.rows);
        if (!finish_rows(reader, error))
            return false;
        /* What has been taken is unmapped, so that the process stays small. */
        const char *end = (const char *)batch.values + table_bytes(&batch);
        const size_t used = (size_t)(end - file->mapping.begin) / page * page;
        munmap((void *)file->mapping.begin, used);
        file->mapping.begin += used;
    }
    munmap((void *)file->mapping.begin, span_size(file->mapping));
    file->mapping = (struct span){0};
    return true;
}

bool reader_end_file(struct reader *reader, struct error *error)
{
    struct pile *pile = &reader->file->pile;
    const bool ok = pile->table.rows == 0 || finish_rows(reader, error);
    if (reader->stream)
        pile_free(pile);
    return ok && check_lone_headers(reader, error);
}

void reader_free(struct reader *reader)
{
    forget_lone_headers(reader);
    free(reader->lone_headers);
    census_free(&reader->census);
}
