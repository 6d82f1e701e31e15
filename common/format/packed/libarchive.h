/* libarchive, which brings XML, Unicode and cryptography libraries, and so is loaded on demand. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "common/base/error.h"

/* Call it before the library's own functions. */
bool libarchive_load(struct error *error);
