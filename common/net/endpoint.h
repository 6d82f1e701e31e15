/* Which ZeroMQ addresses may be used, and listening on one safely. */
#pragma once

#include <sys/socket.h>

#include "common/base/error.h"

bool endpoint_needs_keys(const char *endpoint);

/* Whether it is well formed, and of a kind that can be kept private. Check before using it. */
bool endpoint_check(const char *endpoint, struct error *error);

/* Resolves HOST:PORT to listen on. HOST is a name, an address, or * for all of IPv4. */
bool address_resolve(const char *text, struct sockaddr_storage *address, socklen_t *size,
                     struct error *error);

/* An ipc:// socket gets mode 0660, and never replaces a file or a socket that is in use. Call it
 * before starting threads that create files: it sets the umask for a moment. */
bool endpoint_bind(void *socket, const char *endpoint, struct error *error);
bool endpoint_connect(void *socket, const char *endpoint, struct error *error);

/* Removes the file of a socket that was bound. */
void endpoint_remove(const char *endpoint);
