/* Why the screen cannot change a result.
 *
 * Measure in lattice units. Rounding moves a near row by at most e_row and a centre by at most
 * e_centre, both measured, so the distance between two points is within e = e_row + e_centre of the
 * true one. Squared distances between points are exact integers.
 *
 * Bounds are on distances between points. They come from the kernels' roots, which are within
 * 0.004 of being rounded outwards, and they follow the centres by the triangle inequality, with
 * drifts rounded up. A centre is skipped only if its lower bound is at least a margin above another
 * centre's upper bound, and the margin exceeds 2 e + 0.05. Its true distance is then larger by more
 * than 0.04 in at most 2^15: over a part in 10^6, where the reference distance errs by less than a
 * part in 10^8 at any allowed width. So it loses, strictly, by the reference too.
 *
 * The sweeper's quicker ways give such bounds too, each with its argument in its own file.
 *
 * Upper bounds do not hold for far rows and far centres. Any row that would rely on one is measured
 * the plain way. */
#include "common/engine/search/screen/screen.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search/screen/screen_state.h"

/* Sketches and bounds save more for their size than stored points do, so these bytes of each row
 * come first. The default memory has room for them and for all the points. */
static size_t bytes_before_points(const struct search *search)
{
    const size_t columns = search->view->columns;
    return aims_at_seeds(search)
               ? columns / 2 + 8
               : MIN(2 * divide_up(search->centres->count, PANEL_LANES) + 4, 2 * columns + 24);
}

/* Points are not worth keeping for a single pass. */
static void make_lattice(struct screen *screen)
{
    const struct view *view = screen->search.view;
    struct lattice *lattice = &screen->lattice;
    const size_t memory = screen->search.aim == AIM_ONLY_PASS ? 0 : search_memory(view);
    const size_t for_points =
        memory - MIN(view->places * bytes_before_points(&screen->search), memory);
    if (!lattice->view || (memory && lattice_blocks_within(view, for_points) != lattice->stored)) {
        lattice_free(lattice);
        lattice_init(lattice, view, for_points);
    }
    screen->memory_left = memory - MIN(lattice->bytes, memory);
}

static void prepare(struct search *search)
{
    struct screen *screen = (struct screen *)search;
    screen->lattice.is_rounded = true;
    if (aims_afresh(search)) {
        passes_forget(screen);
        seeds_forget(screen);
        make_lattice(screen);
    }
    sweeper_free(screen->sweeper);
    free(screen->gaps);
    screen->sweeper = NULL;
    screen->gaps = NULL;
    if (aims_at_seeds(search))
        seeds_prepare(screen);
    else
        passes_prepare(screen);
}

static void free_screen(struct search *search)
{
    struct screen *screen = (struct screen *)search;
    for (unsigned t = 0; t < search->view->threads; t++)
        contest_free(&screen->contests[t]);
    free(screen->contests);
    sweeper_free(screen->sweeper);
    free(screen->gaps);
    roster_free(screen->roster);
    lattice_free(&screen->lattice);
    free(screen->upper);
    passes_forget(screen);
    seeds_forget(screen);
}

struct search *screen_new(const struct view *view)
{
    static const struct strategy strategy = {prepare, passes_reassign, seeds_challenge,
                                             .free = free_screen};
    struct screen *screen = alloc_zeroed(1, sizeof *screen);
    screen->search = (struct search){.strategy = &strategy, .view = view};
    screen->upper = alloc_array(view->places, sizeof *screen->upper);
    screen->contests = alloc_array(view->threads, sizeof *screen->contests);
    for (unsigned t = 0; t < view->threads; t++)
        contest_init(&screen->contests[t], view);
    return &screen->search;
}
