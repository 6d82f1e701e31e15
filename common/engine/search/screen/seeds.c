/* The screen in seeding. A row's upper bound is the distance to its seed, rounded up, and only the
 * new centres that may come nearer than that are measured by the reference. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/plain.h"
#include "common/engine/search/screen/gaps.h"
#include "common/engine/search/screen/screen_state.h"

/* Gaps are measured while there are this many rows for each seed. */
#define ROWS_FOR_GAPS 16
/* For several seeds, a sweep is quicker unless they are many or wide. */
#define LEAST_SEEDS_FOR_GAPS 256
#define LEAST_COLUMNS_FOR_GAPS 48
/* With no more than this, measuring one row in so many the plain way beats a contest. */
#define FEW_UNSURE 16
#define FEW_SEED_VALUES 1024
/* The sketch costs about as much as this many passes, so it is made after them. */
#define SEEDS_FOR_SKETCH 12
/* What gets past a scan is fetched from memory, and a row this short costs no more than its point.
 */
#define SHORT_ROW 48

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

void seeds_forget(struct screen *screen)
{
    free(screen->seeds.values);
    free(screen->seeds.norms);
    sketch_free(screen->sketch);
    clumps_free(screen->clumps);
    screen->clumps = NULL;
    screen->seeds = (struct points){0};
    screen->seed_count = screen->seed_capacity = 0;
    screen->sketch = NULL;
}

/* For a single seed, this beats picking rows by the gaps. */
static bool scans_every_row(const struct screen *screen)
{
    return screen->sketch || screen->clumps;
}

static void measure_gaps(struct screen *screen)
{
    /* Upper bounds here are on true distances, so allow for rounding the row and its seed. */
    const int allowance = (int)ceil(2 * lattice_worst_error(&screen->lattice));
    screen->gaps = gaps_measure(screen->roster, screen->seeds, screen->seed_count, allowance);
    screen->gap_count = screen->seed_count;
    for (unsigned t = 0; t < screen->search.view->threads; t++)
        contest_new_pass(&screen->contests[t]);
    /* A single seed takes no row that is within half the gap of its own. */
    for (size_t i = 0; screen->roster->count == 1 && i < screen->seed_count; i++)
        screen->gaps[i] = (int16_t)(MAX(screen->gaps[i] - 1, 0) / 2);
}

void seeds_prepare(struct screen *screen)
{
    const struct search *search = &screen->search;
    const bool single = search->aim == AIM_MORE_SEEDS && search->centres->count == 1;
    if (single && screen->seed_count == SEEDS_FOR_SKETCH)
        screen->sketch = sketch_new(&screen->lattice, screen->memory_left);
    if (single && !screen->clumps && screen->lattice.words <= SHORT_POINT_WORDS)
        screen->clumps = clumps_new(&screen->lattice);
    const bool gaps_pay = single ? !scans_every_row(screen)
                                 : search->centres->count >= LEAST_SEEDS_FOR_GAPS ||
                                       search->view->columns >= LEAST_COLUMNS_FOR_GAPS;
    const bool with_gaps = search->aim == AIM_MORE_SEEDS && gaps_pay &&
                           screen->seed_count * ROWS_FOR_GAPS <= search->view->rows;
    const size_t groups = sweeper_groups(&screen->lattice, search->centres->count);
    roster_free(screen->roster);
    screen->roster = roster_new(&screen->lattice, search->centres,
                                (struct roster_plan){groups, .arranged = with_gaps});
    roster_follow(screen->roster, search->centres);
    if (with_gaps)
        measure_gaps(screen);
    if (single && screen->sketch)
        sketch_aim(screen->sketch, screen->roster->points);
    if (search->aim == AIM_TRIALS)
        return;
    if (screen->roster->count > 1)
        screen->sweeper = sweeper_new(screen->roster, with_gaps);
    remember_seeds(screen);
}

static void leave_out_far_rows(const struct contest *contest)
{
    for (size_t i = 0; i < contest->rounded->far_count; i++)
        contest->reach[contest->rounded->far_rows[i]] = 0;
}

static void set_reach(const struct contest *contest, const int16_t *upper)
{
    contest_set_reach(contest, upper);
    leave_out_far_rows(contest);
}

/* Each of these lists the pairs that are worth the reference distance. */

static size_t pick_for_one_seed(const struct screen *screen, const struct contest *contest,
                                const int16_t *upper, const int32_t *seeds, pick_t *picks)
{
    const struct block *block = contest->block;
    int16_t *bounds = contest->spare;
    if (screen->search.aim == AIM_MORE_SEEDS && scans_every_row(screen)) {
        if (screen->sketch) {
            sketch_distances(screen->sketch, block, contest->rounded->points, bounds);
            set_reach(contest, upper);
        } else {
            clumps_scan(screen->clumps, contest, upper, bounds);
            leave_out_far_rows(contest);
        }
        return contest->kernel->select_less(bounds, contest->reach, block->count, picks);
    }
    if (screen->gaps)
        contest->kernel->look_up(screen->gaps, seeds, block_places(block), bounds);
    else
        memset(bounds, 0, block_places(block) * sizeof *bounds);
    for (size_t i = 0; i < contest->rounded->far_count; i++)
        bounds[contest->rounded->far_rows[i]] = BOUND_UNKNOWN;
    return contest->kernel->select_less(bounds, upper, block->count, picks);
}

static void list_for_one_seed(const struct screen *screen, const struct contest *contest,
                              const int16_t *upper, const int32_t *seeds, struct pairs *hits)
{
    const bool points_help = screen->search.aim != AIM_FIRST_SEEDS &&
                             !(scans_every_row(screen) && screen->search.view->columns < SHORT_ROW);
    pick_t *picks = points_help ? contest->picks : hits->rows;
    hits->count = pick_for_one_seed(screen, contest, upper, seeds, picks);
    if (points_help) {
        int16_t *distances = contest->spare;
        const size_t count = hits->count, places = block_places(contest->block);
        contest->kernel->add_bounds(upper, NULL, (int16_t)(contest->margin + 1), places,
                                    contest->reach);
        memcpy(distances, contest->reach, places * sizeof *distances);
        contest->kernel->distance_above(contest->rounded->points, picks, count,
                                        screen->roster->doubled, NULL, distances);
        hits->count = contest->kernel->select_less(distances, contest->reach, contest->block->count,
                                                   hits->rows);
    }
    memset(hits->centres, 0, hits->count * sizeof *hits->centres);
}

static void list_for_trials(const struct screen *screen, struct contest *contest,
                            const int16_t *upper, struct pairs *hits)
{
    const struct kernel *kernel = screen->search.view->engine.kernel;
    set_reach(contest, upper);
    int16_t *unused = contest_no_bounds(contest);
    const size_t rows =
        kernel->select_less(unused, contest->reach, contest->block->count, contest->picks);
    const size_t count = kernel->within_reach(contest->rounded->points, contest->picks, rows,
                                              roster_group(screen->roster, 0), contest->no_slots,
                                              contest->reach, unused, contest->candidates);
    for (size_t i = 0; i < count; i++)
        pairs_add(hits, contest->candidates[i].row, contest->candidates[i].slot, 0);
}

/* Lists the rows that only one new seed could take. Returns how many have several, or a far one,
 * and leaves only those in the contest. */
static size_t list_by_sweep(const struct sweeper *sweeper, struct contest *contest,
                            struct pairs *hits)
{
    const struct kernel *kernel = contest->kernel;
    const struct swept swept = contest->swept;
    const size_t rows = contest->block->count;
    int16_t *reach = contest->reach, *marks = contest->marks, *rivalry = contest->spare;
    sweeper_sweep(sweeper, contest, rivalry);
    kernel->add_bounds(rivalry, NULL, contest->margin, contest->bounds.places, rivalry);
    for (size_t row = 0; row < rows; row++)
        marks[row] =
            (int16_t)((swept.nearest[row] < reach[row]) & (swept.second[row] >= rivalry[row]));
    const struct pairs listed = *hits;
    const size_t count = hits->count = select_marked(kernel, marks, rows, listed.rows);
    for (size_t i = 0; i < count; i++)
        listed.centres[i] = contest->roster->entries[swept.slots[listed.rows[i]]].id;

    for (size_t row = 0; row < rows; row++) {
        marks[row] = (int16_t)((swept.nearest[row] < reach[row]) & !marks[row]);
        reach[row] = (int16_t)MIN(rivalry[row], reach[row]);
    }
    const size_t unsure = select_marked(kernel, marks, rows, contest->contested);
    contest_leave_only(contest, unsure);
    return unsure;
}

/* Returns how many rows it has left at the start of `contested`, to be measured the plain way. */
static size_t list_for_many_seeds(const struct screen *screen, struct contest *contest,
                                  int16_t *upper, const int32_t *seeds, struct pairs *hits)
{
    const bool by_gaps = sweeper_prefers_gaps(screen->sweeper, contest);
    contest->bounds =
        (struct bounds){contest->no_slots,
                        upper,
                        (by_gaps ? contest_no_bounds : contest_scratch_bounds)(contest),
                        block_places(contest->block),
                        .gaps = by_gaps ? screen->gaps : NULL,
                        .gap_count = screen->gap_count,
                        .gap_keys = seeds};
    set_reach(contest, upper);
    const size_t unsure =
        by_gaps ? contest->block->count : list_by_sweep(screen->sweeper, contest, hits);
    if (!by_gaps && unsure <= contest->block->count / FEW_UNSURE &&
        screen->roster->count * screen->search.view->stride <= FEW_SEED_VALUES)
        return unsure;
    const size_t count = unsure ? contest_run(contest) : 0;
    sweeper_judge(screen->sweeper, contest);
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

/* In floats, whose roots are as near as the kernels' and are taken a vector at a time. */
static void set_uppers(const struct contest *contest, struct pairs hits, int16_t *upper)
{
    const double scale = contest->roster->lattice->scale;
    int16_t *restrict roots = contest->spare;
    for (size_t i = 0; i < hits.count; i++) {
        const float root = sqrtf((float)(hits.distances[i] * (scale * scale)));
        roots[i] = (int16_t)((int32_t)MIN(root, (float)(BOUND_UNKNOWN - 1)) + 1);
    }
    for (size_t i = 0; i < hits.count; i++)
        upper[hits.rows[i]] = roots[i];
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

    size_t doubtful = 0;
    if (search->aim == AIM_TRIALS)
        list_for_trials(screen, contest, upper, hits);
    else if (screen->roster->count == 1)
        list_for_one_seed(screen, contest, upper, standing.seeds, hits);
    else
        doubtful = list_for_many_seeds(screen, contest, upper, standing.seeds, hits);
    plain_keep_hits(search, block, standing, hits);
    for (size_t i = 0; i < doubtful; i++)
        plain_challenge_row(search, block, thread, contest->contested[i], standing, hits);
    for (size_t i = 0; i < rounded->far_count; i++)
        plain_challenge_row(search, block, thread, rounded->far_rows[i], standing, hits);

    if (search->aim != AIM_TRIALS)
        set_uppers(contest, *hits, upper);
}
