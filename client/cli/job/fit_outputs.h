/* The files that a command makes of a fit. They appear together once all are complete. Until then
 * an error or a signal removes every trace of them. */
#pragma once

#include "client/cli/call/call.h"
#include "common/format/labels.h"

enum fit_output {
    OUTPUT_LABELS,
    OUTPUT_CENTROIDS,
    OUTPUT_MODEL,
    OUTPUT_REPORT,
    OUTPUT_TRACE,
    OUTPUT_COUNT,
};

#define ALL_OUTPUTS ((1U << OUTPUT_COUNT) - 1)

struct fit_outputs {
    const char *paths[OUTPUT_COUNT];
    struct output files[OUTPUT_COUNT]; /* one that was not asked for has no path */
    enum result_format centroid_format;
    struct label_writer labels; /* its pool, id_name and expected rows are the caller's to set */
    FILE *summary;              /* standard output, unless one of the files goes there */
};

/* The outputs start zeroed, and must not move until fit_outputs_free(), which is due even after a
 * failure. `offered` has a bit for each fit_output. */
void fit_outputs_declare(struct fit_outputs *outputs, unsigned offered, struct call *call);

/* Checks every path, and creates nothing. With --json, standard output is taken. */
bool fit_outputs_plan(struct fit_outputs *outputs, const struct call *call, struct error *error);

/* Both refuse an output that would replace an input. */
bool fit_outputs_spare(const struct fit_outputs *outputs, const struct input *input,
                       struct error *error);
bool fit_outputs_spare_file(const struct fit_outputs *outputs, const struct stat *status,
                            struct error *error);

/* For labels that are written before the rows have been counted. */
bool fit_outputs_allow_any_count(const struct fit_outputs *outputs, struct error *error);

/* Adds the next rows' labels, which must have been asked for. It may change their ids. */
bool fit_outputs_put_labels(struct fit_outputs *outputs, const struct table *labels,
                            const double *distances, struct error *error);

/* These two do nothing unless the file was asked for. */
bool fit_outputs_put_centroids(struct fit_outputs *outputs, const struct table *centroids,
                               const struct string_list *names, struct error *error);
bool fit_outputs_put_model(struct fit_outputs *outputs, const Lloyd__JobInfo *job,
                           const struct fit_result *result, const struct input *columns,
                           struct error *error);

/* Closes the files, and puts them all in place. */
bool fit_outputs_finish(struct fit_outputs *outputs, struct error *error);

void fit_outputs_free(struct fit_outputs *outputs);
