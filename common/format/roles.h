/* The roles of columns that follow from their names and the options, before any cell is read. */
#pragma once

#include "common/format/columns.h"

/* The other columns stay open. */
bool roles_assign(struct columns *columns, const struct input_options *options,
                  struct error *error);
