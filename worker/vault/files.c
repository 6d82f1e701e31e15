#include "worker/vault/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/paths.h"
#include "common/wire/schema.h"

#define FINGERPRINT_BYTES (16 * KIB)

struct allowed_files {
    struct files files;
    struct string_list folders; /* resolved, each ending in a slash */
    struct pool *pool;
};

static bool is_allowed(const struct allowed_files *allowed, const char *resolved)
{
    char *as_folder = alloc_printf("%s/", resolved);
    bool inside = false;
    for (size_t f = 0; f < allowed->folders.count; f++)
        inside |=
            strncmp(as_folder, allowed->folders.items[f], strlen(allowed->folders.items[f])) == 0;
    free(as_folder);
    return inside;
}

/* The message is the same for both, so that it tells nothing of what lies outside. */
static char *resolve(const struct allowed_files *allowed, const char *path, struct arena *arena,
                     struct error *error)
{
    char *resolved = path[0] == '/' ? arena_adopt(arena, realpath(path, NULL)) : NULL;
    if (resolved && is_allowed(allowed, resolved))
        return resolved;
    if (allowed->folders.count)
        error_set(error, ERROR_INPUT, "%s does not exist, or is outside --allow-path", path);
    else
        error_set(error, ERROR_INPUT, "it was started with no --allow-path");
    return NULL;
}

static bool fingerprint_of(const struct allowed_files *allowed, const char *path,
                           struct arena *arena, uint64_t *fingerprint, struct error *error)
{
    const char *resolved = resolve(allowed, path, arena, error);
    if (!resolved)
        return false;
    struct stat status;
    const int file = open(resolved, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (file < 0)
        return error_set(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    const bool regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    *fingerprint = regular ? (uint64_t)status.st_size : 0;
    for (int end = 0; regular && end < 2; end++) {
        char bytes[FINGERPRINT_BYTES];
        const off_t from = end ? MAX(status.st_size - (off_t)sizeof bytes, 0) : 0;
        const ssize_t size = pread(file, bytes, sizeof bytes, from);
        *fingerprint = XXH3_64bits_withSeed(bytes, (size_t)MAX(size, 0), *fingerprint);
    }
    close(file);
    return regular || error_set(error, ERROR_INPUT, "%s is not a regular file", path);
}

/* A file that is listed but cannot be read goes in too, so that importing it fails. Leaving it out
 * would make a dataset with rows missing. */
static bool probe_path(const struct allowed_files *allowed, const char *path, uint32_t position,
                       Lloyd__Probed *reply, size_t *capacity, struct arena *arena,
                       struct error *error)
{
    struct string_list found = {0};
    bool listed = resolve(allowed, path, arena, error);
    if (listed && access(path, R_OK) != 0)
        string_list_add(&found, alloc_printf("%s", path));
    else
        listed = listed && path_expand(path, &found, error);
    for (size_t f = 0; listed && f < found.count; f++) {
        Lloyd__Probed__File *file = wire_new(arena, &lloyd__probed__file__descriptor);
        file->path = position;
        file->name = wire_text(arena_adopt(arena, alloc_printf("%s", found.items[f])));
        fingerprint_of(allowed, found.items[f], arena, &file->fingerprint, &(struct error){0});
        reply->files = alloc_reserve(reply->files, capacity, reply->n_files + 1,
                                     sizeof(Lloyd__Probed__File *));
        reply->files[reply->n_files++] = file;
    }
    string_list_free(&found);
    return listed;
}

static void probe(const struct files *files, const Lloyd__Probe *request, Lloyd__Probed *reply,
                  struct arena *arena)
{
    size_t capacity = 0;
    reply->n_refusals = request->n_paths;
    reply->refusals = arena_alloc(arena, request->n_paths, sizeof *reply->refusals);
    for (uint32_t p = 0; p < request->n_paths; p++) {
        struct error error;
        if (!probe_path((const struct allowed_files *)files,
                        wire_read_text(arena, request->paths[p]), p, reply, &capacity, arena,
                        &error))
            reply->refusals[p] = wire_text(arena_adopt(arena, alloc_printf("%s", error.message)));
    }
    arena_adopt(arena, reply->files);
}

/* Text is parsed into memory, where a number can take twice the room that it does in the file. */
static bool check_memory(const char *const *paths, size_t count, uint64_t memory,
                         struct error *error)
{
    uint64_t needed = 0;
    struct stat status;
    for (size_t f = 0; f < count; f++)
        if (!path_has_extension(paths[f], ".npy") && stat(paths[f], &status) == 0)
            needed += 2 * (uint64_t)status.st_size;
    return needed <= memory || error_set(error, ERROR_FAILED,
                                         "parsing its files needs about %" PRIu64
                                         " bytes of memory, and there are %" PRIu64
                                         ": save them as .npy, or spread them over more workers",
                                         needed, memory);
}

static bool read_files(const struct files *files, const Lloyd__Import *request,
                       Lloyd__Imported *reply, struct arena *arena, rows_fn *take, void *context,
                       struct error *error)
{
    const struct allowed_files *allowed = (const struct allowed_files *)files;
    const char **paths = arena_alloc(arena, request->n_files, sizeof *paths);
    for (size_t f = 0; f < request->n_files; f++) {
        paths[f] = wire_read_text(arena, request->files[f]);
        if (!fingerprint_of(allowed, paths[f], arena, &(uint64_t){0}, error))
            return false;
    }
    struct input input = {0};
    const bool read =
        check_memory(paths, request->n_files, request->memory, error) &&
        schema_read_input(&input, paths, request->n_files, request->reading, allowed->pool, error);
    if (read) {
        reply->shape = wire_shape(arena, tables_shape(input.parts, input.part_count));
        reply->schema = wire_copy(arena, schema_of_input(&input, arena));
    }
    const bool taken = read && take(context, input.parts, input.part_count, error);
    input_free(&input);
    return taken;
}

static void close_files(struct files *files)
{
    string_list_free(&((struct allowed_files *)files)->folders);
    free(files);
}

struct files *files_under(const char *const *folders, size_t count, struct pool *pool,
                          struct error *error)
{
    struct allowed_files *allowed = alloc_zeroed(1, sizeof *allowed);
    allowed->files = (struct files){probe, read_files, close_files};
    allowed->pool = pool;
    for (size_t f = 0; f < count; f++) {
        char *resolved = realpath(folders[f], NULL);
        if (!resolved) {
            error_set(error, ERROR_INPUT, "--allow-path %s: %s", folders[f], strerror(errno));
            close_files(&allowed->files);
            return NULL;
        }
        string_list_add(&allowed->folders, alloc_printf("%s%s", resolved, resolved[1] ? "/" : ""));
        free(resolved);
    }
    return &allowed->files;
}
