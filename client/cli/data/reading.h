/* The options that say how to read data files, for every command that names some. */
#pragma once

#include "client/cli/call/call.h"
#include "common/format/stream.h"

struct reading_options {
    Lloyd__Reading reading; /* complete after reading_settle() */
    const char *columns, *exclude, *id, *weights, *weights_file, *encoding, *delimiter;
    bool header, no_header, formatted;
    bool missing_given;
    const struct command_line *line;
};

/* The options must not move until the call has been parsed. */
void reading_declare(struct reading_options *options, struct call *call);

/* After parsing. Refuses options that contradict each other. */
bool reading_settle(struct reading_options *options, struct error *error);

/* Whether it says nothing but what a job can also do to a dataset: choose its columns and weights,
 * and deal with its gaps. */
bool reading_is_default(const Lloyd__Reading *reading);

/* input_read() and input_stream(), and then reading_warn(). `reading` may be NULL. */
bool reading_load(struct input *input, const char *const *paths, size_t count,
                  const Lloyd__Reading *reading, struct pool *pool, struct error *error);
bool reading_stream(struct input *input, const char *const *paths, size_t count,
                    const Lloyd__Reading *reading, const struct stream *stream, struct pool *pool,
                    struct error *error);

/* Prints the input's warnings. */
void reading_warn(const struct input *input);
