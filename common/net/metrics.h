/* HTTP for a monitor: /metrics and /health, served from a libuv loop with no thread of its own. So
 * an answer from /health shows that the loop is turning. Call everything on the loop's thread. */
#pragma once

#include <uv.h>

#include "common/base/error.h"

/* Returns Prometheus text, for the caller to free. */
typedef char *metrics_fn(void *context);

struct metrics;

/* Listens on HOST:PORT. It does not keep the loop running. */
struct metrics *metrics_start(uv_loop_t *loop, const char *address, metrics_fn *describe,
                              void *context, struct error *error);

/* Once the loop has ended: turns it once more, to close the handles. Accepts NULL. */
void metrics_stop(struct metrics *metrics);
