#include "common/format/reader.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/roles.h"
#include "common/format/weights.h"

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

size_t reader_memory(const struct reader *reader)
{
    return reader->options->memory ? reader->options->memory : memory_for_rows();
}

bool reader_check_memory(const struct reader *reader, size_t count, size_t size,
                         struct error *error)
{
    const size_t memory = reader_memory(reader);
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

bool reader_check_lone_headers(struct reader *reader, struct error *error)
{
    if (!reader->census.first_file)
        return true;
    for (size_t i = 0; i < reader->lone_count && !reader->error_is_placed; i++)
        reader->error_is_placed =
            !check_lone_header(&reader->census, &reader->lone_headers[i], error);
    forget_lone_headers(reader);
    return !reader->error_is_placed;
}

void reader_free(struct reader *reader)
{
    forget_lone_headers(reader);
    free(reader->lone_headers);
    pile_free(&reader->pile);
    census_free(&reader->census);
}
