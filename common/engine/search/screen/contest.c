#include "common/engine/search/screen/contest.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* Covers the kernels' square roots, with enough to spare for the reference's own rounding. */
#define MARGIN_SPARE 0.05
/* Below one contested row in this many, going down their list beats comparing the whole block. */
#define FEW_CONTESTED 8
/* In steps of the tile: */
#define GAP_TEST_COST 4
#define TILE_OVERHEAD 7
#define MOST_GAP_CREDIT 20000

void contest_init(struct contest *contest, const struct view *view)
{
    const size_t block_rows = view->block_rows, listed = block_rows + KERNEL_SPARE;
    *contest = (struct contest){
        .reach = alloc_cleared(block_rows, sizeof *contest->reach),
        .contested = alloc_array(listed, sizeof *contest->contested),
        .leaders = alloc_array(block_rows, sizeof *contest->leaders),
        .least = alloc_cleared(block_rows, sizeof *contest->least),
        .marks = alloc_cleared(block_rows, sizeof *contest->marks),
        .spare = alloc_cleared(block_rows, sizeof *contest->spare),
        .swept = {alloc_array(block_rows, sizeof(int32_t)),
                  alloc_array(block_rows, sizeof(int16_t)),
                  alloc_array(block_rows, sizeof(int16_t))},
        .picks = alloc_array(listed, sizeof *contest->picks),
        .candidates = alloc_array(listed * PANEL_LANES, sizeof *contest->candidates),
        .every_row = alloc_array(block_rows, sizeof *contest->every_row),
        .no_slots = alloc_array(block_rows, sizeof *contest->no_slots),
    };
    for (size_t row = 0; row < block_rows; row++)
        contest->every_row[row] = (pick_t)row;
    memset(contest->no_slots, NO_SLOT, block_rows * sizeof *contest->no_slots);
    duels_init(&contest->duels, block_rows);
}

void contest_free(struct contest *contest)
{
    free(contest->reach);
    free(contest->contested);
    free(contest->leaders);
    free(contest->least);
    free(contest->marks);
    free(contest->spare);
    free(contest->swept.slots);
    free(contest->swept.nearest);
    free(contest->swept.second);
    free(contest->swept.scratch);
    free(contest->picks);
    free(contest->candidates);
    free(contest->every_row);
    free(contest->no_slots);
    free(contest->lower);
    duels_free(&contest->duels);
}

void contest_begin(struct contest *contest, const struct roster *roster,
                   const struct centres *centres, const struct block *block, unsigned thread)
{
    contest->roster = roster;
    contest->centres = centres;
    contest->block = block;
    contest->kernel = centres->view->engine.kernel;
    contest->thread = thread;
    contest->references = contest->tile_steps = 0;
    contest->rounded = lattice_block(roster->lattice, block, thread);
    const double error = contest->rounded->error + roster->error;
    contest->margin = (int16_t)ceil(2 * error + MARGIN_SPARE);
}

static size_t bound_count(const struct contest *contest)
{
    return contest->roster->groups * block_places(contest->block);
}

int16_t *contest_scratch_bounds(struct contest *contest)
{
    return contest->lower = alloc_reserve(contest->lower, &contest->lower_capacity,
                                          bound_count(contest), sizeof *contest->lower);
}

int16_t *contest_no_bounds(struct contest *contest)
{
    return memset(contest_scratch_bounds(contest), 0,
                  bound_count(contest) * sizeof *contest->lower);
}

void contest_set_reach(const struct contest *contest, const int16_t *upper)
{
    contest->kernel->add_bounds(upper, NULL, contest->margin, block_places(contest->block),
                                contest->reach);
}

void contest_leave_only(struct contest *contest, size_t count)
{
    int16_t *reach = contest->reach, *fewer = contest->spare;
    memset(fewer, 0, contest->bounds.places * sizeof *fewer);
    for (const pick_t *row = contest->contested; row < contest->contested + count; row++)
        fewer[*row] = reach[*row];
    contest->reach = fewer;
    contest->spare = reach;
}

void contest_new_pass(struct contest *contest)
{
    contest->gap_credit = MOST_GAP_CREDIT;
}

/* What it costs to measure a row against a group. */
static size_t steps_for_group(const struct roster *roster)
{
    return TILE_OVERHEAD + roster->group_panels * roster->panels.steps;
}

/* Takes off the list of picks the rows that the gap to the group rules out. */
static size_t apply_gaps(struct contest *contest, size_t group, size_t count)
{
    const struct bounds bounds = contest->bounds;
    const int16_t *gaps = bounds.gaps + group * bounds.gap_count, *reach = contest->reach;
    int16_t *lower = bounds.lower + group * bounds.places;
    pick_t *picks = contest->picks;
    for (size_t i = 0; i < count; i++) {
        const pick_t row = picks[i];
        lower[row] = (int16_t)(gaps[bounds.gap_keys[row]] - bounds.upper[row]);
    }
    const size_t kept = contest->kernel->select_less(lower, reach, contest->block->count, picks);

    const size_t saved = (count - kept) * steps_for_group(contest->roster);
    contest->gap_credit += (int64_t)saved - (int64_t)(count * GAP_TEST_COST);
    contest->gap_credit = MIN(contest->gap_credit, MOST_GAP_CREDIT);
    return kept;
}

/* Lists the rows that have some other centre within reach, and leaves its distance in `least`. */
static size_t scan(struct contest *contest)
{
    const struct kernel *kernel = contest->kernel;
    const struct bounds bounds = contest->bounds;
    const size_t rows = contest->block->count;
    const pick_t *picks = contest->picks;
    struct lookahead lookahead = lattice_after(contest->roster->lattice, contest->block);
    memcpy(contest->least, contest->reach, bounds.places * sizeof *contest->least);
    for (size_t group = 0; group < contest->roster->groups; group++) {
        int16_t *lower = bounds.lower + group * bounds.places;
        size_t count = kernel->select_less(lower, contest->reach, rows, contest->picks);
        if (count && bounds.gaps && contest->gap_credit > 0)
            count = apply_gaps(contest, group, count);
        if (count == 0)
            continue;
        contest->tile_steps += count * steps_for_group(contest->roster);
        kernel->nearest_other(contest->rounded->points, contest->picks, count,
                              roster_group(contest->roster, group), bounds.own_slots, lower,
                              &lookahead);
        for (size_t i = 0; bounds.stamps && i < count; i++)
            bounds.stamps[group * bounds.places + picks[i]] = bounds.now;
        kernel->loosen(lower, 0, bounds.places, contest->least);
    }
    return kernel->select_less(contest->least, contest->reach, rows, contest->contested);
}

/* Narrows each contested row's reach to the margin of its best centre. */
static void open_contests(const struct contest *contest, size_t count)
{
    const struct contest own = *contest;
    for (size_t i = 0; i < count; i++) {
        const pick_t row = own.contested[i];
        const int upper = own.bounds.upper[row];
        const int reach = MIN(MIN(own.least[row] + 1, upper) + own.margin, BOUND_UNKNOWN);
        own.reach[row] = (int16_t)reach;
        own.leaders[row] =
            (struct leader){.slot = upper <= reach ? own.bounds.own_slots[row] : NO_SLOT};
    }
}

/* Beyond this many rivals, the plain way is quicker than the duels. */
static size_t crowd_size(const struct roster *roster)
{
    return MIN(8 + roster->count / (roster->remainders.values ? 2 : 32), UINT16_MAX);
}

static void enter_candidates(struct contest *contest, size_t count)
{
    const struct roster_entry *entries = contest->roster->any_far ? contest->roster->entries : NULL;
    const struct candidate *candidates = contest->candidates;
    const size_t crowd = crowd_size(contest->roster);
    struct leader *leaders = contest->leaders;
    for (size_t i = 0; i < count; i++) {
        struct leader *leader = &leaders[candidates[i].row];
        if ((entries && entries[candidates[i].slot].far) || leader->rivals == crowd) {
            leader->doubtful = true;
            contest->reach[candidates[i].row] = 0;
        } else if (leader->slot == NO_SLOT) {
            leader->slot = candidates[i].slot;
            leader->score = candidates[i].score;
        } else {
            leader->rivals++;
            duels_enter(contest, candidates[i]);
        }
    }
}

/* Lists the rows with a centre of this group within reach, as select_less() does. */
static size_t pick_contested(const struct contest *contest, const int16_t *lower, size_t contested)
{
    const size_t rows = contest->block->count;
    const int16_t *reach = contest->reach;
    const pick_t *all = contest->contested;
    pick_t *picks = contest->picks;
    if (contested * FEW_CONTESTED > rows)
        return contest->kernel->select_less(lower, reach, rows, picks);
    size_t count = 0;
    for (size_t i = 0; i < contested; i++) {
        const pick_t row = picks[count] = all[i];
        count += lower[row] < reach[row];
    }
    picks_pad(picks, count);
    return count;
}

static void contest_group(struct contest *contest, size_t group, size_t contested)
{
    int16_t *lower = contest->bounds.lower + group * contest->bounds.places;
    const pick_t *picks = contest->picks;
    const size_t count = pick_contested(contest, lower, contested);
    for (size_t i = 0; i < count; i++)
        lower[picks[i]] = BOUND_UNKNOWN;
    contest->tile_steps += count * steps_for_group(contest->roster);
    const struct panels panels = roster_group(contest->roster, group);
    for (size_t p = 0; count && p < panels.count; p++)
        enter_candidates(contest, contest->kernel->within_reach(
                                      contest->rounded->points, picks, count,
                                      panels_slice(panels, p, 1), contest->bounds.own_slots,
                                      contest->reach, lower, contest->candidates));
}

size_t contest_run(struct contest *contest)
{
    const size_t count = scan(contest);
    open_contests(contest, count);
    for (size_t group = 0; count && group < contest->roster->groups; group++)
        contest_group(contest, group, count);
    duels_settle(contest);
    return count;
}
