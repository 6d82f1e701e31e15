#include "common/format/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/format/paths.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_null_device(const struct stat *status)
{
    struct stat null;
    return stat("/dev/null", &null) == 0 && is_same_file(status, &null);
}

/* /dev/stdout may lead to a regular file, which the shell has opened and we must not replace. */
static FILE *find_standard_stream(const struct stat *status)
{
    struct stat stream;
    if (is_null_device(status))
        return NULL;
    if (fstat(STDOUT_FILENO, &stream) == 0 && is_same_file(status, &stream))
        return stdout;
    return fstat(STDERR_FILENO, &stream) == 0 && is_same_file(status, &stream) ? stderr : NULL;
}

/* Of the part of a path up to and with its last slash. */
static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath(), this follows a link to a file that is yet to be made. The caller's stat() has
 * ruled out a loop. */
static char *follow_links(const char *start)
{
    char *path = alloc_printf("%s", start), link[PATH_MAX];
    for (ssize_t size; (size = readlink(path, link, sizeof link)) > 0;) {
        char *next = alloc_printf("%.*s%.*s", *link == '/' ? 0 : directory_length(path), path,
                                  (int)size, link);
        free(path);
        path = next;
    }
    return path;
}

static bool plan_rename(struct output *output, struct error *error)
{
    char *path = follow_links(output->path), real[PATH_MAX];
    char *directory = alloc_printf("%.*s.", directory_length(path), path);
    const bool ok = (realpath(directory, real) && access(real, W_OK | X_OK) == 0) ||
                    path_refuse(output->path, error);
    if (ok) {
        output->target = alloc_printf("%s/%s", real, path + directory_length(path));
        /* Named before it exists, so that a signal handler can always find it. */
        output->temporary =
            alloc_printf("%s/.lloyd-%08" PRIx32 "%08" PRIx32, real, arc4random(), arc4random());
    }
    free(directory);
    free(path);
    return ok;
}

bool output_plan(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.path = path};
    if (path_is_standard(path)) {
        output->path = "standard output";
        output->standard = stdout;
        output->exists = fstat(STDOUT_FILENO, &output->status) == 0;
        return output->exists || path_refuse(output->path, error);
    }
    output->exists = stat(path, &output->status) == 0;
    if (!output->exists)
        return errno == ENOENT ? plan_rename(output, error) : path_refuse(path, error);
    if (S_ISDIR(output->status.st_mode))
        return error_set(error, ERROR_INPUT, "%s: %s", path, strerror(EISDIR));
    output->standard = find_standard_stream(&output->status);
    if (output->standard)
        return true;
    if (access(path, W_OK) != 0)
        return path_refuse(path, error);
    return !S_ISREG(output->status.st_mode) || plan_rename(output, error);
}

bool output_replaces(const struct output *output, const struct stat *status)
{
    return output->exists && S_ISREG(status->st_mode) && is_same_file(&output->status, status);
}

bool output_collides(const struct output *output, const struct output *other)
{
    if (output->target && other->target)
        return strcmp(output->target, other->target) == 0;
    if (output->standard && other->standard)
        return output->standard == other->standard;
    return output->exists && other->exists && is_same_file(&output->status, &other->status) &&
           !is_null_device(&output->status);
}

bool output_fail(const struct output *output, struct error *error)
{
    return error_set(error, ERROR_FAILED, "cannot write %s: %s", output->path, strerror(errno));
}

bool output_open(struct output *output, struct error *error)
{
    output->stream = output->standard ? output->standard
                     : output->target ? fopen(output->temporary, "wxe")
                                      : fopen(output->path, "we");
    if (!output->stream)
        return output_fail(output, error);
    /* A private file stays private. Some file systems have no modes to keep. */
    if (output->target && output->exists)
        fchmod(fileno(output->stream), output->status.st_mode & ACCESSPERMS);
    return true;
}

bool output_close(struct output *output, struct error *error)
{
    FILE *stream = output->stream;
    output->stream = NULL;
    const bool written = !ferror(stream);
    const bool closed = (output->standard ? fflush(stream) : fclose(stream)) == 0;
    return (written && closed) || output_fail(output, error);
}

bool output_commit(struct output *output, struct error *error)
{
    return !output->target || rename(output->temporary, output->target) == 0 ||
           output_fail(output, error);
}

void output_abandon(const struct output *output)
{
    if (output->temporary)
        unlink(output->temporary);
}

void output_free(struct output *output)
{
    if (output->stream && !output->standard)
        fclose(output->stream);
    output_abandon(output);
    free(output->target);
    free(output->temporary);
    *output = (struct output){0};
}
