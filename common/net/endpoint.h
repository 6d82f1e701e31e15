/* Which ZeroMQ addresses may be used, and listening on one safely. */
#pragma once

#include "common/base/error.h"

bool endpoint_is_in_process(const char *endpoint);

/* An ipc:// socket gets mode 0660, and never replaces a file or a socket that is in use. Call it
 * before starting threads that create files: it sets the umask for a moment. */
bool endpoint_bind(void *socket, const char *endpoint, struct error *error);
bool endpoint_connect(void *socket, const char *endpoint, struct error *error);

/* Removes the file of a socket that was bound. */
void endpoint_remove(const char *endpoint);
