/* Reads data files, in any supported format, into tables of one type, layout and width.
 *
 * Whatever could be read in two ways is refused with ERROR_INPUT and a message that has the file,
 * the place and the cause. A .npy file's values are not looked at, so they may be NaN or infinite.
 *
 * An input owns its tables and strings. Mapped files must not change until input_free(). */
#pragma once

#include "common/base/error.h"
#include "common/base/pool.h"
#include "common/format/source.h"
#include "common/format/string_list.h"
#include "common/table/table.h"

enum input_format {
    FORMAT_AUTO,
    FORMAT_NPY,
    FORMAT_DELIMITED,
    FORMAT_LIBSVM,
};

enum header_rule {
    HEADER_AUTO,
    HEADER_PRESENT,
    HEADER_ABSENT,
};

/* Zeroed options leave everything to the files. */
struct input_options {
    enum input_format format;
    char separator; /* ' ' stands for runs of spaces and tabs */
    enum header_rule header;
};

struct input_file {
    struct source source;
    enum input_format format;
    struct table table;
};

/* A column of delimited text that is not in the tables. */
struct left_out_column {
    char *name;
    const char *reason; /* "text", "identifier" or "empty" */
};

struct input {
    struct table *parts; /* borrowed from the files that have rows, in order */
    size_t part_count;
    size_t rows, columns;
    struct string_list column_names; /* empty if no file has a header */
    struct left_out_column *left_out;
    size_t left_out_count;
    struct string_list warnings;
    unsigned index_base; /* what LIBSVM files call the first column */

    struct string_list paths;
    struct input_file *files;
    size_t file_count;
};

/* `paths` are files, directories of parts, or "-". An input without rows is refused. Free the input
 * even after a failure. */
bool input_read(struct input *input, const char *const *paths, size_t path_count,
                const struct input_options *options, struct pool *pool, struct error *error);

/* To VALUE_F32 or VALUE_F64. Refuses a value that is too large for the type. */
bool input_convert(struct input *input, enum value_type type, struct error *error);

/* Gives the columns of `input` the meaning that they have in `model`: the same order if both have
 * names, and the same index base and at least the same width if both are sparse. */
bool input_align(struct input *input, const struct input *model, struct error *error);

/* Puts "FILE, row R, column C: " before the error's message. Returns false. The arguments count
 * from 0 over all parts; the message counts rows from 1 within the file. */
bool input_blame(const struct input *input, size_t row, size_t column, struct error *error);

void input_free(struct input *input);
