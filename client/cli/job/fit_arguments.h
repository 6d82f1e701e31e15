/* The options that `lloyd fit` and `lloyd sweep` share. Texts point into `argv` or the environment.
 */
#pragma once

#include "client/cli/job/fit_outputs.h"
#include "client/cli/job/venue.h"

/* A text that was not given is NULL. It must not move. */
struct fit_arguments {
    struct venue venue;
    struct reading_options files;
    Lloyd__Fit fit; /* k is 0 if it is left to --start */
    Lloyd__View view;
    bool standardize, refine;
    const char *start; /* this and the next are fit's own */
    bool detach;
};

/* The command's `own` options come first. `offered` is as for fit_outputs_declare(). */
void fit_arguments_declare(struct fit_arguments *arguments, const struct option_spec *own,
                           size_t own_count, struct fit_outputs *outputs, unsigned offered,
                           struct call *call);

/* Also refuses options that contradict each other. */
bool fit_arguments_parse(struct fit_arguments *arguments, struct call *call, struct error *error);
