#include "common/engine/search/screen/clumps.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define RUN KERNEL_ROW_STEP
#define MOST_RUNS (MOST_BLOCK_ROWS / RUN)
/* Where most runs cannot be passed by, their spans are seldom worth bringing up to date. */
#define SCANS_PER_REFRESH 4

struct block_runs {
    size_t scans;
    int16_t centres[MOST_RUNS * 2 * SHORT_POINT_WORDS];
    int16_t radii[MOST_RUNS];
    int16_t spans[MOST_RUNS]; /* the radius, and the largest upper bound */
};

struct clumps {
    size_t words;
    struct block_runs blocks[];
};

struct clumps *clumps_new(const struct lattice *lattice)
{
    struct clumps *clumps =
        alloc_zeroed(1, sizeof *clumps + lattice->view->block_count * sizeof *clumps->blocks);
    clumps->words = lattice->words;
    return clumps;
}

void clumps_free(struct clumps *clumps)
{
    free(clumps);
}

static int16_t largest_in_run(const int16_t *values)
{
    int16_t largest = 0;
    for (size_t i = 0; i < RUN; i++)
        largest = (int16_t)MAX(values[i], largest);
    return largest;
}

static void make_runs(struct block_runs *runs, const struct contest *contest, size_t count)
{
    for (size_t run = 0; run < count; run++) {
        const struct points rows = points_from(contest->rounded->points, run * RUN),
                            middle = points_from(rows, RUN / 2);
        int16_t distances[RUN];
        memcpy(runs->centres + run * 2 * rows.words, middle.values, rows.words * sizeof(int32_t));
        contest->kernel->short_distances(rows, RUN, middle, NULL, distances);
        runs->radii[run] = (int16_t)(largest_in_run(distances) + 1);
        runs->spans[run] = BOUND_UNKNOWN;
    }
}

void clumps_scan(struct clumps *clumps, const struct contest *contest, const int16_t *upper,
                 int16_t *distances)
{
    const struct kernel *kernel = contest->kernel;
    const struct points seed = contest->roster->points;
    const size_t places = block_places(contest->block), count = places / RUN;
    struct block_runs *runs = &clumps->blocks[contest->block->index];
    if (runs->scans == 0)
        make_runs(runs, contest, count);

    int16_t apart[MOST_RUNS] = {0}, reach[MOST_RUNS];
    pick_t near[MOST_RUNS + KERNEL_SPARE];
    kernel->short_distances((struct points){runs->centres, .words = clumps->words}, count, seed,
                            NULL, apart);
    kernel->add_bounds(runs->spans, NULL, (int16_t)(contest->margin + 1), MOST_RUNS, reach);
    const size_t near_count = kernel->select_less(apart, reach, count, near);

    memset(distances, 0, places * sizeof *distances);
    memset(contest->reach, 0, places * sizeof *contest->reach);
    for (size_t i = 0, end; i < near_count; i = end) {
        for (end = i + 1; end < near_count && near[end] == near[end - 1] + 1;)
            end++;
        const size_t first = (size_t)near[i] * RUN, rows = (end - i) * RUN;
        kernel->short_distances(points_from(contest->rounded->points, first), rows, seed, NULL,
                                distances + first);
        kernel->add_bounds(upper + first, NULL, contest->margin, rows, contest->reach + first);
    }
    if (runs->scans++ % SCANS_PER_REFRESH && 2 * near_count > count)
        return;
    for (const pick_t *run = near; run < near + near_count; run++)
        runs->spans[*run] = (int16_t)MIN(
            runs->radii[*run] + largest_in_run(upper + (size_t)*run * RUN), BOUND_UNKNOWN);
}
