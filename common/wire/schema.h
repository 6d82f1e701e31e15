/* Between files and messages: how to read an input, and what was found in it. The CLI and the
 * workers both read through this, so that a file means the same wherever it is read. */
#pragma once

#include "common/format/input.h"
#include "common/wire/wire.h"
#include "proto/schema.pb-c.h"

/* input_read(), and then the conversion that `reading`, which may be NULL, asks for. */
bool schema_read_input(struct input *input, const char *const *paths, size_t count,
                       const Lloyd__Reading *reading, struct pool *pool, struct error *error);

/* It borrows the input's names. */
Lloyd__Schema *schema_of_input(const struct input *input, struct arena *arena);
