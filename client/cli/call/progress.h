/* Shows what a client hears while it waits: notes and a bar on standard error, and the trace.
 * The bar shows only on a terminal, and leaves nothing behind. */
#pragma once

#include "client/lib/client.h"
#include "common/format/output.h"

/* A zeroed one is ready. */
struct progress {
    const struct output *trace;    /* borrowed and open, or NULL */
    uint64_t k;                    /* heads the bar of a sweep; otherwise 0 */
    const uint64_t *rows_labelled; /* if set, it is shown in place of the steps */

    bool on_terminal, bar_visible;
    double next_draw;
    char *last_note;
};

/* It borrows the progress. */
struct client_listener progress_listener(struct progress *progress);

/* Erases the bar, as is due before anything else is printed. */
void progress_end(struct progress *progress);

/* Such as "initialising". */
const char *progress_activity(const Lloyd__Progress *step);
