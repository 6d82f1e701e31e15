#include "common/net/endpoint.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <zmq.h>

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool endpoint_is_in_process(const char *endpoint)
{
    return after(endpoint, "inproc://") != NULL;
}

static bool check(const char *endpoint, struct error *error)
{
    const char *path = after(endpoint, "ipc://");
    if (endpoint_is_in_process(endpoint))
        return true;
    if (!path || !*path || *path == '*')
        return error_set(error, ERROR_INPUT, "%s: an endpoint must be ipc://PATH", endpoint);
    if (*path == '@')
        return error_set(error, ERROR_INPUT,
                         "%s: an abstract socket has no permissions; give a path", endpoint);
    if (strlen(path) >= sizeof((struct sockaddr_un){0}).sun_path)
        return error_set(error, ERROR_INPUT, "%s: the path is too long for a socket", endpoint);
    return true;
}

/* 0 if something listens there, or else an errno. */
static int knock(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strlen(path));
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const int outcome = connect(probe, (struct sockaddr *)&address, sizeof address) ? errno : 0;
    close(probe);
    return outcome;
}

bool endpoint_bind(void *socket, const char *endpoint, struct error *error)
{
    if (!check(endpoint, error))
        return false;
    /* libzmq would unlink whatever is there. */
    const char *path = after(endpoint, "ipc://");
    struct stat status;
    if (path && lstat(path, &status) == 0) {
        if (!S_ISSOCK(status.st_mode))
            return error_set(error, ERROR_INPUT, "%s exists and is not a socket", path);
        if (knock(path) != ECONNREFUSED)
            return error_set(error, ERROR_INPUT, "%s is in use", endpoint);
    }
    const mode_t mask = path ? umask(0117) : 0;
    const int failure = zmq_bind(socket, endpoint) ? errno : 0;
    if (path)
        umask(mask);
    return !failure || error_set(error, ERROR_INPUT, "cannot listen on %s: %s", endpoint,
                                 zmq_strerror(failure));
}

bool endpoint_connect(void *socket, const char *endpoint, struct error *error)
{
    if (!check(endpoint, error))
        return false;
    /* libzmq would retry for ever, in silence. */
    const char *path = after(endpoint, "ipc://");
    if (path && access(path, W_OK) != 0 && errno == EACCES)
        return error_set(error, ERROR_UNREACHABLE, "%s: permission denied", endpoint);
    return zmq_connect(socket, endpoint) == 0 ||
           error_set(error, ERROR_INPUT, "cannot dial %s: %s", endpoint, zmq_strerror(errno));
}

void endpoint_remove(const char *endpoint)
{
    const char *path = after(endpoint, "ipc://");
    if (path)
        unlink(path);
}
