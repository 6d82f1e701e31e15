/* The outcome of a fit, for a person to read. It fits on a screen whatever k is. */
#pragma once

#include <stdio.h>

#include "client/lib/client.h"
#include "common/format/input.h"

/* Borrows all that it points to. */
struct fit_summary {
    const struct input *data;
    const struct fit_options *options;
    const struct fit_result *result;
    const struct string_list *warnings;
    double load_seconds, total_seconds;
};

/* Leaves out the warnings, which belong on standard error. */
void summary_print(const struct fit_summary *summary, FILE *stream);
