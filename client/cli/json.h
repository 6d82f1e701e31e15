/* What programs read: --json and --trace. Each call writes one object on one line. */
#pragma once

#include "client/cli/summary.h"

void json_print_summary(const struct fit_summary *summary, FILE *stream);
void json_print_step(const struct fit_progress *progress, FILE *stream);
