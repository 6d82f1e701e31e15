#include "client/cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/numbers.h"

#define SECONDS_BETWEEN_DRAWS 0.1
#define LINE_SIZE 128
#define ERASE_REST_OF_LINE "\033[K"

struct progress_bar progress_bar_new(void)
{
    const char *terminal = getenv("TERM");
    const bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    return (struct progress_bar){.enabled = isatty(STDERR_FILENO) && !dumb};
}

/* A line that wrapped could not be drawn over. */
static int usable_width(void)
{
    struct winsize window;
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return known ? window.ws_col - 1 : LINE_SIZE;
}

static void draw(struct progress_bar *bar, const char *activity, uint64_t done, uint64_t total,
                 const char *detail)
{
    static const char full[] = "####################";
    if (!bar->enabled || clock_seconds() < bar->next_draw)
        return;
    const int width = (int)strlen(full);
    const double share = total ? (double)MIN(done, total) / (double)total : 0;
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%-12s [%-*.*s] %" PRIu64 "/%" PRIu64 "%s", activity, width,
             (int)(share * width), full, done, total, detail);
    fprintf(stderr, "\r%.*s" ERASE_REST_OF_LINE, usable_width(), line);
    bar->visible = true;
    bar->next_draw = clock_seconds() + SECONDS_BETWEEN_DRAWS;
}

void progress_show_upload(struct progress_bar *bar, uint64_t rows, uint64_t total)
{
    draw(bar, "uploading", rows, total, " rows");
}

void progress_show_fit(struct progress_bar *bar, const struct fit_progress *progress)
{
    static const char *const activities[] = {
        [PHASE_SURVEY] = "surveying", [PHASE_INIT] = "initialising", [PHASE_LLOYD] = "iterating"};
    char detail[LINE_SIZE / 2] = "";
    if (progress->changed >= 0)
        snprintf(detail, sizeof detail, ", %" PRId64 " rows moved", progress->changed);
    draw(bar, activities[progress->phase], progress->done, progress->total, detail);
}

void progress_clear(struct progress_bar *bar)
{
    if (bar->visible)
        fputs("\r" ERASE_REST_OF_LINE, stderr);
    bar->visible = false;
}
