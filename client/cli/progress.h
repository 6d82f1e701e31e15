/* A progress bar on standard error. It shows only on a terminal, and leaves nothing behind. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "client/lib/client.h"

/* A zeroed bar never shows. */
struct progress_bar {
    bool enabled, visible;
    double next_draw;
};

struct progress_bar progress_bar_new(void);
void progress_show_upload(struct progress_bar *bar, uint64_t rows, uint64_t total);
void progress_show_fit(struct progress_bar *bar, const struct fit_progress *progress);
void progress_clear(struct progress_bar *bar);
