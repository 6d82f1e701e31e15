#include "common/net/endpoint.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/net/sockets.h"

#define MOST_PORT 65535

struct host_and_port {
    char host[NI_MAXHOST]; /* without the brackets of an IPv6 address */
    const char *port;
};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool endpoint_needs_keys(const char *endpoint)
{
    return after(endpoint, "tcp://") != NULL;
}

/* libzmq would take port 70000 for 4464, and 80x for 80. */
static bool split(const char *text, struct host_and_port *parts, struct error *error)
{
    int length = 0;
    if (*text == '[')
        sscanf(text, "[%255[^]]]:%n", parts->host, &length);
    else
        sscanf(text, "%255[^]:;/ ]:%n", parts->host, &length);
    parts->port = text + length;
    if (!length || strchr(parts->port, ':'))
        return error_set(error, ERROR_INPUT, "an address must be HOST:PORT, or [IPV6]:PORT");
    const unsigned long port = strtoul(parts->port, NULL, 10);
    if (parts->port[strspn(parts->port, "0123456789")] || port < 1 || port > MOST_PORT)
        return error_set(error, ERROR_INPUT, "a port is a number from 1 to %d", MOST_PORT);
    return true;
}

bool address_resolve(const char *text, struct sockaddr_storage *address, socklen_t *size,
                     struct error *error)
{
    struct host_and_port parts;
    if (!split(text, &parts, error))
        return false;
    /* A name means its IPv4 address, as it does to those who dial it. */
    const struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV,
                                   .ai_family = *text == '[' ? AF_INET6 : AF_INET,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    const int failure =
        getaddrinfo(strcmp(parts.host, "*") == 0 ? NULL : parts.host, parts.port, &hints, &found);
    if (failure)
        return error_set(error, ERROR_INPUT, "%s", gai_strerror(failure));
    *size = found->ai_addrlen;
    memcpy(address, found->ai_addr, *size);
    freeaddrinfo(found);
    return true;
}

bool endpoint_check(const char *endpoint, struct error *error)
{
    if (endpoint_needs_keys(endpoint))
        return split(after(endpoint, "tcp://"), &(struct host_and_port){0}, error) ||
               error_prefix(error, "%s", endpoint);
    const char *path = after(endpoint, "ipc://");
    if (!path || !*path || *path == '*')
        return error_set(error, ERROR_INPUT,
                         "%s: an endpoint must be ipc://PATH or tcp://HOST:PORT", endpoint);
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

static bool bind_plainly(void *socket, const char *endpoint, struct error *error)
{
    return zmq_bind(socket, endpoint) == 0 ||
           error_set(error, ERROR_INPUT, "%s", zmq_strerror(errno));
}

static bool bind_path(void *socket, const char *endpoint, const char *path, struct error *error)
{
    /* libzmq would unlink whatever is there. */
    struct stat status;
    if (lstat(path, &status) == 0) {
        if (!S_ISSOCK(status.st_mode))
            return error_set(error, ERROR_INPUT, "%s exists and is not a socket", path);
        if (knock(path) != ECONNREFUSED)
            return error_set(error, ERROR_INPUT, "it is in use");
    }
    const mode_t mask = umask(0117);
    const bool bound = bind_plainly(socket, endpoint, error);
    umask(mask);
    return bound;
}

/* libzmq resolves no names when it binds. */
static bool bind_address(void *socket, const char *text, struct error *error)
{
    struct sockaddr_storage address;
    socklen_t size = 0;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (!address_resolve(text, &address, &size, error))
        return false;
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    socket_set(socket, ZMQ_IPV6, *text == '[');
    char *numeric = alloc_printf(*text == '[' ? "tcp://[%s]:%s" : "tcp://%s:%s", host, port);
    const bool bound = bind_plainly(socket, numeric, error);
    free(numeric);
    return bound;
}

bool endpoint_bind(void *socket, const char *endpoint, struct error *error)
{
    const char *path = after(endpoint, "ipc://"), *address = after(endpoint, "tcp://");
    const bool bound = path      ? bind_path(socket, endpoint, path, error)
                       : address ? bind_address(socket, address, error)
                                 : bind_plainly(socket, endpoint, error);
    return bound || error_prefix(error, "cannot listen on %s", endpoint);
}

bool endpoint_connect(void *socket, const char *endpoint, struct error *error)
{
    /* libzmq would retry for ever, in silence. */
    const char *path = after(endpoint, "ipc://");
    if (path && access(path, W_OK) != 0 && errno == EACCES)
        return error_set(error, ERROR_UNREACHABLE, "%s: permission denied", endpoint);
    /* If it were always on, a name with both kinds of address would never be tried by IPv4. */
    socket_set(socket, ZMQ_IPV6, after(endpoint, "tcp://[") != NULL);
    return zmq_connect(socket, endpoint) == 0 ||
           error_set(error, ERROR_INPUT, "cannot dial %s: %s", endpoint, zmq_strerror(errno));
}

void endpoint_remove(const char *endpoint)
{
    const char *path = after(endpoint, "ipc://");
    if (path)
        unlink(path);
}
