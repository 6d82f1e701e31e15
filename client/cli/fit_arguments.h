/* The command line of `lloyd fit`. Its strings point into `argv` or the environment. */
#pragma once

#include "client/cli/embedded.h"
#include "client/lib/client.h"
#include "common/format/input.h"

enum precision {
    PRECISION_AUTO,
    PRECISION_FLOAT,
    PRECISION_DOUBLE,
};

/* A text that was not given is NULL. */
struct fit_arguments {
    bool answered; /* --help or --version: there is nothing more to do */

    const char *const *data;
    size_t data_count;
    struct input_options reading;
    enum precision precision;

    struct fit_options fit; /* k is 0 if it is left to --start */
    const char *start;

    const char *master;
    struct embedded_options embedded;

    const char *centroids, *labels, *trace;
    bool json;
};

/* Also refuses options that contradict each other. */
bool fit_arguments_parse(struct fit_arguments *arguments, int argc, char **argv,
                         struct error *error);
