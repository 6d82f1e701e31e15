/* Runs a core on a libuv loop: the one place where ZeroMQ meets libuv.
 *
 * The shell feeds the core its messages, finished tasks and deadlines, and carries out its actions.
 * Tasks run on libuv's thread pool. Call everything here on the loop's thread. */
#pragma once

#include <uv.h>

#include "common/net/channel.h"

#define SHELL_MAX_PORTS 2

struct shell;

struct shell_options {
    void *zmq_context;
    /* In the core's numbering. Unused ones have no endpoint. The shell supplies the gate. */
    struct channel_options ports[SHELL_MAX_PORTS];
};

/* Borrows the core until the loop has ended. */
struct shell *shell_start(uv_loop_t *loop, struct core *core, const struct shell_options *options,
                          struct error *error);

/* Shuts the core down and closes the sockets. The loop ends when its tasks have come back; free
 * the shell after that. */
void shell_stop(struct shell *shell);
void shell_free(struct shell *shell);
