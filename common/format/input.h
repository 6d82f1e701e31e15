/* Reads data files, in any supported format, into tables of one type, layout and width.
 *
 * Whatever could be read in two ways is refused with ERROR_INPUT and a message that has the file,
 * the place and the cause. A binary file's values are not looked at, so they may be NaN or
 * infinite.
 *
 * An input owns its tables and strings. Mapped files must not change until input_free(). */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/format/pile.h"
#include "common/format/string_list.h"
#include "common/format/text.h"

enum input_format {
    FORMAT_AUTO,
    FORMAT_NPY,
    FORMAT_DELIMITED,
    FORMAT_LIBSVM,
    FORMAT_FVECS,
    FORMAT_BVECS,
    FORMAT_NPZ,
    FORMAT_ONEDAL_CSR,
};

enum header_rule {
    HEADER_AUTO,
    HEADER_PRESENT,
    HEADER_ABSENT,
};

/* For rows that are labelled as totals. */
enum totals_rule {
    TOTALS_REFUSE,
    TOTALS_KEEP,
    TOTALS_SKIP,
};

enum precision {
    PRECISION_AS_STORED,
    PRECISION_FLOAT,
    PRECISION_DOUBLE,
};

/* Unless gaps are refused they are kept as NaN, for a job to skip or fill. */
enum missing_rule {
    MISSING_REFUSE,
    MISSING_SKIP,
    MISSING_MEAN,
};

/* For a process that may not read every file, or must outlive one that shrinks. The paths are then
 * taken as files, never as directories, and none is mapped. */
struct opener {
    int (*open)(const struct opener *opener, const char *path, struct error *error); /* or -1 */
};

/* Zeroed options leave everything to the files. */
struct input_options {
    enum input_format format;
    const char *encoding;
    char separator; /* ' ' stands for runs of spaces and tabs */
    char decimal_mark;
    enum header_rule header;
    enum totals_rule totals;
    bool formatted;                /* numbers in dress are read, and not refused */
    const char *columns, *exclude; /* for names_choose() */
    const char *id, *weights;      /* for names_find() */
    const char *weights_file;
    /* Stand in for `columns` and `id`, if those are NULL and the files have such names. */
    struct string_list wanted; /* borrowed */
    const char *wanted_id;
    enum missing_rule missing;
    enum precision precision;

    size_t memory; /* that the rows may take; 0 for most of the machine's */
    const struct opener *opener;
    const atomic_bool *abandoned; /* once it is set, reading soon fails */
};

struct input_file {
    const char *name; /* for messages */
    struct stat status;
    enum input_format format;
    size_t rows;
    struct span mapping; /* if its rows are used where they lie */
};

/* A column of the files that is not in the tables. */
struct left_out_column {
    char *name;
    char *reason; /* "text", "date", "empty", "identifier", "weights" or "excluded" */
};

struct input {
    struct table *parts; /* all the rows, in order; files may share a part */
    size_t part_count;
    size_t rows, columns;
    bool sparse;
    struct string_list column_names; /* empty if there is no header and no column was chosen */
    uint32_t *dresses; /* NULL, or for each column a hash of its currency or unit, 0 for none */
    struct left_out_column *left_out;
    size_t left_out_count;
    char *id_name; /* of the column that the tables' ids are from, or NULL */
    enum missing_rule missing;
    bool points_group;   /* by the options, 1.500 is 1500 */
    unsigned index_base; /* what LIBSVM files call the first column */
    struct string_list warnings;

    struct string_list paths;
    struct input_file *files;
    size_t file_count;
    struct pile *piles;    /* NULL, or one for each part, which is its table */
    struct input *weights; /* the weights file, or NULL */
};

/* Whether the byte has no other meaning in delimited text. */
bool separator_is_usable(char separator);

/* `paths` are files, directories of parts, or "-". An input without rows is refused. Free the input
 * even after a failure. */
bool input_read(struct input *input, const char *const *paths, size_t path_count,
                const struct input_options *options, struct pool *pool, struct error *error);

/* Gives the columns of `input` the meaning that they have in `model`: the same order if both have
 * names, and the same index base and at least the same width if both are sparse. */
bool input_align(struct input *input, const struct input *model, struct error *error);

/* Puts "FILE, row R, column C: " before the error's message. Returns false. The arguments count
 * from 0 over all parts; the message counts rows from 1 within the file. A column of SIZE_MAX
 * blames the whole row. */
bool input_blame(const struct input *input, size_t row, size_t column, struct error *error);

/* Forgets the names of the columns, and those left out. */
void input_free_names(struct input *input);
void input_free(struct input *input);
