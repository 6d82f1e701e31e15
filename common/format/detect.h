/* Tells which reader a file is for, and names the kinds of file that no reader takes. */
#pragma once

#include "common/format/input.h"

/* Settles FORMAT_AUTO from the first bytes and the name. Refuses to read binary data as text. */
bool detect_format(const struct source *source, enum input_format *format, struct error *error);
