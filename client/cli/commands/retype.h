/* A parsed command line as text again, quoted for a shell. */
#pragma once

#include "common/base/options.h"

/* The operands and the options that were given, each after a space, but for the options named in
 * `left_out`, which ends with NULL. The caller frees it. */
char *retype_arguments(const struct command_line *line, const char *const *left_out);
