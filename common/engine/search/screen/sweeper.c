#include "common/engine/search/screen/sweeper.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search/screen/balls.h"
#include "common/engine/search/screen/bytes.h"
#include "common/engine/search/screen/shadows.h"

/* In steps of the tile for each row: keeping a panel's minima, and measuring the guess. */
#define MINIMA_STEPS 1.5
#define GUESS_STEPS 4
/* What the contest is expected to add to a sweep that gives only bounds. */
#define CONTEST_SHARE 0.2
/* A way may lose what so many blocks would cost the next. */
#define FIRST_CREDIT 0.5
#define MOST_CREDIT 4
/* Enough to keep a block's bounds in the cache. */
#define LEAST_GROUPS 32
#define MOST_GROUPS 128

enum way {
    BY_GAPS,
    BY_BALLS,
    BY_SHADOWS,
    BY_BYTES,
    IN_FULL,
};

struct account {
    enum way way;
    double credit;
} __attribute__((aligned(CACHE_LINE)));

struct sweeper {
    const struct roster *roster;
    struct balls balls;
    struct shadows *shadows;
    struct byte_centres bytes; /* made when a thread first takes that way, under the lock */
    pthread_mutex_t lock;
    double steps[IN_FULL + 1]; /* for each row; 0 if that way is shut */
    struct account *accounts;  /* for each thread */
};

static double sweep_steps(size_t centres, size_t words)
{
    return (double)centres / PANEL_LANES * ((double)words + MINIMA_STEPS);
}

static enum way first_open_way(const struct sweeper *sweeper, enum way way)
{
    while (sweeper->steps[way] == 0)
        way++;
    return way;
}

static struct account take_way(struct sweeper *sweeper, enum way way)
{
    pthread_mutex_lock(&sweeper->lock);
    if (way == BY_BYTES && !sweeper->bytes.points.values)
        sweeper->bytes = bytes_new(sweeper->roster);
    pthread_mutex_unlock(&sweeper->lock);
    return (struct account){way, FIRST_CREDIT};
}

/* Each group costs every row a little, and each centre in it costs the rows that are unsure. */
size_t sweeper_groups(const struct lattice *lattice, size_t centres)
{
    return clamp_size((size_t)sqrt((double)(centres * lattice->words) / 6), LEAST_GROUPS,
                      MOST_GROUPS);
}

struct sweeper *sweeper_new(const struct roster *roster, bool has_gaps)
{
    const size_t k = roster->count, words = roster->points.words;
    const unsigned threads = roster->lattice->view->threads;
    struct sweeper *sweeper = alloc_zeroed(1, sizeof *sweeper);
    sweeper->roster = roster;
    pthread_mutex_init(&sweeper->lock, NULL);
    double *steps = sweeper->steps;
    steps[BY_GAPS] = has_gaps ? (double)roster->groups : 0;
    steps[IN_FULL] = sweep_steps(k, words);
    if (roster->has_leaves) {
        const struct balls balls = sweeper->balls = balls_new(roster);
        steps[BY_BALLS] = sweep_steps(balls.count, words) + (double)balls.leaf * GUESS_STEPS;
    }
    if (bytes_suit(roster))
        steps[BY_BYTES] = steps[IN_FULL] / 2 + (double)words / 2 + GUESS_STEPS;
    sweeper->shadows = shadows_new(roster);
    if (sweeper->shadows) {
        const size_t axes = shadows_axes(sweeper->shadows);
        steps[BY_SHADOWS] = sweep_steps(axes, words) + sweep_steps(k, axes / 2) + GUESS_STEPS;
    }
    sweeper->accounts = alloc_array(threads, sizeof *sweeper->accounts);
    for (unsigned t = 0; t < threads; t++)
        sweeper->accounts[t] = take_way(sweeper, first_open_way(sweeper, BY_GAPS));
    return sweeper;
}

void sweeper_free(struct sweeper *sweeper)
{
    if (!sweeper)
        return;
    balls_free(sweeper->balls);
    shadows_free(sweeper->shadows);
    points_free(sweeper->bytes.points);
    pthread_mutex_destroy(&sweeper->lock);
    free(sweeper->accounts);
    free(sweeper);
}

bool sweeper_prefers_gaps(const struct sweeper *sweeper, const struct contest *contest)
{
    return sweeper->accounts[contest->thread].way == BY_GAPS;
}

static struct swept ready_to_sweep(struct contest *contest)
{
    const struct roster *roster = contest->roster;
    struct swept *swept = &contest->swept;
    swept->groups = contest->bounds.lower;
    swept->group_size = roster_group_size(roster);
    swept->places = contest->bounds.places;
    swept->lookahead = lattice_after(roster->lattice, contest->block);
    const size_t words = sweep_scratch(roster->points.words, roster->groups, swept->group_size);
    if (words > contest->sweep_capacity) {
        free(swept->scratch);
        swept->scratch = alloc_array(contest->sweep_capacity = words, sizeof *swept->scratch);
    }
    return *swept;
}

void sweeper_sweep(const struct sweeper *sweeper, struct contest *contest, int16_t *above)
{
    const enum way way = sweeper->accounts[contest->thread].way;
    const struct kernel *kernel = contest->kernel;
    const struct roster *roster = contest->roster;
    const struct points rows = contest->rounded->points;
    const struct swept swept = ready_to_sweep(contest);
    const pick_t *guessed = contest->every_row;
    size_t count = swept.places;
    if (way == BY_BALLS) {
        balls_sweep(&sweeper->balls, contest, above);
        count = 0;
    } else if (way == BY_SHADOWS) {
        shadows_sweep(sweeper->shadows, contest);
    } else if (way == BY_BYTES) {
        kernel->sweep_bytes(rows, sweeper->bytes, roster->count, swept);
    } else {
        kernel->sweep(rows, roster->doubled, roster->count, swept);
        kernel->add_bounds(swept.nearest, NULL, 1, swept.places, above);
        guessed = contest->picks; /* only where there may be a tie */
        count = kernel->select_less(swept.second, above, contest->block->count, contest->picks);
    }
    kernel->distance_above(rows, guessed, count, roster->doubled, swept.slots, above);
    for (size_t row = 0; roster->any_far && row < contest->block->count; row++)
        if (roster->entries[swept.slots[row]].far)
            above[row] = BOUND_UNKNOWN;
}

void sweeper_judge(struct sweeper *sweeper, const struct contest *contest)
{
    struct account *account = &sweeper->accounts[contest->thread];
    if (account->way == IN_FULL)
        return;
    const enum way next = first_open_way(sweeper, account->way + 1);
    const double rival = sweeper->steps[next] * (next == IN_FULL ? 1 : 1 + CONTEST_SHARE);
    const double spent =
        sweeper->steps[account->way] + (double)contest->tile_steps / (double)contest->block->count;
    account->credit = MIN(account->credit + 1 - spent / rival, MOST_CREDIT);
    if (account->credit < 0)
        *account = take_way(sweeper, next);
}
