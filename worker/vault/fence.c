#include "worker/vault/fence.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/format/paths.h"

#define READING (O_RDONLY | O_NONBLOCK | O_NOCTTY)

static bool is_within(const struct fence *fence, const char *resolved)
{
    char *as_folder = alloc_printf("%s/", resolved);
    bool within = false;
    for (size_t f = 0; f < fence->folders.count; f++)
        within |= text_starts_with(span_of(as_folder), fence->folders.items[f]);
    free(as_folder);
    return within;
}

/* The message is the same for both, so that it tells nothing of what lies outside. */
static char *resolve(const struct fence *fence, const char *path, struct error *error)
{
    char *resolved = path[0] == '/' ? realpath(path, NULL) : NULL;
    if (resolved && is_within(fence, resolved))
        return resolved;
    free(resolved);
    if (fence->folders.count)
        error_set(error, ERROR_INPUT, "%s does not exist, or is outside --allow-path", path);
    else
        error_set(error, ERROR_INPUT, "it was started with no --allow-path");
    return NULL;
}

bool fence_admits(const struct fence *fence, const char *path, struct error *error)
{
    char *resolved = resolve(fence, path, error);
    const bool admitted = resolved != NULL;
    free(resolved);
    return admitted;
}

/* A resolved path has no links, so one met now was swapped in after the check. This is openat2's
 * RESOLVE_NO_SYMLINKS by hand, since service sandboxes block that call. */
static int open_without_links(char *resolved)
{
    int at = open("/", O_PATH | O_CLOEXEC);
    for (char *rest = resolved + 1; rest && at >= 0;) {
        const char *name = strsep(&rest, "/");
        const int how = rest ? O_PATH | O_DIRECTORY : READING;
        const int next = openat(at, *name ? name : ".", how | O_NOFOLLOW | O_CLOEXEC);
        close(at);
        at = next;
    }
    return at;
}

int fence_open(const struct fence *fence, const char *path, struct error *error)
{
    char *resolved = resolve(fence, path, error);
    const int descriptor = resolved ? open_without_links(resolved) : -1;
    if (resolved && descriptor < 0)
        path_refuse(path, error);
    free(resolved);
    return descriptor;
}

bool fence_init(struct fence *fence, const char *const *folders, size_t count, struct error *error)
{
    *fence = (struct fence){0};
    for (size_t f = 0; f < count; f++) {
        char *resolved = realpath(folders[f], NULL);
        if (!resolved)
            return error_set(error, ERROR_INPUT, "--allow-path %s: %s", folders[f],
                             strerror(errno));
        string_list_add(&fence->folders, alloc_printf("%s%s", resolved, resolved[1] ? "/" : ""));
        free(resolved);
    }
    return true;
}

void fence_free(struct fence *fence)
{
    string_list_free(&fence->folders);
}

/* --- The gateway --- */

static void leave_folder(const struct gateway *gateway)
{
    if (gateway->descriptor >= 0)
        close(gateway->descriptor);
    free(gateway->folder);
}

/* Fails for a link, as for anything else that needs a closer look. */
static int open_in_folder(struct gateway *gateway, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash || strcmp(slash, "/..") == 0)
        return -1;
    char *folder = alloc_printf("%.*s/", (int)(slash - path), path);
    pthread_mutex_lock(&gateway->lock);
    if (gateway->folder && strcmp(folder, gateway->folder) == 0) {
        free(folder);
    } else {
        leave_folder(gateway);
        gateway->folder = folder;
        gateway->descriptor = fence_open(gateway->fence, folder, &(struct error){0});
    }
    const int descriptor = openat(gateway->descriptor, slash + 1, READING | O_NOFOLLOW | O_CLOEXEC);
    pthread_mutex_unlock(&gateway->lock);
    return descriptor;
}

static int open_regular(const struct opener *opener, const char *path, struct error *error)
{
    struct gateway *gateway = (struct gateway *)opener;
    int descriptor = open_in_folder(gateway, path);
    if (descriptor < 0)
        descriptor = fence_open(gateway->fence, path, error);
    struct stat status;
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)))
        return descriptor;
    close(descriptor);
    error_set(error, ERROR_INPUT, "%s is not a regular file", path);
    return -1;
}

struct gateway *gateway_new(const struct fence *fence)
{
    struct gateway *gateway = alloc_zeroed(1, sizeof *gateway);
    *gateway = (struct gateway){{open_regular}, fence, PTHREAD_MUTEX_INITIALIZER, .descriptor = -1};
    return gateway;
}

void gateway_free(struct gateway *gateway)
{
    leave_folder(gateway);
    pthread_mutex_destroy(&gateway->lock);
    free(gateway);
}
