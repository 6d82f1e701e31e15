/* What an input's files hold, so far as they have been read. Whatever can be decided only over all
 * of them follows from this: the type, the columns that are kept, and LIBSVM's index base.
 *
 * A zeroed census is of no files. */
#pragma once

#include "common/format/columns.h"

struct census {
    char *first_file;         /* with rows; NULL until there is one */
    enum input_format format; /* of that file */
    enum value_type type;     /* that holds the values of all */
    size_t rows;
    struct columns columns; /* of dense files */
    size_t index_end;       /* of sparse ones: past the greatest index, as it is written */
    bool has_index_zero;
};

static inline bool format_is_sparse(enum input_format format)
{
    return format == FORMAT_LIBSVM || format == FORMAT_NPZ || format == FORMAT_ONEDAL_CSR;
}

/* Takes in another file with rows, unless it cannot be read together with the first. */
bool census_admit(struct census *census, const char *name, enum input_format format,
                  enum value_type type, struct error *error);

/* Adds that of the files which come next. */
bool census_add(struct census *census, const struct census *next, struct error *error);

/* Adds what a copy of it, whose counts began at 0, has seen since, from that row on. */
void census_add_counts(struct census *census, const struct census *copy, size_t first_row);

/* What LIBSVM files call the first column: 0 if any has that index, else 1. */
unsigned census_index_base(const struct census *census);

/* The width of sparse rows. */
bool census_sparse_columns(const struct census *census, size_t *columns, struct error *error);

void census_free(struct census *census);
