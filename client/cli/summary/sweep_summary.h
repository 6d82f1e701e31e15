/* A sweep's scores and suggestion, for a person or a program to read. */
#pragma once

#include <stdio.h>

#include "client/explain/choice.h"

/* Borrows all that it points to. */
struct sweep_summary {
    const struct input *data; /* the columns used, with all the warnings */
    const Lloyd__Fit *fit;
    const struct fit_result *any; /* for what is the same at every k */
    const struct trial *trials;
    size_t count;
    struct choice choice;
    const char *command; /* that fits the suggested k, if there is one */
    const char *remark;  /* on the columns' scales, or NULL */
    double load_seconds, total_seconds;
};

/* Leaves out the warnings, which belong on standard error. */
void sweep_summary_print(const struct sweep_summary *summary, FILE *stream);
void sweep_summary_print_json(const struct sweep_summary *summary, FILE *stream);
