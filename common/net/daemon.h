/* What lloyd-master and lloyd-worker share as processes. It takes over the process's signals, so
 * there is one daemon to a process, on libuv's default loop. */
#pragma once

#include "common/net/shell.h"

/* Call it before touching the state folder: it creates the folder if need be, and locks it until
 * the process ends. From here on, SIGTERM or SIGINT ends the process with status 0 within five
 * seconds, whatever it is doing. */
bool daemon_begin(const char *state_folder, struct error *error);

/* Runs the core until such a signal. Makes its own ZeroMQ context, and logs `ready` once the
 * sockets are open. Other handles on the loop must be unreferenced. */
bool daemon_serve(struct core *core, struct shell_options options, const char *ready,
                  struct error *error);

/* For a new cluster or worker. Never 0. */
uint64_t daemon_random_id(void);
