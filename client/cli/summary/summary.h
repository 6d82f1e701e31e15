/* A fit, a prediction or a model, as JSON or for a person to read. The latter fits on a screen
 * whatever k is. */
#pragma once

#include <stdio.h>

#include "client/lib/model.h"
#include "common/format/input.h"

/* Borrows all that it points to. */
struct fit_summary {
    const struct input *data; /* with all the warnings */
    const Lloyd__Fit *fit;
    const struct fit_result *result;
    uint64_t job;    /* 0 if it ran in this process */
    bool has_labels; /* they were written */
    double load_seconds, total_seconds;
};

/* Leaves out the warnings, which belong on standard error. */
void summary_print(const struct fit_summary *summary, FILE *stream);
void summary_print_json(const struct fit_summary *summary, FILE *stream);

void summary_print_model(const struct model *model, FILE *stream);
void summary_print_model_json(const struct model *model, FILE *stream);

/* The part of it that names the first few columns, and those that were left out. */
void summary_print_columns(const struct input *data, FILE *stream);

/* The part that tells of scaling and gaps. */
void summary_print_view(const Lloyd__View *view, uint64_t skipped, uint64_t filled, FILE *stream);
