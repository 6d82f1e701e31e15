/* Files that appear whole or not at all: written under a temporary name, then renamed.
 *
 * A symbolic link is followed, not replaced. Devices, pipes and the standard streams cannot be
 * renamed over, and are written directly. Nothing is synced to disk.
 *
 * The order is plan, open, write to `stream`, close, commit. output_free() undoes any of it but the
 * commit, and accepts a zeroed output. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/error.h"

struct output {
    const char *path; /* borrowed */
    FILE *stream;

    FILE *standard;  /* stdout or stderr, if that is where the path leads */
    char *target;    /* the real path of a regular file; NULL if written directly */
    char *temporary; /* beside the target */
    bool exists;
    struct stat status; /* if it exists */
};

/* Checks that `path`, or "-" for standard output, can be written. Creates nothing. */
bool output_plan(struct output *output, const char *path, struct error *error);

/* Whether the output would replace the file with this status. */
bool output_replaces(const struct output *output, const struct stat *status);

/* Whether two outputs would overwrite each other, or mix. */
bool output_collides(const struct output *output, const struct output *other);

bool output_open(struct output *output, struct error *error);

/* Fails with what errno says of a write. */
bool output_fail(const struct output *output, struct error *error);

/* Reports any write that failed. */
bool output_close(struct output *output, struct error *error);
bool output_commit(struct output *output, struct error *error);

/* Removes the temporary file, if there is one. Safe in a signal handler. */
void output_abandon(const struct output *output);
void output_free(struct output *output);
