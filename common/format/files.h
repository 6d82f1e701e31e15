/* Takes each of an input's files to its format's reader, in order. */
#pragma once

#include "common/format/reader.h"

bool files_read(struct reader *reader, struct error *error);
