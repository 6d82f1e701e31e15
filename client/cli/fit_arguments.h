/* The command line of `lloyd fit`. Its strings point into `argv` or the environment. */
#pragma once

#include "client/cli/embedded.h"
#include "client/cli/fit_outputs.h"
#include "client/cli/reading.h"

/* A text that was not given is NULL. */
struct fit_arguments {
    const char *dataset; /* the NAME of @NAME; otherwise the operands are files */
    struct reading_options files;
    Lloyd__Fit fit; /* k is 0 if it is left to --start */
    const char *start;
    bool detach;
    struct embedded_options embedded;
};

/* Also refuses options that contradict each other. */
bool fit_arguments_parse(struct fit_arguments *arguments, struct fit_outputs *outputs,
                         struct call *call, struct error *error);
