/* The screen in Lloyd's passes. Each row keeps an upper bound on the distance to its own centre and
 * a lower bound for each group of the others, and is looked at only when they meet. */
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/plain.h"
#include "common/engine/screen/screen_state.h"

void passes_prepare(struct screen *screen)
{
    const struct search *search = &screen->search;
    if (search->aim == AIM_FIRST_PASS) {
        const struct view *view = search->view;
        const size_t memory = search_memory(view), spent = MIN(screen->lattice.bytes, memory);
        const size_t affordable = (memory - spent) / (view->places * sizeof *screen->lower);
        roster_free(screen->roster);
        screen->roster = roster_new(&screen->lattice, search->centres,
                                    affordable ? affordable : SCRATCH_GROUPS, affordable);
        free(screen->lower);
        screen->lower =
            affordable ? alloc_array(view->places * screen->roster->groups, sizeof *screen->lower)
                       : NULL;
    }
    roster_follow(screen->roster, search->centres);
}

static void start_bounds(struct contest *contest, struct bounds bounds)
{
    memset(bounds.lower, 0, contest->roster->groups * bounds.places * sizeof *bounds.lower);
    for (size_t row = 0; row < bounds.places; row++) {
        bounds.upper[row] = contest->reach[row] = BOUND_UNKNOWN;
        contest->own_slots[row] = NO_SLOT;
    }
}

/* Widens the bounds by the centres' drift, and lists the rows whose bounds then overlap. */
static size_t follow_drift(struct contest *contest, struct bounds bounds, const int32_t *labels)
{
    const struct roster *roster = contest->roster;
    const struct kernel *kernel = roster->lattice->view->engine.kernel;
    const size_t rows = contest->block->rows.rows;
    int16_t *drifts = contest->least;
    for (size_t row = 0; row < rows; row++)
        drifts[row] = roster->drifts[labels[row]];
    kernel->add_bounds(bounds.upper, drifts, 0, bounds.places, bounds.upper);
    kernel->add_bounds(bounds.upper, NULL, contest->margin, bounds.places, contest->reach);

    memcpy(contest->least, contest->reach, bounds.places * sizeof *contest->least);
    for (size_t group = 0; group < roster->groups; group++)
        kernel->loosen(bounds.lower + group * bounds.places, roster->group_drifts[group],
                       bounds.places, contest->least);
    return kernel->select_less(contest->least, contest->reach, rows, contest->contested);
}

/* One distance often restores what the upper bound lost to drift. */
static void tighten(struct contest *contest, struct bounds bounds, const int32_t *labels,
                    size_t count)
{
    const struct roster *roster = contest->roster;
    const pick_t *picks = contest->contested;
    const int margin = contest->margin;
    roster->lattice->view->engine.kernel->distance_to_own(contest->rounded->points, picks, count,
                                                          roster->doubled, labels, bounds.upper);
    for (size_t i = 0; i < count; i++) {
        const pick_t row = picks[i];
        const int upper = ++bounds.upper[row];
        contest->reach[row] = (int16_t)MIN(upper + margin, BOUND_UNKNOWN);
        contest->own_slots[row] = roster->slots[labels[row]];
    }
}

static void reassign_plainly(const struct screen *screen, struct contest *contest,
                             struct bounds bounds, pick_t row, const int32_t *labels,
                             struct pairs *moves)
{
    plain_reassign_row(&screen->search, contest->block, contest->thread, row, labels, moves);
    contest->reach[row] = 0;
    bounds.upper[row] = BOUND_UNKNOWN;
    for (size_t group = 0; group < screen->roster->groups; group++)
        bounds.lower[group * bounds.places + row] = 0;
}

static void take_leaders(const struct screen *screen, struct contest *contest, struct bounds bounds,
                         size_t count, const int32_t *labels, struct pairs *moves)
{
    const struct roster *roster = screen->roster;
    for (size_t i = 0; i < count; i++) {
        const pick_t row = contest->contested[i];
        const struct leader leader = contest->leaders[row];
        const int32_t own_slot = contest->own_slots[row];
        if (leader.doubtful) {
            reassign_plainly(screen, contest, bounds, row, labels, moves);
        } else if (leader.slot != own_slot) {
            if (own_slot != NO_SLOT)
                bounds_cover(bounds, roster, row, own_slot, (int16_t)(bounds.upper[row] - 1));
            bounds.upper[row] = (int16_t)(leader.distance + 1);
            pairs_add(moves, row, roster->ids[leader.slot], 0);
        }
    }
}

void passes_reassign(struct search *search, const struct block *block, unsigned thread,
                     const int32_t *labels, struct pairs *moves)
{
    const struct screen *screen = (struct screen *)search;
    const struct roster *roster = screen->roster;
    struct contest *contest = &screen->contests[thread];
    contest_begin(contest, roster, search->centres, block, thread);
    const struct bounds bounds = {
        .upper = screen->upper + block->first,
        .lower = screen->lower ? screen->lower + block->first * roster->groups
                               : contest_no_bounds(contest),
        .places = block_places(block),
    };

    size_t unsure = 0;
    if (search->aim == AIM_FIRST_PASS) {
        start_bounds(contest, bounds);
    } else {
        unsure = follow_drift(contest, bounds, labels);
        tighten(contest, bounds, labels, unsure);
    }

    for (size_t i = 0; i < contest->rounded->far_count; i++)
        reassign_plainly(screen, contest, bounds, contest->rounded->far_rows[i], labels, moves);
    for (size_t i = 0; roster->any_far && i < unsure; i++) {
        const pick_t row = contest->contested[i];
        if (contest->reach[row] && roster->far[labels[row]])
            reassign_plainly(screen, contest, bounds, row, labels, moves);
    }

    take_leaders(screen, contest, bounds, contest_run(contest, bounds), labels, moves);
}
