#include "common/engine/screen/contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/distance.h"

/* Covers the kernels' square roots, with enough to spare for the reference's own rounding. */
#define MARGIN_SPARE 0.05
#define NOT_MEASURED (-1.0)

void contest_init(struct contest *contest, size_t block_rows)
{
    const size_t listed = block_rows + KERNEL_SPARE;
    *contest = (struct contest){
        .reach = alloc_cleared(block_rows, sizeof *contest->reach),
        .own_slots = alloc_array(block_rows, sizeof *contest->own_slots),
        .contested = alloc_array(listed, sizeof *contest->contested),
        .leaders = alloc_array(block_rows, sizeof *contest->leaders),
        .least = alloc_cleared(block_rows, sizeof *contest->least),
        .picks = alloc_array(listed, sizeof *contest->picks),
        .candidates = alloc_array(listed * PANEL_WIDTH, sizeof *contest->candidates),
        .duels = pairs_new(1, 2 * block_rows),
        .challengers = alloc_array(block_rows, sizeof *contest->challengers),
        .duel_capacity = block_rows,
    };
}

void contest_free(struct contest *contest)
{
    free(contest->reach);
    free(contest->own_slots);
    free(contest->contested);
    free(contest->leaders);
    free(contest->least);
    free(contest->picks);
    free(contest->candidates);
    pairs_free(contest->duels, 1);
    free(contest->challengers);
    free(contest->lower);
}

void contest_begin(struct contest *contest, const struct roster *roster,
                   const struct centres *centres, const struct block *block, unsigned thread)
{
    contest->roster = roster;
    contest->centres = centres;
    contest->block = block;
    contest->thread = thread;
    contest->rounded = lattice_block(roster->lattice, block, thread);
    const double error = sqrt(contest->rounded->squared_error) + roster->error;
    contest->margin = (int16_t)ceil(2 * error + MARGIN_SPARE);
}

int16_t *contest_no_bounds(struct contest *contest)
{
    const size_t count = contest->roster->groups * block_places(contest->block);
    contest->lower =
        alloc_reserve(contest->lower, &contest->lower_capacity, count, sizeof *contest->lower);
    return memset(contest->lower, 0, count * sizeof *contest->lower);
}

static const struct kernel *kernel_of(const struct contest *contest)
{
    return contest->centres->view->engine.kernel;
}

static int16_t root(int32_t score)
{
    return (int16_t)sqrtf((float)score);
}

/* Lists the rows for which some other centre is within reach, and leaves its distance in `least`.
 */
static size_t scan(struct contest *contest, struct bounds bounds)
{
    const struct kernel *kernel = kernel_of(contest);
    const size_t rows = contest->block->rows.rows;
    memcpy(contest->least, contest->reach, bounds.places * sizeof *contest->least);
    for (size_t group = 0; group < contest->roster->groups; group++) {
        int16_t *lower = bounds.lower + group * bounds.places;
        const size_t count = kernel->select_less(lower, contest->reach, rows, contest->picks);
        if (count == 0)
            continue;
        kernel->nearest_other(contest->rounded->points, contest->picks, count,
                              roster_group(contest->roster, group), contest->own_slots, lower);
        kernel->loosen(lower, 0, bounds.places, contest->least);
    }
    return kernel->select_less(contest->least, contest->reach, rows, contest->contested);
}

/* Narrows each contested row's reach to the margin of its best centre, and shuts out the others. */
static void open_contests(struct contest *contest, struct bounds bounds, size_t count)
{
    const struct contest own = *contest;
    memset(own.reach, 0, bounds.places * sizeof *own.reach);
    for (size_t i = 0; i < count; i++) {
        const pick_t row = own.contested[i];
        const int upper = bounds.upper[row];
        const int reach = MIN(MIN(own.least[row] + 1, upper) + own.margin, BOUND_UNKNOWN);
        own.reach[row] = (int16_t)reach;
        own.leaders[row] = (struct leader){.slot = upper <= reach ? own.own_slots[row] : NO_SLOT,
                                           .distance = (int16_t)(upper - 1),
                                           .reference = NOT_MEASURED};
    }
}

static void duel(struct contest *contest, struct bounds bounds, struct candidate challenger,
                 double reference)
{
    const int32_t *ids = contest->roster->ids;
    struct leader *leader = &contest->leaders[challenger.row];
    struct leader loser = {challenger.slot, root(challenger.score), leader->doubtful, reference};
    if (reference < leader->reference ||
        (reference == leader->reference && ids[challenger.slot] < ids[leader->slot])) {
        const struct leader winner = loser;
        loser = *leader;
        *leader = winner;
    }
    if (loser.slot != contest->own_slots[challenger.row])
        bounds_cover(bounds, contest->roster, challenger.row, loser.slot, loser.distance);
}

/* Measures the waiting challengers and their leaders together, so that the rows can be fetched
 * ahead. A leader comes just before its first challenger, while the row is in the cache. */
static void settle_duels(struct contest *contest, struct bounds bounds)
{
    struct pairs duels = *contest->duels;
    const int32_t *ids = contest->roster->ids;
    for (size_t i = 0; i < contest->challenger_count; i++) {
        const struct candidate challenger = contest->challengers[i];
        struct leader *leader = &contest->leaders[challenger.row];
        if (leader->reference == NOT_MEASURED) {
            pairs_add(&duels, challenger.row, ids[leader->slot], 0);
            leader->reference = INFINITY;
        }
        pairs_add(&duels, challenger.row, ids[challenger.slot], 0);
    }
    distance_of_pairs(contest->centres, contest->block, contest->thread, duels.rows, duels.centres,
                      duels.count, duels.distances);
    const double *measured = duels.distances;
    for (size_t i = 0; i < contest->challenger_count; i++) {
        struct leader *leader = &contest->leaders[contest->challengers[i].row];
        if (leader->reference == INFINITY)
            leader->reference = *measured++;
        duel(contest, bounds, contest->challengers[i], *measured++);
    }
    contest->challenger_count = 0;
}

static void enter_candidates(struct contest *contest, struct bounds bounds, size_t count)
{
    const struct roster *roster = contest->roster;
    const bool any_far = roster->any_far;
    for (size_t i = 0; i < count; i++) {
        const struct candidate candidate = contest->candidates[i];
        struct leader *leader = &contest->leaders[candidate.row];
        if (any_far && roster->far[roster->ids[candidate.slot]]) {
            leader->doubtful = true;
        } else if (leader->slot == NO_SLOT) {
            leader->slot = candidate.slot;
            leader->distance = root(candidate.score);
        } else {
            contest->challengers[contest->challenger_count++] = candidate;
            if (contest->challenger_count == contest->duel_capacity)
                settle_duels(contest, bounds);
        }
    }
}

static void contest_group(struct contest *contest, struct bounds bounds, size_t group)
{
    const struct kernel *kernel = kernel_of(contest);
    int16_t *lower = bounds.lower + group * bounds.places;
    const size_t count =
        kernel->select_less(lower, contest->reach, contest->block->rows.rows, contest->picks);
    for (size_t i = 0; i < count; i++)
        lower[contest->picks[i]] = BOUND_UNKNOWN;
    const struct panels panels = roster_group(contest->roster, group);
    for (size_t p = 0; count && p < panels.count; p++) {
        const struct panels panel =
            roster_panels(contest->roster, (size_t)panels.first_slot / PANEL_WIDTH + p, 1);
        enter_candidates(contest, bounds,
                         kernel->within_reach(contest->rounded->points, contest->picks, count,
                                              panel, contest->own_slots, contest->reach, lower,
                                              contest->candidates));
    }
}

size_t contest_run(struct contest *contest, struct bounds bounds)
{
    const size_t count = scan(contest, bounds);
    if (count == 0)
        return 0;
    open_contests(contest, bounds, count);
    for (size_t group = 0; group < contest->roster->groups; group++)
        contest_group(contest, bounds, group);
    settle_duels(contest, bounds);
    return count;
}
