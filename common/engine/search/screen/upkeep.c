#include "common/engine/search/screen/upkeep.h"

#include <string.h>

/* A group's gaps come quicker in order than as rows ask for them, up to so many for each row. */
#define FETCHED_PER_ROW 32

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
        kernel->look_up(roster->drifts, bounds.own_slots, bounds.places, contest->spare);
        kernel->add_bounds(bounds.upper, contest->spare, 0, bounds.places, bounds.upper);
    }
    contest_set_reach(contest, contest->bounds.upper);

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
    contest_set_reach(contest, contest->bounds.upper);
    return unsure;
}

size_t upkeep_by_gaps(struct contest *contest, const int16_t *gaps, const int32_t *labels)
{
    const struct roster *roster = contest->roster;
    const struct kernel *kernel = contest->kernel;
    const struct bounds bounds = contest->bounds;
    const size_t rows = contest->block->count;
    for (size_t row = 0; row < bounds.places; row++)
        bounds.own_slots[row] = row < rows ? roster->slots[labels[row]] : 0;
    kernel->distance_above(contest->rounded->points, contest->every_row, bounds.places,
                           roster->doubled, bounds.own_slots, bounds.upper);
    for (size_t group = 0; group < roster->groups; group++) {
        int16_t *restrict lower = bounds.lower + group * bounds.places;
        const int16_t *to_group = gaps + group * roster->count;
        for (size_t slot = 0; slot < MIN(roster->count, FETCHED_PER_ROW * rows);
             slot += CACHE_LINE / sizeof *gaps)
            __builtin_prefetch(to_group + slot);
        kernel->look_up(to_group, bounds.own_slots, bounds.places, lower);
        for (size_t row = 0; row < bounds.places; row++)
            lower[row] = (int16_t)(lower[row] - bounds.upper[row]);
    }
    contest_set_reach(contest, bounds.upper);
    memcpy(contest->contested, contest->every_row, rows * sizeof *contest->contested);
    return rows;
}

size_t upkeep_make(struct contest *contest, const struct sweeper *sweeper, bool are_kept)
{
    const struct roster *roster = contest->roster;
    const struct bounds bounds = contest->bounds;
    const size_t rows = contest->block->count;
    if (bounds.stamps)
        memset(bounds.stamps, bounds.now, roster->groups * bounds.places);
    sweeper_sweep(sweeper, contest, bounds.upper);
    contest_set_reach(contest, bounds.upper);
    const size_t unsure = contest->kernel->select_less(contest->swept.second, contest->reach, rows,
                                                       contest->contested);
    if (!are_kept) {
        contest_leave_only(contest, unsure);
        return unsure;
    }
    const struct swept swept = contest->swept;
    memcpy(bounds.own_slots, swept.slots, bounds.places * sizeof *swept.slots);
    for (size_t row = 0; row < rows; row++)
        bounds.lower[(size_t)roster->entries[swept.slots[row]].group * bounds.places + row] =
            swept.second[row];
    return unsure;
}
