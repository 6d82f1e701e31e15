#include "common/engine/screen/upkeep.h"

#include <string.h>

/* With so many centres and so few columns, keeping a row's best two costs a sweep more than the
 * scan spends on looking at the best group again. */
#define LEAST_CENTRES_FOR_SCAN 4096
#define MOST_COLUMNS_FOR_SCAN 16

static void set_reach(const struct contest *contest)
{
    contest->kernel->add_bounds(contest->bounds.upper, NULL, contest->margin,
                                contest->bounds.places, contest->reach);
}

/* Very short points are measured anew for less than it takes to pick out those that need it. */
static bool measures_every_row(const struct roster *roster)
{
    return roster->points.words <= SHORT_POINT_WORDS && !roster->any_far;
}

/* Widens the bounds by the centres' drift, and lists the rows whose bounds then overlap. */
static size_t follow_drift(const struct contest *contest, const struct history *history)
{
    const struct roster *roster = contest->roster;
    const struct kernel *kernel = contest->kernel;
    const struct bounds bounds = contest->bounds;
    if (measures_every_row(roster)) {
        kernel->short_distances(contest->rounded->points, bounds.places, roster->points,
                                bounds.own_slots, bounds.upper);
        kernel->add_bounds(bounds.upper, NULL, 1, bounds.places, bounds.upper);
    } else {
        kernel->look_up(roster->drifts, bounds.own_slots, bounds.places, contest->least);
        kernel->add_bounds(bounds.upper, contest->least, 0, bounds.places, bounds.upper);
    }
    set_reach(contest);

    memcpy(contest->least, contest->reach, bounds.places * sizeof *contest->least);
    for (size_t group = 0; group < roster->groups; group++) {
        const size_t first = group * bounds.places;
        if (history)
            kernel->loosen_by_age(bounds.lower + first, bounds.stamps + first,
                                  history_drifts(history, group), bounds.places, contest->least);
        else
            kernel->loosen(bounds.lower + first, roster->group_drifts[group], bounds.places,
                           contest->least);
    }
    return kernel->select_less(contest->least, contest->reach, contest->block->count,
                               contest->contested);
}

void upkeep_forget(const struct contest *contest, pick_t row)
{
    const struct bounds bounds = contest->bounds;
    contest->reach[row] = 0;
    bounds.upper[row] = BOUND_UNKNOWN;
    for (size_t group = 0; group < contest->roster->groups; group++)
        bounds.lower[group * bounds.places + row] = 0;
}

size_t upkeep_follow(struct contest *contest, const struct history *history)
{
    const struct roster *roster = contest->roster;
    const size_t unsure = follow_drift(contest, history);
    /* One distance often restores what the upper bound lost to drift. */
    if (!measures_every_row(roster))
        contest->kernel->distance_above(contest->rounded->points, contest->contested, unsure,
                                        roster->doubled, contest->bounds.own_slots,
                                        contest->bounds.upper);
    set_reach(contest);
    return unsure;
}

/* Gives every row the first centre, and leaves the rest to the contest. */
static size_t make_from_first(struct contest *contest)
{
    const struct bounds bounds = contest->bounds;
    const struct roster *roster = contest->roster;
    const size_t rows = contest->block->count;
    memset(bounds.own_slots, 0, bounds.places * sizeof *bounds.own_slots);
    memset(bounds.lower, 0, roster->groups * bounds.places * sizeof *bounds.lower);
    contest->kernel->add_bounds(bounds.lower, NULL, BOUND_UNKNOWN, bounds.places, bounds.upper);
    contest->kernel->select_less(bounds.lower, bounds.upper, rows, contest->contested);
    contest->kernel->distance_above(contest->rounded->points, contest->contested, rows,
                                    roster->doubled, NULL, bounds.upper);
    set_reach(contest);
    return rows;
}

static size_t make_by_sweep(struct contest *contest, bool are_kept)
{
    const struct bounds bounds = contest->bounds;
    const struct swept swept = contest->swept;
    const struct roster_entry *entries = contest->roster->entries;
    const size_t rows = contest->block->count;
    contest_sweep(contest);
    contest->kernel->add_bounds(swept.nearest, NULL, 1, bounds.places, bounds.upper);
    for (size_t row = 0; contest->roster->any_far && row < rows; row++)
        if (entries[swept.slots[row]].far)
            bounds.upper[row] = BOUND_UNKNOWN;
    set_reach(contest);
    const size_t unsure =
        contest->kernel->select_less(swept.second, contest->reach, rows, contest->contested);
    if (!are_kept) {
        contest_leave_only(contest, unsure);
        return unsure;
    }
    memcpy(bounds.own_slots, swept.slots, bounds.places * sizeof *swept.slots);
    for (size_t row = 0; row < rows; row++)
        bounds.lower[(size_t)entries[swept.slots[row]].group * bounds.places + row] =
            swept.second[row];
    return unsure;
}

size_t upkeep_make(struct contest *contest, bool are_kept)
{
    const struct roster *roster = contest->roster;
    const struct bounds bounds = contest->bounds;
    if (bounds.stamps)
        memset(bounds.stamps, bounds.now, roster->groups * bounds.places);
    const bool scans = roster->count >= LEAST_CENTRES_FOR_SCAN &&
                       roster->lattice->view->columns <= MOST_COLUMNS_FOR_SCAN &&
                       !roster->entries[0].far;
    return scans ? make_from_first(contest) : make_by_sweep(contest, are_kept);
}
