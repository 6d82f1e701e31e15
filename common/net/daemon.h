/* What lloyd-master and lloyd-worker share as processes. It takes over the process's signals, so
 * there is one daemon to a process, on libuv's default loop. */
#pragma once

#include "common/net/metrics.h"
#include "common/net/shell.h"

struct daemon_options {
    struct shell_options shell; /* but for the ZeroMQ context */
    const char *ready;          /* to log once the sockets are open */
    const char *metrics;        /* HOST:PORT, or NULL */
    metrics_fn *describe;
    void *described;
};

/* Call it before touching the state folder: it creates the folder if need be, and locks it until
 * the process ends. From here on, SIGTERM or SIGINT ends the process with status 0 within five
 * seconds, whatever it is doing. */
bool daemon_begin(const char *state_folder, struct error *error);

/* Runs the core until such a signal. Under systemd it reports that it is ready once the sockets are
 * open, with or without a peer, and feeds the watchdog. */
bool daemon_serve(struct core *core, const struct daemon_options *options, struct error *error);

/* For a new cluster or worker. Never 0. */
uint64_t daemon_random_id(void);
