/* The command line of `lloyd fit`. Its strings point into `argv` or the environment. */
#pragma once

#include "client/cli/fit_outputs.h"
#include "client/cli/venue.h"

/* A text that was not given is NULL. It must not move. */
struct fit_arguments {
    struct venue venue;
    struct reading_options files;
    Lloyd__Fit fit; /* k is 0 if it is left to --start */
    Lloyd__View view;
    const char *start;
    bool standardize, detach;
};

/* Also refuses options that contradict each other. */
bool fit_arguments_parse(struct fit_arguments *arguments, struct fit_outputs *outputs,
                         struct call *call, struct error *error);
