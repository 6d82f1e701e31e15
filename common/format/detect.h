/* Tells which reader a file is for, and names the kinds of file that no reader takes. */
#pragma once

#include "common/format/input.h"
#include "common/format/source.h"

/* Settles the format by the options, the first bytes and the path, and leaves the source at the
 * start of the data: decompressed and, if it is text, recoded and past any byte-order mark. */
bool detect_format(struct source *source, const char *path, const struct input_options *options,
                   enum input_format *format, struct error *error);
