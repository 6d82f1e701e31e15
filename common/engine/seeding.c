#include "common/engine/seeding.h"

#include <stdlib.h>

#include "common/base/alloc.h"

/* Far above the rounding error of a block's running sum in doubles. */
#define RUNNING_DOUBT 1e-10
/* That sum passes so many rows at a time, added side by side. */
#define LEAP_ROWS 32
#define LEAP_LANES 4

struct seeding {
    const struct view *view;
    struct search *search;
    size_t count;
    int32_t *seeds;
    double *distances;
    struct exact *errors;  /* of each block */
    struct exact *running; /* from the start of its shard to the end of each block */
    struct pairs *hits;
    struct exact (*savings)[MOST_TRIALS]; /* for each thread */
};

struct seeding *seeding_new(struct search *search)
{
    const struct view *view = search->view;
    struct seeding *seeding = alloc_zeroed(1, sizeof *seeding);
    *seeding = (struct seeding){
        .view = view,
        .search = search,
        .seeds = alloc_array(view->places, sizeof *seeding->seeds),
        .distances = alloc_array(view->places, sizeof *seeding->distances),
        .errors = alloc_zeroed(view->block_count, sizeof *seeding->errors),
        .running = alloc_zeroed(view->block_count, sizeof *seeding->running),
        .hits = pairs_new(view->threads, view->block_rows * MOST_TRIALS),
        .savings = alloc_zeroed(view->threads, sizeof *seeding->savings),
    };
    return seeding;
}

void seeding_free(struct seeding *seeding)
{
    if (!seeding)
        return;
    free(seeding->seeds);
    free(seeding->distances);
    free(seeding->errors);
    free(seeding->running);
    pairs_free(seeding->hits, seeding->view->threads);
    free(seeding->savings);
    free(seeding);
}

static const struct pairs *challenge(struct seeding *seeding, const struct block *block,
                                     unsigned thread)
{
    const struct standing standing = {seeding->seeds + block->first,
                                      seeding->distances + block->first};
    struct pairs *hits = &seeding->hits[thread];
    hits->count = 0;
    seeding->search->strategy->challenge(seeding->search, block, thread, standing, hits);
    return hits;
}

static void add_in_block(void *context, const struct block *block, unsigned thread)
{
    struct seeding *seeding = context;
    int32_t *seeds = seeding->seeds + block->first;
    double *distances = seeding->distances + block->first;
    const size_t older = seeding->count;
    for (size_t row = 0; older == 0 && row < block_places(block); row++) {
        seeds[row] = 0;
        distances[row] = INFINITY;
    }

    const struct pairs hits = *challenge(seeding, block, thread);
    /* The list has room for the terms that leave the error, after those that enter it. */
    double *entering = hits.distances, *leaving = entering + hits.count;
    for (size_t i = 0; i < hits.count; i++) {
        const pick_t row = hits.rows[i];
        leaving[i] = -distances[row];
        distances[row] = entering[i];
        seeds[row] = (int32_t)older + hits.centres[i];
    }
    for (size_t i = 0; block->weights && i < hits.count; i++) {
        entering[i] *= block->weights[hits.rows[i]];
        leaving[i] *= block->weights[hits.rows[i]];
    }
    seeding->view->engine.kernel->add_exactly(entering, older ? 2 * hits.count : hits.count,
                                              &seeding->errors[block->index]);
}

static bool run_with(struct seeding *seeding, const struct table *rows, enum aim aim, block_fn *run)
{
    struct centres *centres = centres_new(seeding->view, rows);
    search_aim(seeding->search, centres, aim);
    const bool finished = view_for_blocks(seeding->view, run, seeding);
    centres_free(centres);
    return finished;
}

bool seeding_add(struct seeding *seeding, const struct table *seeds)
{
    if (seeds->rows == 0)
        return true;
    if (!run_with(seeding, seeds, seeding->count ? AIM_MORE_SEEDS : AIM_FIRST_SEEDS, add_in_block))
        return false;
    seeding->count += seeds->rows;

    const struct view *view = seeding->view;
    for (size_t s = 0; s < view->shard_count; s++) {
        struct exact running = {0};
        for (size_t b = view->shard_blocks[s]; b < view->shard_blocks[s + 1]; b++) {
            exact_merge(&running, &seeding->errors[b]);
            seeding->running[b] = running;
        }
    }
    return true;
}

size_t seeding_count(const struct seeding *seeding)
{
    return seeding->count;
}

struct exact seeding_error(const struct seeding *seeding, size_t shard)
{
    const size_t *blocks = seeding->view->shard_blocks + shard;
    return blocks[0] < blocks[1] ? seeding->running[blocks[1] - 1] : (struct exact){0};
}

static double share_of(const struct seeding *seeding, const struct block *block, size_t row)
{
    return block_weight(block, row) * seeding->distances[block->first + row];
}

static double shares_of_leap(const struct seeding *seeding, const struct block *block, size_t first)
{
    double lanes[LEAP_LANES] = {0};
    for (size_t row = first; row < first + LEAP_ROWS; row += LEAP_LANES)
        for (size_t lane = 0; lane < LEAP_LANES; lane++)
            lanes[lane] += share_of(seeding, block, row + lane);
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

/* Doubles settle it unless the target is all but on the border between two rows. */
static size_t find_in_block(const struct seeding *seeding, const struct block *block,
                            const struct exact *target)
{
    const double point = exact_round(target);
    size_t row = 0;
    double running = 0;
    for (; row + LEAP_ROWS < block->count; row += LEAP_ROWS) {
        const double further = running + shares_of_leap(seeding, block, row);
        if (further >= point * (1 - RUNNING_DOUBT))
            break;
        running = further;
    }
    running += share_of(seeding, block, row);
    while (running < point * (1 - RUNNING_DOUBT))
        running += share_of(seeding, block, ++row);
    if (running > point * (1 + RUNNING_DOUBT))
        return row;

    struct exact sum = {0};
    for (row = 0;; row++) {
        exact_add(&sum, share_of(seeding, block, row));
        if (exact_less(target, &sum))
            return row;
    }
}

uint64_t seeding_find(const struct seeding *seeding, size_t shard, struct exact target)
{
    const size_t first = seeding->view->shard_blocks[shard];
    const size_t count = seeding->view->shard_blocks[shard + 1] - first;
    const size_t found = first + exact_first_above(seeding->running + first, count, &target);
    const struct block *block = &seeding->view->blocks[found];
    if (found > first)
        exact_subtract(&target, &seeding->running[found - 1]);
    return block->offset + find_in_block(seeding, block, &target);
}

struct table seeding_ratings(const struct seeding *seeding, double unit)
{
    const struct view *view = seeding->view;
    int64_t *ratings = alloc_zeroed(seeding->count, sizeof *ratings);
    for (const struct block *block = view->blocks; block < view->blocks + view->block_count;
         block++)
        for (size_t row = 0; row < block->count; row++)
            ratings[seeding->seeds[block->first + row]] +=
                block->weights ? (int64_t)MIN(ceil(block->weights[row] / unit), MOST_RATING) : 1;
    struct table table = table_over(VALUE_I64, 1, seeding->count, ratings);
    table.owned = true;
    return table;
}

static void try_in_block(void *context, const struct block *block, unsigned thread)
{
    struct seeding *seeding = context;
    const struct pairs hits = *challenge(seeding, block, thread);
    for (size_t i = 0; i < hits.count; i++) {
        const double saved = seeding->distances[block->first + hits.rows[i]] - hits.distances[i];
        exact_add(&seeding->savings[thread][hits.centres[i]],
                  block_weight(block, hits.rows[i]) * saved);
    }
}

bool seeding_best_trial(struct seeding *seeding, const struct table *trials, size_t *best)
{
    const unsigned threads = seeding->view->threads;
    memset(seeding->savings, 0, threads * sizeof *seeding->savings);
    const bool finished = run_with(seeding, trials, AIM_TRIALS, try_in_block);
    struct exact *savings = seeding->savings[0];
    *best = 0;
    for (size_t trial = 0; trial < trials->rows; trial++) {
        for (unsigned t = 1; t < threads; t++)
            exact_merge(&savings[trial], &seeding->savings[t][trial]);
        if (exact_less(&savings[*best], &savings[trial]))
            *best = trial;
    }
    return finished;
}
