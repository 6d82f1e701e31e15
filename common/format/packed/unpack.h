/* Compressed sources: zstd, xz, bzip2 and zip through libarchive, and gzip. */
#pragma once

#include "common/format/source.h"

bool unpack_recognises(struct span head, const char *path);

/* Makes the source give what it holds: in a zip archive, the first member. Reading that to its end
 * fails if there is another, unless unpack_allow_members() was called. */
bool unpack_begin(struct source *source, struct error *error);

/* The name of the zip member being read, or NULL: after the last, or in any other source. */
const char *unpack_member(const struct source *source);

void unpack_allow_members(struct source *source);
bool unpack_next_member(struct source *source, struct error *error);
