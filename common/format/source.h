/* The bytes of one input: a file is mapped, and a pipe is read to its end. */
#pragma once

#include <stddef.h>
#include <sys/stat.h>

#include "common/base/error.h"

struct source {
    const char *name;  /* for messages */
    const char *bytes; /* not terminated */
    size_t size;
    bool mapped;
    struct stat status;
};

/* Borrows `path`; "-" is standard input. Close the source even after a failure. */
bool source_open(struct source *source, const char *path, struct error *error);

/* Releases the bytes. The name and the status stay, and closing again is harmless. */
void source_close(struct source *source);

/* Refuses a source whose table, of `count` items of `size` bytes, could never be allocated. */
bool source_check_memory(const struct source *source, size_t count, size_t size,
                         struct error *error);
