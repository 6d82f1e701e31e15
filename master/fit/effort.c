#include "master/fit/effort.h"

#include <math.h>

#include "common/base/numbers.h"
#include "master/fit/polish.h"

/* A coreset has so many rows for each centre, and more if they are wide. */
#define ROWS_PER_CENTRE 200
#define ROWS_PER_CENTRE_COLUMN 8
/* With few centres, it still has a share of the rows, up to so many, so that rare groups show. */
#define ROWS_PER_DRAWN 6
#define AMPLE_CORESET_ROWS (16 * KIB)
#define MOST_CORESET_VALUES (4 * MIB)

/* Pairing the centres up takes k x k distances in doubles, as long as a breath on so many rows
 * each. */
#define ROWS_PER_PAIRING 8
#define FREE_PAIRING_VALUES (256 * MIB)

/* A large k makes a coreset of most of the rows. Its breaths together may cover the job's rows only
 * so many times, beyond work that is too little to notice. */
#define CORESET_COVERS 4
#define FREE_CORESET_VALUES (16 * KIB * MIB)
#define COLUMNS_PER_DISTANCE 8 /* what one costs beyond its own */

#define LEAST_DEPTH 4

/* Rows this wide are not worth copying to the master if a coreset would be most of them. */
#define WIDE_COLUMNS 64
#define LEAST_UNCOPIED_VALUES (64 * KIB)

/* Single rows' moves gain little in larger clusters or narrower rows, and take every distance in
 * doubles. */
#define MOST_POLISHED_ROWS_PER_CENTRE 64
#define LEAST_POLISHED_COLUMNS 8
#define MOST_POLISHED_VALUES (32 * MIB)
#define POLISH_GAIN 4 /* over the square of a cluster's rows, is about the share gained */

/* A sparse row holds on to its centre by the columns that few others there have, so Lloyd stalls
 * even in larger clusters. The polish works on one thread, with k x columns of doubles. */
#define MOST_SPARSE_ROWS_PER_CENTRE KIB
#define MOST_SPARSE_VALUES (2 * MIB)
#define MOST_SPARSE_WORK (64 * MIB)

static size_t rows_to_draw(size_t k, struct shape seen)
{
    const size_t enough = MAX(k * MAX(ROWS_PER_CENTRE, ROWS_PER_CENTRE_COLUMN * seen.columns),
                              MIN(seen.rows / ROWS_PER_DRAWN, AMPLE_CORESET_ROWS));
    const size_t rows = MIN(enough, seen.rows);
    return rows * seen.columns <= MOST_CORESET_VALUES ? rows : 0;
}

static struct effort on_coreset(size_t k, size_t drawn)
{
    return (struct effort){.coreset_rows = drawn,
                           .spreading = {10, 0.01},
                           .settling = {30, 0.002},
                           .depth = k / 8,
                           .depth_per_loss = 4,
                           .most_breaths = 60,
                           .most_failures = 12,
                           .least_gain = 0.05 / (double)k};
}

/* A breath has failed if it gains less than the polish will. */
static struct effort on_small_clusters(size_t k, size_t rows, size_t drawn)
{
    const double pull = (double)k / (double)rows;
    struct effort effort = on_coreset(k, drawn);
    effort.polish = POLISH_AT_THE_END;
    effort.depth = k / 4;
    effort.depth_per_loss = 2;
    effort.least_gain = fmax(fmin(0.01, 0.5 / (double)k), POLISH_GAIN * pull * pull);
    return effort;
}

static struct effort on_few_wide_rows(size_t k)
{
    struct effort effort = on_coreset(k, 0);
    effort.spreading = (struct patience){3, 0.03};
    effort.settling = (struct patience){3, 0.01};
    effort.depth = k / 4;
    effort.depth_per_loss = 2;
    return effort;
}

/* Most starts leave sparse rows with many tiny clusters and a few huge ones, and their passes are
 * cheap. */
static struct effort on_many_rows(size_t k, bool sparse, uint64_t most_breaths)
{
    return (struct effort){.spreading = {4, 0.01},
                           .settling = {4, 0.005},
                           .depth = sparse ? k / 2 : k / 8,
                           .depth_per_loss = 4,
                           .most_breaths = (unsigned)MIN(sparse ? 10 : 16, most_breaths),
                           .most_failures = 2,
                           .least_gain = fmin(sparse ? 0.001 : 0.002, 1 / (double)k)};
}

static struct effort on_few_sparse_rows(size_t k, size_t rows)
{
    struct effort effort = on_many_rows(k, true, UINT64_MAX);
    effort.coreset_rows = rows;
    effort.settling = (struct patience){0};
    effort.polish = POLISH_EACH_BREATH;
    effort.most_failures = 1;
    effort.least_gain = fmin(0.003, 1 / (double)k);
    return effort;
}

static bool are_few_sparse_rows(struct effort_basis job)
{
    const struct shape seen = job.seen;
    const double values = (double)seen.rows * fmax(job.row_values, 1);
    return seen.sparse && seen.rows <= job.k * MIN(seen.columns, MOST_SPARSE_ROWS_PER_CENTRE) &&
           values <= MOST_SPARSE_VALUES && values * (double)job.k <= MOST_SPARSE_WORK &&
           seen.columns <= MOST_CORESET_VALUES / round_up(job.k, KERNEL_LANES);
}

static struct effort by_shape(struct effort_basis job)
{
    const struct shape seen = job.seen;
    const size_t k = job.k, drawn = rows_to_draw(k, seen);
    if (polish_suits(job.metric) && are_few_sparse_rows(job))
        return on_few_sparse_rows(k, seen.rows);
    if (drawn == 0)
        return on_many_rows(k, seen.sparse, job.most_breaths_on_many_rows);
    if (seen.sparse)
        return on_coreset(k, drawn);
    if (seen.columns >= LEAST_POLISHED_COLUMNS && seen.rows < MOST_POLISHED_ROWS_PER_CENTRE * k &&
        drawn * (seen.columns + COLUMNS_PER_DISTANCE) * k <= MOST_POLISHED_VALUES)
        return polish_suits(job.metric) ? on_small_clusters(k, seen.rows, drawn)
                                        : on_coreset(k, drawn);
    if (2 * drawn >= seen.rows && seen.columns >= WIDE_COLUMNS &&
        drawn * seen.columns >= LEAST_UNCOPIED_VALUES)
        return on_few_wide_rows(k);
    return on_coreset(k, drawn);
}

static uint64_t affordable_breaths(size_t k, struct shape seen)
{
    const size_t drawn = rows_to_draw(k, seen);
    const uint64_t pairings =
        seen.rows / (ROWS_PER_PAIRING * k) + FREE_PAIRING_VALUES / seen.columns / k / k;
    if (drawn == 0)
        return pairings;
    return MIN(pairings,
               CORESET_COVERS * seen.rows / drawn +
                   FREE_CORESET_VALUES / (seen.columns + COLUMNS_PER_DISTANCE) / drawn / k);
}

struct effort effort_for(struct effort_basis job)
{
    const size_t k = job.k;
    struct effort effort = by_shape(job);
    effort.most_breaths = (unsigned)MIN(effort.most_breaths, affordable_breaths(k, job.seen));
    const size_t deepest = MIN(MIN(divide_up(k, 2), 1 + k / 3), MOST_CENTRES - k);
    effort.depth = MIN(LEAST_DEPTH + effort.depth, deepest);
    return effort;
}
