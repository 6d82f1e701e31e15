/* The files that a fit writes. They appear together once all are complete. Until then an error or a
 * signal removes every trace of them. */
#pragma once

#include "client/cli/call.h"
#include "common/format/results.h"

enum fit_output {
    OUTPUT_CENTROIDS,
    OUTPUT_LABELS,
    OUTPUT_TRACE,
    OUTPUT_COUNT,
};

struct fit_outputs {
    const char *paths[OUTPUT_COUNT];
    struct output files[OUTPUT_COUNT]; /* one that was not asked for has no path */
    enum result_format centroid_format, label_format;
    FILE *summary; /* standard output, unless one of the files goes there */
};

/* The outputs start zeroed, and must not move until fit_outputs_free(), which is due even after a
 * failure. */
void fit_outputs_declare(struct fit_outputs *outputs, struct call *call);

/* Checks every path, and creates nothing. With `json` standard output is taken. */
bool fit_outputs_plan(struct fit_outputs *outputs, bool json, struct error *error);

/* Refuses an output that is one of the input's files. */
bool fit_outputs_spare(const struct fit_outputs *outputs, const struct input *input,
                       struct error *error);

/* Writes the centroids and the labels, closes the trace, and puts them all in place. */
bool fit_outputs_finish(struct fit_outputs *outputs, const struct fit_result *result,
                        const struct string_list *column_names, struct pool *pool,
                        struct error *error);

void fit_outputs_free(struct fit_outputs *outputs);
