/* Reads an input of any size in batches, through the same readers as input_read(). */
#pragma once

#include "common/format/input.h"

struct census;

/* Is lent the next rows, never none, with their ids if the input has an `id_name`. Batches may
 * span files, and differ in type, and in being sparse. `first_row` counts over all files, as
 * input_blame() does. */
typedef bool batch_fn(void *context, const struct table *batch, size_t first_row,
                      struct error *error);

struct counted_file {
    uint64_t first_row, rows;
};

struct stream {
    /* The columns that every batch has. Unless the options choose them, the file must have just so
     * many that hold numbers. A sparse batch is wider if its indices need that. */
    size_t columns;
    unsigned index_base; /* what LIBSVM files call the first */

    /* In place of the above, if the files are only some of an input: what all of them hold, which
     * is used up, and where among all rows each file's are, by which `first_row` then counts. */
    struct census *census;
    const struct counted_file *counted;

    size_t batch_bytes; /* roughly; 0 for a default */
    batch_fn *take;
    void *context;
};

/* Fills in all of `input` but its parts: every file's status and the names before the first batch,
 * and the rows and warnings as they come. A fault may be found after some batches have been taken.
 * Free the input even after a failure. */
bool input_stream(struct input *input, const char *const *paths, size_t path_count,
                  const struct input_options *options, const struct stream *stream,
                  struct pool *pool, struct error *error);

/* Reads one file only for its census, which the caller frees even after a failure. It may have no
 * rows, and faults may go unnoticed. */
bool input_count(struct census *census, const char *path, const struct input_options *options,
                 struct pool *pool, struct error *error);
