#include "client/cli/call/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client/cli/text/json.h"
#include "client/cli/text/terminal.h"
#include "client/cli/text/words.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/numbers.h"

#define SECONDS_BETWEEN_DRAWS 0.1
#define LINE_SIZE 128
#define ERASE_REST_OF_LINE "\033[K"

/* A line that wrapped could not be drawn over. */
static int usable_width(void)
{
    struct winsize window;
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return known ? window.ws_col - 1 : LINE_SIZE;
}

static void draw(struct progress *progress, const char *activity, uint64_t done, uint64_t total,
                 const char *detail)
{
    static const char full[] = "####################";
    if (!progress->on_terminal || clock_seconds() < progress->next_draw)
        return;
    const int width = (int)strlen(full);
    const double share = total ? (double)MIN(done, total) / (double)total : 0;
    char line[LINE_SIZE];
    const int head = progress->k ? snprintf(line, sizeof line, "k=%" PRIu64 " ", progress->k) : 0;
    if (progress->rows_labelled)
        snprintf(line, sizeof line, "labelling, %" PRIu64 " rows so far", *progress->rows_labelled);
    else
        snprintf(line + head, sizeof line - (size_t)head,
                 "%-12s [%-*.*s] %" PRIu64 "/%" PRIu64 "%s", activity, width, (int)(share * width),
                 full, done, total, detail);
    fprintf(stderr, "\r%.*s" ERASE_REST_OF_LINE, usable_width(), line);
    progress->bar_visible = true;
    progress->next_draw = clock_seconds() + SECONDS_BETWEEN_DRAWS;
}

void progress_end(struct progress *progress)
{
    if (progress->bar_visible)
        fputs("\r" ERASE_REST_OF_LINE, stderr);
    progress->bar_visible = false;
    free(progress->last_note);
    progress->last_note = NULL;
}

static void on_upload(void *progress, uint64_t rows, uint64_t total)
{
    draw(progress, "uploading", rows, total, " rows");
}

/* The master repeats a note to each request that follows the job. */
static void show_note(struct progress *progress, const char *note)
{
    if (progress->last_note && strcmp(note, progress->last_note) == 0)
        return;
    progress_end(progress);
    terminal_say("waiting: ", note);
    progress->last_note = alloc_printf("%s", note);
}

static void trace_step(const Lloyd__Progress *step, FILE *stream)
{
    json_t *object = json_object();
    json_put_text(object, "step", step->step);
    json_put_text(object, "method", step->method);
    json_put_text(object, "phase",
                  enum_word(&lloyd__progress__phase__descriptor, step->phase).text);
    json_put_whole(object, "done", step->done);
    json_put_whole(object, "total", step->total);
    if (step->changed >= 0)
        json_object_set_new(object, "changed", json_integer(step->changed));
    if (isfinite(step->cost))
        json_object_set_new(object, "cost", json_real(step->cost));
    json_object_set_new(object, "seconds", json_real(step->seconds));
    json_print(object, stream);
}

const char *progress_activity(const Lloyd__Progress *step)
{
    static const char *const activities[] = {[LLOYD__PROGRESS__PHASE__SURVEY] = "surveying",
                                             [LLOYD__PROGRESS__PHASE__INIT] = "initialising",
                                             [LLOYD__PROGRESS__PHASE__LLOYD] = "iterating"};
    return (size_t)step->phase < COUNT_OF(activities) ? activities[step->phase] : "working";
}

static void show_step(struct progress *progress, const Lloyd__Progress *step)
{
    if (progress->last_note)
        progress_end(progress);
    if (progress->trace) {
        trace_step(step, progress->trace->stream);
        if (!progress->trace->target)
            fflush(progress->trace->stream); /* someone may be watching */
        if (progress->on_terminal && isatty(fileno(progress->trace->stream)))
            return;
    }
    char detail[LINE_SIZE / 2] = "";
    if (step->changed >= 0)
        snprintf(detail, sizeof detail, ", %" PRId64 " rows moved", step->changed);
    draw(progress, progress_activity(step), step->done, step->total, detail);
}

static void on_progress(void *progress, const Lloyd__Progress *report)
{
    if (*report->step)
        show_step(progress, report);
    else if (*report->note)
        show_note(progress, report->note);
}

static void on_loss(void *progress, const char *why)
{
    progress_end(progress);
    char *message = alloc_printf("%s; it may be restarting, so trying for up to a minute", why);
    terminal_say("", message);
    free(message);
}

struct client_listener progress_listener(struct progress *progress)
{
    const char *terminal = getenv("TERM");
    progress->on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (struct client_listener){on_upload, on_progress, on_loss, progress};
}
