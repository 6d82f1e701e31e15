/* --report: gives client/explain's pages their words about the job, and their file. */
#pragma once

#include "client/cli/job/fit_outputs.h"
#include "client/explain/scores.h"

/* Borrows all that it points to. */
struct report {
    const struct input *data;    /* with its warnings, and those of a sweep */
    const struct input *columns; /* those that the job used */
    const Lloyd__Fit *fit;
    const struct fit_result *result;
    const struct trial *trials; /* of a sweep, or else NULL */
    size_t trial_count;
};

/* Does nothing unless the file was asked for. */
bool report_write(const struct report *report, struct fit_outputs *outputs, struct error *error);
