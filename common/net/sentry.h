/* All that can wake a channel between processes, behind one descriptor that never changes: its
 * socket, what becomes of that socket's connections, the gate, and a tick every second. */
#pragma once

#include "common/base/error.h"

enum sentry_alert {
    ALERT_INPUT = 1,
    ALERT_CONNECTION = 2, /* take every sentry_next_event() */
    ALERT_GATE = 4,
    ALERT_TICK = 8, /* one, however long nobody was looking */
};

struct sentry;

struct sentry *sentry_open(struct error *error);

/* Accepts NULL. */
void sentry_close(struct sentry *sentry);

void sentry_add(struct sentry *sentry, void *socket, enum sentry_alert alert);

/* Watches one socket at a time, from before it binds or connects until before it is closed. */
bool sentry_watch(struct sentry *sentry, void *zmq_context, void *socket, struct error *error);
void sentry_unwatch(struct sentry *sentry);

int sentry_descriptor(const struct sentry *sentry);

/* Returns the alerts, if any came in time. */
unsigned sentry_wait(struct sentry *sentry, int milliseconds);

/* A disconnection or the outcome of a handshake, as zmq_socket_monitor() describes it. */
bool sentry_next_event(struct sentry *sentry, int *event, int *value);
