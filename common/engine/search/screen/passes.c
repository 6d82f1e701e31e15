/* The screen in Lloyd's passes. Each row keeps an upper bound on the distance to its own centre and
 * a lower bound for each group of the others, and is looked at only when they meet. Rows that
 * memory has no room for get their bounds anew in each pass. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search/plain.h"
#include "common/engine/search/screen/gaps.h"
#include "common/engine/search/screen/screen_state.h"
#include "common/engine/search/screen/upkeep.h"

/* Beyond this, following the bounds costs more than they save. */
#define MOST_GROUPS 256
/* Bounds on groups that are both wider and fewer than these do worse than none. */
#define WIDEST_GROUP 128
#define ENOUGH_GROUPS 16

/* With shorter rows, following the stamps costs what it saves. */
#define LEAST_HISTORY_COLUMNS 96

/* With fewer, putting near centres in one group costs more than its tighter bounds save. */
#define ROWS_FOR_ARRANGING 1536

/* The gaps between centres are measured if each has this many rows without bounds. */
#define ROWS_FOR_GAPS 32

void passes_forget(struct screen *screen)
{
    free(screen->own_slots);
    free(screen->lower);
    free(screen->stamps);
    history_free(screen->history);
    relief_free(screen->relief);
    screen->relief = NULL;
    screen->own_slots = NULL;
    screen->lower = NULL;
    screen->stamps = NULL;
    screen->history = NULL;
}

/* Short of memory the groups widen, up to a point. Beyond it, the last blocks go without. */
static size_t choose_groups(const struct screen *screen)
{
    const size_t k = screen->search.centres->count;
    const size_t for_row = screen->memory_left / screen->search.view->places;
    const size_t affordable = (for_row - MIN(sizeof(int32_t), for_row)) / sizeof(int16_t);
    return affordable >= MIN(divide_up(k, WIDEST_GROUP), ENOUGH_GROUPS)
               ? MIN(affordable, MOST_GROUPS)
               : sweeper_groups(&screen->lattice, k);
}

/* Spends the memory that the points have left: first on groups, then on the history. Returns the
 * rest. */
static size_t start_passes(struct screen *screen)
{
    const struct view *view = screen->search.view;
    const bool arranged = screen->search.aim != AIM_ONLY_PASS && view->rows >= ROWS_FOR_ARRANGING;
    const struct roster_plan plan = {choose_groups(screen), .for_bounds = true,
                                     .arranged = arranged};
    roster_free(screen->roster);
    const struct roster *roster = screen->roster =
        roster_new(&screen->lattice, screen->search.centres, plan);

    const size_t row_bytes = sizeof *screen->own_slots + roster->groups * sizeof *screen->lower;
    screen->bounded = view_blocks_within(view, screen->memory_left / row_bytes);
    const size_t places = view_places_before(view, screen->bounded);
    screen->own_slots = alloc_array(places, sizeof *screen->own_slots);
    screen->lower = alloc_array(places, roster->groups * sizeof *screen->lower);
    const size_t left = screen->memory_left - places * row_bytes;
    const size_t for_history = roster->groups * places + history_bytes(roster);
    if (view->columns < LEAST_HISTORY_COLUMNS || places < view->places || for_history > left)
        return left;
    screen->stamps = alloc_array(roster->groups, places);
    screen->history = history_new(roster);
    return left - for_history;
}

void passes_prepare(struct screen *screen)
{
    const struct search *search = &screen->search;
    const bool is_first = search->aim != AIM_NEXT_PASS;
    if (is_first)
        screen->relief = relief_new(search->view, start_passes(screen));
    struct roster *roster = screen->roster;
    roster_follow(roster, search->centres);
    if (screen->history)
        history_record(screen->history, roster);
    relief_prepare(screen->relief, search->centres);

    const size_t unbounded =
        search->view->places - view_places_before(search->view, screen->bounded);
    if (!is_first && roster->groups > 1 && unbounded >= ROWS_FOR_GAPS * roster->count)
        screen->gaps = gaps_measure(roster, roster->points, roster->count, 1);
    if (is_first || unbounded)
        screen->sweeper = sweeper_new(roster, screen->gaps != NULL);
}

static void reassign_plainly(const struct screen *screen, struct contest *contest, pick_t row,
                             const int32_t *labels, struct pairs *moves)
{
    const size_t before = moves->count;
    plain_reassign_row(&screen->search, contest->block, contest->thread, row, labels, moves);
    contest->bounds.own_slots[row] =
        screen->roster->slots[moves->count > before ? moves->centres[before] : labels[row]];
    upkeep_forget(contest, row);
    contest->references += screen->roster->count;
}

/* These come first, so theirs are the only moves. */
static void reassign_far_rows(const struct screen *screen, const struct contest *contest,
                              const int32_t *labels, struct pairs *moves)
{
    const pick_t *rows = contest->rounded->far_rows;
    const size_t count = contest->rounded->far_count;
    if (count && !relief_take_far_rows(screen->relief, contest->block, contest->thread, rows, count,
                                       labels, moves))
        for (size_t i = 0; i < count; i++)
            plain_reassign_row(&screen->search, contest->block, contest->thread, rows[i], labels,
                               moves);
    for (size_t i = 0; i < count; i++) {
        contest->bounds.own_slots[rows[i]] = screen->roster->slots[MAX(labels[rows[i]], 0)];
        upkeep_forget(contest, rows[i]);
    }
    for (size_t i = 0; i < moves->count; i++)
        contest->bounds.own_slots[moves->rows[i]] = screen->roster->slots[moves->centres[i]];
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

static void set_labels(const struct contest *contest, int32_t *labels, struct pairs *moves)
{
    const struct roster_entry *entries = contest->roster->entries;
    const int32_t *slots = contest->bounds.own_slots;
    const size_t rows = contest->block->count;
    moves->count = 0;
    if (contest->roster->is_arranged)
        for (size_t row = 0; row < rows; row++)
            labels[row] = entries[slots[row]].id;
    else
        memcpy(labels, slots, rows * sizeof *labels);
}

/* With new bounds, the moves that were listed are not from the labels. */
static void list_moves_from_labels(const struct contest *contest, const int32_t *labels,
                                   struct pairs *moves)
{
    const size_t rows = contest->block->count;
    int32_t *nearest = (int32_t *)contest->candidates;
    int16_t *marks = contest->marks;
    set_labels(contest, nearest, moves);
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
    if (block->index >= screen->bounded)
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
                     int32_t *labels, struct pairs *moves)
{
    const struct screen *screen = (struct screen *)search;
    if (relief_take_block(screen->relief, block, thread, labels, moves))
        return;
    const struct roster *roster = screen->roster;
    struct contest *contest = &screen->contests[thread];
    contest_begin(contest, roster, search->centres, block, thread);
    contest->bounds = bounds_of(screen, contest);
    const bool are_kept = block->index < screen->bounded;
    const bool afresh = !are_kept || search->aim != AIM_NEXT_PASS;
    const bool sweeps = afresh && !sweeper_prefers_gaps(screen->sweeper, contest);
    const size_t unsure = sweeps   ? upkeep_make(contest, screen->sweeper, are_kept)
                          : afresh ? upkeep_by_gaps(contest, screen->gaps, labels)
                                   : upkeep_follow(contest, screen->history);

    reassign_far_rows(screen, contest, labels, moves);
    for (size_t i = 0; roster->any_far && i < unsure; i++) {
        const pick_t row = contest->contested[i];
        if (contest->reach[row] && roster->entries[contest->bounds.own_slots[row]].far)
            reassign_plainly(screen, contest, row, labels, moves);
    }
    if (unsure)
        take_leaders(screen, contest, contest_run(contest), labels, moves);
    if (afresh)
        sweeper_judge(screen->sweeper, contest);
    if (search->aim == AIM_ONLY_PASS)
        set_labels(contest, labels, moves);
    else if (sweeps)
        list_moves_from_labels(contest, labels, moves);
    relief_judge(screen->relief, block, contest->references);
}
