/* The formats of results, and the writing of centroids. A failed write is left in the stream, for
 * output_close() to report. */
#pragma once

#include "common/format/output.h"
#include "common/format/string_list.h"
#include "common/table/table.h"

enum result_format {
    RESULT_CSV,
    RESULT_NPY,
    RESULT_FVECS,
};

/* The extension decides. A device or a pipe without one gets CSV. */
bool results_centroid_format(const struct output *output, enum result_format *format,
                             struct error *error);
bool results_label_format(const struct output *output, enum result_format *format,
                          struct error *error);

/* Writes a table in either layout as dense rows. CSV reads back exactly, and has a header if there
 * are `names` that would be recognised as one. Fails for a value too large for the floats of
 * .fvecs. */
bool results_write_centroids(FILE *stream, enum result_format format, const struct table *centroids,
                             const struct string_list *names, struct error *error);

/* Writes a cell of a CSV header, and the byte that follows it. */
void results_write_name(FILE *stream, const char *name, char after);
