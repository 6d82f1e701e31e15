/* The screen in seeding. A row's upper bound is the distance to its seed, rounded up, and only the
 * new centres that may come nearer than that are measured by the reference. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/distance.h"
#include "common/engine/plain.h"
#include "common/engine/screen/gaps.h"
#include "common/engine/screen/screen_state.h"

/* Gaps are measured while there are this many rows for each seed. */
#define ROWS_FOR_GAPS 16

static void remember_seeds(struct screen *screen)
{
    const struct points added = screen->roster->points;
    const size_t length = 2 * added.words, older = screen->seed_count;
    struct points *seeds = &screen->seeds;
    screen->seed_count += screen->roster->count;
    if (screen->seed_count > screen->seed_capacity) {
        const size_t capacity = screen->seed_capacity = 2 * screen->seed_count;
        seeds->words = added.words;
        seeds->values =
            alloc_resize(seeds->values, capacity * length + KERNEL_SPARE, sizeof *seeds->values);
        seeds->norms = alloc_resize(seeds->norms, capacity, sizeof *seeds->norms);
    }
    for (size_t slot = 0; slot < screen->roster->count; slot++) {
        const struct points seed =
            points_from(*seeds, older + (size_t)screen->roster->entries[slot].id);
        memcpy(seed.values, points_from(added, slot).values, length * sizeof *added.values);
        *seed.norms = added.norms[slot];
    }
}

void seeds_prepare(struct screen *screen)
{
    const struct search *search = &screen->search;
    if (search->aim == AIM_FIRST_SEEDS)
        screen->seed_count = 0;
    for (unsigned t = 0; t < search->view->threads; t++)
        contest_new_pass(&screen->contests[t]);
    free(screen->gaps);
    screen->gaps = NULL;
    screen->gap_count = screen->seed_count;
    const bool with_gaps =
        search->aim == AIM_MORE_SEEDS && screen->seed_count * ROWS_FOR_GAPS <= search->view->rows;
    roster_free(screen->roster);
    screen->roster = roster_new(&screen->lattice, search->centres,
                                (struct roster_plan){SCRATCH_GROUPS, .arranged = with_gaps});
    roster_follow(screen->roster, search->centres);
    /* Here upper bounds are on true distances, so allow for rounding the row and its seed. */
    if (with_gaps)
        screen->gaps = gaps_measure(screen->roster, screen->seeds, screen->seed_count,
                                    (int)ceil(2 * lattice_worst_error(&screen->lattice)));
    if (search->aim != AIM_TRIALS)
        remember_seeds(screen);
}

/* Each of these lists the pairs that are worth the reference distance. */

static void list_for_one_seed(const struct screen *screen, struct contest *contest,
                              const int16_t *upper, const int32_t *seeds, struct pairs *hits)
{
    const struct kernel *kernel = screen->search.view->engine.kernel;
    const size_t rows = contest->block->rows.rows, places = block_places(contest->block);
    int16_t *distances = contest->least;
    memset(distances, 0, places * sizeof *distances);
    if (screen->search.aim != AIM_FIRST_SEEDS) {
        int16_t *limits = contest_no_bounds(contest);
        if (screen->gaps)
            kernel->look_up(screen->gaps, seeds, places, distances);
        kernel->add_bounds(contest->reach, upper, 0, places, limits);
        const size_t count = kernel->select_less(distances, limits, rows, contest->picks);
        memcpy(distances, contest->reach, places * sizeof *distances);
        kernel->distance_above(contest->rounded->points, contest->picks, count,
                               screen->roster->doubled, NULL, distances);
    }
    hits->count = kernel->select_less(distances, contest->reach, rows, hits->rows);
    memset(hits->centres, 0, hits->count * sizeof *hits->centres);
}

static void list_for_trials(const struct screen *screen, struct contest *contest,
                            struct pairs *hits)
{
    const struct kernel *kernel = screen->search.view->engine.kernel;
    int16_t *unused = contest_no_bounds(contest);
    const size_t rows =
        kernel->select_less(unused, contest->reach, contest->block->rows.rows, contest->picks);
    const size_t count = kernel->within_reach(contest->rounded->points, contest->picks, rows,
                                              roster_group(screen->roster, 0), contest->no_slots,
                                              contest->reach, unused, contest->candidates);
    for (size_t i = 0; i < count; i++)
        pairs_add(hits, contest->candidates[i].row, contest->candidates[i].slot, 0);
}

/* Returns how many rows it has left at the start of `contested`, to be measured the plain way. */
static size_t list_for_many_seeds(const struct screen *screen, struct contest *contest,
                                  int16_t *upper, const int32_t *seeds, struct pairs *hits)
{
    contest->bounds = (struct bounds){contest->no_slots,          upper,
                                      contest_no_bounds(contest), block_places(contest->block),
                                      .gaps = screen->gaps,       .gap_count = screen->gap_count,
                                      .gap_keys = seeds};
    const size_t count = contest_run(contest);
    size_t doubtful = 0;
    for (size_t i = 0; i < count; i++) {
        const pick_t row = contest->contested[i];
        if (contest->leaders[row].doubtful)
            contest->contested[doubtful++] = row;
        else if (contest->leaders[row].slot != NO_SLOT)
            pairs_add(hits, row, screen->roster->entries[contest->leaders[row].slot].id, 0);
    }
    return doubtful;
}

static void keep_true_hits(const struct contest *contest, const double *standing,
                           struct pairs *hits)
{
    struct pairs kept = *hits;
    distance_of_pairs(contest->centres, contest->block, kept.rows, kept.centres, kept.count,
                      kept.distances);
    kept.count = 0;
    for (size_t i = 0; i < hits->count; i++)
        if (kept.distances[i] < standing[kept.rows[i]])
            pairs_add(&kept, kept.rows[i], kept.centres[i], kept.distances[i]);
    hits->count = kept.count;
}

void seeds_challenge(struct search *search, const struct block *block, unsigned thread,
                     struct standing standing, struct pairs *hits)
{
    const struct screen *screen = (struct screen *)search;
    struct contest *contest = &screen->contests[thread];
    contest_begin(contest, screen->roster, search->centres, block, thread);
    const struct lattice_block *rounded = contest->rounded;
    const size_t places = block_places(block);
    int16_t *upper = screen->upper + block->first;
    for (size_t row = 0; search->aim == AIM_FIRST_SEEDS && row < places; row++)
        upper[row] = BOUND_UNKNOWN;
    search->view->engine.kernel->add_bounds(upper, NULL, (int16_t)(contest->margin + 1), places,
                                            contest->reach);
    for (size_t i = 0; i < rounded->far_count; i++)
        contest->reach[rounded->far_rows[i]] = 0;

    size_t doubtful = 0;
    if (search->aim == AIM_TRIALS)
        list_for_trials(screen, contest, hits);
    else if (screen->roster->count == 1)
        list_for_one_seed(screen, contest, upper, standing.seeds, hits);
    else
        doubtful = list_for_many_seeds(screen, contest, upper, standing.seeds, hits);
    keep_true_hits(contest, standing.distances, hits);
    for (size_t i = 0; i < doubtful; i++)
        plain_challenge_row(search, block, thread, contest->contested[i], standing, hits);
    for (size_t i = 0; i < rounded->far_count; i++)
        plain_challenge_row(search, block, thread, rounded->far_rows[i], standing, hits);

    const double scale = screen->lattice.scale;
    for (size_t i = 0; search->aim != AIM_TRIALS && i < hits->count; i++) {
        const double distance = sqrt(hits->distances[i]) * scale;
        upper[hits->rows[i]] = (int16_t)(MIN(distance, BOUND_UNKNOWN - 1) + 1);
    }
}
