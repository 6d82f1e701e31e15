/* `lloyd fit`: reads the data, has a cluster fit it, and writes the results. */
#pragma once

#include "common/base/error.h"

/* argv[0] is the command's name. */
bool fit_command(int argc, char **argv, struct error *error);
