/* What lloyd-master and lloyd-worker share as processes. */
#pragma once

#include "common/net/shell.h"

/* Claims the state folder, creating it if need be, and runs the core until SIGTERM or SIGINT. Makes
 * its own ZeroMQ context. Logs `ready` once the sockets are open. */
bool daemon_run(struct core *core, const char *state_folder, struct shell_options options,
                const char *ready, struct error *error);
