/* Between files and messages: how to read an input, and what was found in it. The CLI and the
 * workers both go through this, so that a file means the same wherever it is read. */
#pragma once

#include "common/format/census.h"
#include "common/wire/wire.h"
#include "proto/schema.pb-c.h"

/* The options borrow from the arena and from `reading`, which may be NULL. */
bool schema_read_options(const Lloyd__Reading *reading, struct input_options *options,
                         struct arena *arena, struct error *error);

/* These borrow the names. */
ProtobufCBinaryData *schema_texts(struct arena *arena, const struct string_list *list,
                                  size_t *count);
Lloyd__Schema *schema_of_input(const struct input *input, struct arena *arena);
Lloyd__Census *schema_of_census(const struct census *census, struct arena *arena);

/* census_add() for one in a message. */
bool schema_add_census(struct census *census, const Lloyd__Census *next, struct error *error);
