/* Delimited text: CSV and its relatives.
 *
 * Which columns are numeric is a property of all rows of all files. It is guessed from the first
 * rows of each, and checked while parsing. Only if the guess fails does a full census come first.
 */
#pragma once

#include "common/format/input.h"

/* Gives every FORMAT_DELIMITED file a table of doubles with the same columns in the same order, and
 * tells the input their names, the columns left out, and any warnings. */
bool delimited_read(struct input *input, const struct input_options *options, struct pool *pool,
                    struct error *error);
