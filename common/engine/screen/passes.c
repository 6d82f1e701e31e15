/* The screen in Lloyd's passes. Each row keeps an upper bound on the distance to its own centre and
 * a lower bound for each group of the others, and is looked at only when they meet. */
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/engine/plain.h"
#include "common/engine/screen/screen_state.h"
#include "common/engine/triangle.h"

/* Beyond this, following the bounds costs more than they save. */
#define MOST_GROUPS 256

/* With shorter rows, following the stamps costs what it saves. */
#define LEAST_HISTORY_COLUMNS 96

/* Tight groups of rows that lie far apart leave the lattice too coarse to tell their centres apart.
 * A block is handed over after two passes that needed a reference distance for each row and for one
 * pair in so many, or after one that needed several times that. Ties cost as much, but seldom last.
 */
#define PAIRS_PER_REFERENCE 24
#define FOR_TWO_STRIKES 4
#define STRIKES_TO_HAND_OVER 2
#define FEW_FAR_ROWS 128 /* one in so many */

void passes_forget(struct screen *screen)
{
    free(screen->own_slots);
    free(screen->lower);
    free(screen->stamps);
    history_free(screen->history);
    free(screen->strikes);
    search_free(screen->relief);
    screen->strikes = NULL;
    screen->relief = NULL;
    screen->wants_relief = false;
    screen->own_slots = NULL;
    screen->lower = NULL;
    screen->stamps = NULL;
    screen->history = NULL;
}

/* Spends the memory that the points have left: first on groups, then on the history. */
static void start_passes(struct screen *screen)
{
    const struct view *view = screen->search.view;
    const size_t group_bytes = view->places * sizeof *screen->lower;
    const size_t left = screen->memory_left,
                 affordable = screen->search.aim == AIM_ONLY_PASS ? 0 : left / group_bytes;
    const struct roster_plan plan = {affordable ? MIN(affordable, MOST_GROUPS) : SCRATCH_GROUPS,
                                     .arranged = affordable > 0, .for_bounds = affordable > 0};
    roster_free(screen->roster);
    const struct roster *roster = screen->roster =
        roster_new(&screen->lattice, screen->search.centres, plan);
    screen->strikes = alloc_zeroed(view->block_count, sizeof *screen->strikes);
    screen->memory_after_bounds = left - (affordable ? roster->groups * group_bytes : 0);
    if (!affordable)
        return;
    screen->own_slots = alloc_array(view->places, sizeof *screen->own_slots);
    screen->lower = alloc_array(roster->groups, group_bytes);
    const size_t for_history = roster->groups * view->places + history_bytes(roster);
    if (view->columns >= LEAST_HISTORY_COLUMNS && for_history <= screen->memory_after_bounds) {
        screen->memory_after_bounds -= for_history;
        screen->stamps = alloc_array(roster->groups, view->places);
        screen->history = history_new(roster);
    }
}

void passes_prepare(struct screen *screen)
{
    const struct search *search = &screen->search;
    if (search->aim != AIM_NEXT_PASS)
        start_passes(screen);
    roster_follow(screen->roster, search->centres);
    if (screen->history)
        history_record(screen->history, screen->roster);
    if (screen->relief) {
        search_aim(screen->relief, search->centres, AIM_NEXT_PASS);
    } else if (screen->wants_relief) {
        screen->relief = triangle_new(search->view, screen->memory_after_bounds);
        search_aim(screen->relief, search->centres, AIM_FIRST_PASS);
    }
}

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

static void forget_bounds(const struct contest *contest, pick_t row)
{
    const struct bounds bounds = contest->bounds;
    contest->reach[row] = 0;
    bounds.upper[row] = BOUND_UNKNOWN;
    for (size_t group = 0; group < contest->roster->groups; group++)
        bounds.lower[group * bounds.places + row] = 0;
}

static void reassign_plainly(const struct screen *screen, struct contest *contest, pick_t row,
                             const int32_t *labels, struct pairs *moves)
{
    const size_t before = moves->count;
    plain_reassign_row(&screen->search, contest->block, contest->thread, row, labels, moves);
    contest->bounds.own_slots[row] =
        screen->roster->slots[moves->count > before ? moves->centres[before] : labels[row]];
    forget_bounds(contest, row);
    contest->references += screen->roster->count;
}

static void reassign_far_rows(struct screen *screen, struct contest *contest, const int32_t *labels,
                              struct pairs *moves)
{
    const pick_t *rows = contest->rounded->far_rows;
    const size_t count = contest->rounded->far_count;
    if (count && screen->relief) {
        triangle_reassign(screen->relief, contest->block, contest->thread, rows, count, labels,
                          moves);
        for (size_t i = 0; i < count; i++) {
            contest->bounds.own_slots[rows[i]] = screen->roster->slots[labels[rows[i]]];
            forget_bounds(contest, rows[i]);
        }
        for (size_t i = 0; i < moves->count; i++)
            contest->bounds.own_slots[moves->rows[i]] = screen->roster->slots[moves->centres[i]];
        return;
    }
    for (size_t i = 0; i < count; i++)
        reassign_plainly(screen, contest, rows[i], labels, moves);
    contest->references = 0;
    if (count * FEW_FAR_ROWS > contest->block->count)
        screen->wants_relief = true;
}

static void count_strikes(struct screen *screen, const struct contest *contest)
{
    const size_t allowed =
        contest->block->count * (1 + screen->roster->count / PAIRS_PER_REFERENCE);
    uint8_t *strikes = &screen->strikes[contest->block->index];
    if (contest->references <= allowed)
        *strikes = 0;
    else
        *strikes += contest->references > FOR_TWO_STRIKES * allowed ? 2 : 1;
    if (*strikes >= STRIKES_TO_HAND_OVER)
        screen->wants_relief = true;
}

static void take_leaders(const struct screen *screen, struct contest *contest, size_t count,
                         const int32_t *labels, struct pairs *moves)
{
    const struct bounds bounds = contest->bounds;
    const struct roster_entry *entries = screen->roster->entries;
    for (size_t i = 0; i < count; i++) {
        const pick_t row = contest->contested[i];
        const struct leader leader = contest->leaders[row];
        const int32_t own_slot = bounds.own_slots[row];
        if (leader.doubtful) {
            reassign_plainly(screen, contest, row, labels, moves);
        } else if (leader.slot != own_slot) {
            contest_cover(contest, row, own_slot, (int16_t)(bounds.upper[row] - 1));
            bounds.own_slots[row] = leader.slot;
            bounds.upper[row] = (int16_t)(score_root(leader.score) + 1);
            pairs_add(moves, row, entries[leader.slot].id, 0);
        }
    }
}

/* With the bounds of the pass before. Returns how many rows it has left at the start of
 * `contested`, which they may no longer settle. */
static size_t follow_bounds(const struct screen *screen, struct contest *contest)
{
    const struct roster *roster = screen->roster;
    const size_t unsure = follow_drift(contest, screen->history);
    /* One distance often restores what the upper bound lost to drift. */
    if (!measures_every_row(roster))
        contest->kernel->distance_above(contest->rounded->points, contest->contested, unsure,
                                        roster->doubled, contest->bounds.own_slots,
                                        contest->bounds.upper);
    set_reach(contest);
    return unsure;
}

/* The same from nothing: each row takes its nearest point for its own. */
static size_t make_bounds(const struct screen *screen, struct contest *contest)
{
    const struct bounds bounds = contest->bounds;
    const struct swept swept = contest->swept;
    const struct roster_entry *entries = screen->roster->entries;
    const size_t rows = contest->block->count;
    contest_sweep(contest);
    contest->kernel->add_bounds(swept.nearest, NULL, 1, bounds.places, bounds.upper);
    for (size_t row = 0; screen->roster->any_far && row < rows; row++)
        if (entries[swept.slots[row]].far)
            bounds.upper[row] = BOUND_UNKNOWN;
    set_reach(contest);
    const size_t unsure =
        contest->kernel->select_less(swept.second, contest->reach, rows, contest->contested);
    if (!screen->lower) {
        contest_leave_only(contest, unsure);
        return unsure;
    }
    memcpy(bounds.own_slots, swept.slots, bounds.places * sizeof *swept.slots);
    for (size_t row = 0; row < rows; row++)
        bounds.lower[(size_t)entries[swept.slots[row]].group * bounds.places + row] =
            swept.second[row];
    if (bounds.stamps)
        memset(bounds.stamps, bounds.now, screen->roster->groups * bounds.places);
    return unsure;
}

/* After a sweep, the moves that were listed are from the nearest points, and not from the labels.
 */
static void list_moves_from_labels(const struct contest *contest, const int32_t *labels,
                                   struct pairs *moves)
{
    const struct roster_entry *entries = contest->roster->entries;
    const int32_t *slots = contest->bounds.own_slots;
    const size_t rows = contest->block->count;
    int32_t *nearest = (int32_t *)contest->candidates;
    int16_t *marks = contest->least;
    for (size_t row = 0; row < rows; row++)
        nearest[row] = entries[slots[row]].id;
    for (size_t row = 0; row < rows; row++)
        marks[row] = (int16_t)(nearest[row] != labels[row]);
    const struct pairs listed = *moves;
    const size_t count = moves->count = select_marked(contest->kernel, marks, rows, listed.rows);
    for (size_t i = 0; i < count; i++)
        listed.centres[i] = nearest[listed.rows[i]];
}

static struct bounds bounds_of(const struct screen *screen, struct contest *contest)
{
    const struct block *block = contest->block;
    const size_t first = block->first * screen->roster->groups;
    if (!screen->lower)
        return (struct bounds){contest->swept.slots, contest->swept.nearest,
                               contest_scratch_bounds(contest), .places = block_places(block)};
    return (struct bounds){
        .own_slots = screen->own_slots + block->first,
        .upper = screen->upper + block->first,
        .lower = screen->lower + first,
        .places = block_places(block),
        .stamps = screen->history ? screen->stamps + first : NULL,
        .now = screen->history ? history_now(screen->history) : 0,
    };
}

void passes_reassign(struct search *search, const struct block *block, unsigned thread,
                     const int32_t *labels, struct pairs *moves)
{
    struct screen *screen = (struct screen *)search;
    if (screen->strikes[block->index] >= STRIKES_TO_HAND_OVER) {
        triangle_reassign(screen->relief, block, thread, NULL, block->count, labels, moves);
        return;
    }
    const struct roster *roster = screen->roster;
    struct contest *contest = &screen->contests[thread];
    contest_begin(contest, roster, search->centres, block, thread);
    contest->bounds = bounds_of(screen, contest);
    const bool sweeps = search->aim != AIM_NEXT_PASS || !screen->lower;
    const size_t unsure = sweeps ? make_bounds(screen, contest) : follow_bounds(screen, contest);

    reassign_far_rows(screen, contest, labels, moves);
    for (size_t i = 0; roster->any_far && i < unsure; i++) {
        const pick_t row = contest->contested[i];
        if (contest->reach[row] && roster->entries[contest->bounds.own_slots[row]].far)
            reassign_plainly(screen, contest, row, labels, moves);
    }
    if (unsure)
        take_leaders(screen, contest, contest_run(contest), labels, moves);
    if (sweeps)
        list_moves_from_labels(contest, labels, moves);
    count_strikes(screen, contest);
}
