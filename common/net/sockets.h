/* ZeroMQ's socket options, without the sizes. */
#pragma once

#include <string.h>
#include <unistd.h>
#include <zmq.h>

static inline void socket_set(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static inline void socket_set_text(void *socket, int option, const char *text)
{
    zmq_setsockopt(socket, option, text, strlen(text));
}

static inline int socket_get(void *socket, int option)
{
    int value = 0;
    size_t size = sizeof value;
    TEMP_FAILURE_RETRY(zmq_getsockopt(socket, option, &value, &size));
    return value;
}
