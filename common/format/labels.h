/* Writes labels as they come, a line or an item for each row. A failed write is left in the stream.
 */
#pragma once

#include "common/base/pool.h"
#include "common/format/results.h"

/* Fill in the first five fields, and leave the rest zeroed. It borrows what they point to. */
struct label_writer {
    FILE *stream;
    enum result_format format;
    struct pool *pool;
    const char *id_name; /* heads the ids, if the labels have any; may be NULL */
    size_t expected;     /* rows; if they turn out otherwise, a .npy stream must be able to seek */

    size_t rows;
    bool has_ids;
    char *text;
    size_t capacity;
};

/* `labels` is a column of INT32, where -1 stands for a skipped row. Only CSV has their ids and
 * needs `distances`. */
void labels_write(struct label_writer *writer, const struct table *labels, const double *distances);

/* Returns false, with errno set, if it could not seek. */
bool labels_finish(struct label_writer *writer);

void labels_free(struct label_writer *writer);
