/* The options that say how to read data files, for every command that names some. */
#pragma once

#include "client/cli/call.h"

struct reading_options {
    Lloyd__Reading reading; /* complete after reading_settle() */
    const char *delimiter;
    bool header, no_header;
};

/* The options must not move until the call has been parsed. */
void reading_declare(struct reading_options *options, struct call *call);

/* After parsing. Refuses options that contradict each other. */
bool reading_settle(struct reading_options *options, struct error *error);

/* Whether they leave everything to the files. */
bool reading_is_default(const Lloyd__Reading *reading);

/* Reads the files and prints their warnings. `reading` may be NULL. Free the input even after a
 * failure. */
bool reading_load(struct input *input, const char *const *paths, size_t count,
                  const Lloyd__Reading *reading, struct pool *pool, struct error *error);
