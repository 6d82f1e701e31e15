/* gzip, through zlib. libarchive would do, but it never checks a member's CRC, so a damaged file
 * would give other numbers and no error. */
#pragma once

#include "common/format/source.h"

#define GZIP_MAGIC "\x1F\x8B\x08"

/* Makes the source give the contents of all its members. */
void gunzip_begin(struct source *source);
