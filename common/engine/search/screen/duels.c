/* Deciding between the centres that the screen could not tell apart for a row.
 *
 * The reference distance has the last word, but it must fetch the row from memory. So first each
 * candidate gets a sharper score from the row's point, which is in the cache.
 *
 * In lattice units, let the row be x = p + a, with p its point and |a| <= e. Let the centre be
 * c = q + r + b, with q its point, r its remainder and |b| <= sqrt(d) / (2 REMAINDER_SCALE).
 * Leaving out |x|^2, which all candidates share, the squared distance is |c|^2 - 2 x.c. That
 * differs from |c|^2 - 2 p.(q + r) by 2 a.c + 2 p.b, so by at most 2 e |c| + 2 POINT_RADIUS |b|.
 * This is far less than the screen's margin where it matters most: in wide, noisy data, whose
 * centres are short. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search/screen/contest.h"
#include "common/engine/view/distance.h"

/* Over 10^-7 of any squared distance, which covers all rounding here and in the reference. */
#define SCORE_SPARE 128

void duels_init(struct duels *duels, size_t block_rows)
{
    const size_t capacity = 2 * block_rows, padded = capacity + KERNEL_SPARE;
    *duels = (struct duels){
        .entrants = alloc_array(padded, sizeof *duels->entrants),
        .capacity = capacity,
        .low = alloc_array(padded, sizeof *duels->low),
        .high = alloc_array(padded, sizeof *duels->high),
        .products = alloc_array(2 * padded, sizeof *duels->products),
        .best = alloc_array(block_rows, sizeof *duels->best),
        .rivals = alloc_array(block_rows, sizeof *duels->rivals),
        .pairs = pairs_new(1, capacity),
    };
}

void duels_free(struct duels *duels)
{
    free(duels->entrants);
    free(duels->low);
    free(duels->high);
    free(duels->products);
    free(duels->best);
    free(duels->rivals);
    pairs_free(duels->pairs, 1);
}

void duels_enter(struct contest *contest, struct candidate rival)
{
    struct duels *duels = &contest->duels;
    struct leader *leader = &contest->leaders[rival.row];
    if (!leader->in_duel)
        duels->entrants[duels->count++] =
            (struct candidate){rival.row, leader->slot, leader->score};
    leader->in_duel = true;
    duels->entrants[duels->count++] = rival;
    if (duels->count + 2 > duels->capacity)
        duels_settle(contest);
}

static void lose(const struct contest *contest, struct candidate loser)
{
    if (loser.slot != contest->bounds.own_slots[loser.row])
        contest_cover(contest, loser.row, loser.slot, score_root(loser.score));
}

static void lead(const struct contest *contest, struct candidate winner)
{
    struct leader *leader = &contest->leaders[winner.row];
    leader->slot = winner.slot;
    leader->score = winner.score;
    leader->in_duel = false;
}

/* Drops each entrant whose low is above a rival's high, and then each that has no rival left. */
static void eliminate(struct contest *contest, const double *low, const double *high)
{
    struct duels *duels = &contest->duels;
    const struct duels own = *duels;
    for (size_t i = 0; i < own.count; i++) {
        own.best[own.entrants[i].row] = INFINITY;
        own.rivals[own.entrants[i].row] = 0;
    }
    for (size_t i = 0; i < own.count; i++)
        own.best[own.entrants[i].row] = MIN(high[i], own.best[own.entrants[i].row]);
    for (size_t i = 0; i < own.count; i++)
        own.rivals[own.entrants[i].row] += low[i] <= own.best[own.entrants[i].row];
    duels->count = 0;
    for (size_t i = 0; i < own.count; i++) {
        const struct candidate entrant = own.entrants[i];
        if (low[i] > own.best[entrant.row])
            lose(contest, entrant);
        else if (own.rivals[entrant.row] == 1)
            lead(contest, entrant);
        else
            own.entrants[duels->count++] = entrant;
    }
}

static void judge_by_remainders(struct contest *contest)
{
    const struct duels duels = contest->duels;
    const struct roster *roster = contest->roster;
    int32_t *coarse = duels.products, *fine = coarse + round_up(duels.count, 4);
    for (size_t i = 0; i < 4; i++)
        duels.entrants[duels.count + i] = duels.entrants[0];
    contest->kernel->products(contest->rounded->points, duels.entrants, duels.count,
                              roster->doubled, coarse);
    contest->kernel->products(contest->rounded->points, duels.entrants, duels.count,
                              roster->remainders, fine);
    const double row_error = contest->rounded->error;
    const double fixed =
        2.0 * POINT_RADIUS * lattice_worst_error(roster->lattice) / REMAINDER_SCALE + SCORE_SPARE;
    for (size_t i = 0; i < duels.count; i++) {
        const struct roster_entry *centre = &roster->entries[duels.entrants[i].slot];
        const double score = centre->norm + coarse[i] - fine[i] * (2.0 / REMAINDER_SCALE);
        const double error = 2 * row_error * centre->length + fixed;
        duels.low[i] = score - error;
        duels.high[i] = score + error;
    }
    eliminate(contest, duels.low, duels.high);
}

static void judge_by_reference(struct contest *contest)
{
    const struct duels *duels = &contest->duels;
    struct pairs pairs = *duels->pairs;
    for (size_t i = 0; i < duels->count; i++)
        pairs_add(&pairs, duels->entrants[i].row,
                  contest->roster->entries[duels->entrants[i].slot].id, 0);
    distance_of_pairs(contest->centres, contest->block, pairs.rows, pairs.centres, pairs.count,
                      pairs.distances);
    contest->references += pairs.count;
    eliminate(contest, pairs.distances, pairs.distances);
}

static void judge_by_index(struct contest *contest)
{
    const struct duels *duels = &contest->duels;
    for (size_t i = 0; i < duels->count; i++)
        duels->low[i] = contest->roster->entries[duels->entrants[i].slot].id;
    eliminate(contest, duels->low, duels->low);
}

void duels_settle(struct contest *contest)
{
    if (contest->duels.count && contest->roster->remainders.values)
        judge_by_remainders(contest);
    if (contest->duels.count)
        judge_by_reference(contest);
    if (contest->duels.count)
        judge_by_index(contest);
}
