/* Why skipping a group of centres cannot change a result.
 *
 * A row keeps an upper bound on the true distance to its own centre, and for each group a lower
 * bound on that to the others. They follow the centres' drifts by the triangle inequality. Each is
 * a float that starts a part in 2^20 outside a reference distance, which errs by less than a part
 * in 2^26, and is pushed outwards again after any rounding. A group is skipped only if its bound is
 * strictly above the best centre's, so its centres lose by the reference too. */
#include "common/engine/triangle.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/grouping.h"
#include "common/engine/plain.h"

#define OUTWARDS 0x1p-20F
/* Far above the range where floats or reference distances lose digits to underflow. */
#define LEAST_UPPER 1e-30F
#define MOST_GROUPS 64
/* A group has about this many values, or visiting it would cost more than its distances. */
#define LEAST_GROUP_VALUES 192

/* For each row, its upper bound and then a lower bound for each group. */
struct block_bounds {
    float *values; /* NULL if memory is short */
    size_t rows;
};

struct triangle {
    struct search search;
    size_t memory;
    atomic_size_t used;
    struct block_bounds *blocks;

    /* A *slot* is a centre's place among the groups. Within a group they ascend with the ids. */
    size_t groups, group_size;
    int32_t *ids, *slots;
    double *centres;              /* by slot, as distances_across() takes them */
    float *drifts, *group_drifts; /* the first by id */

    /* For each thread: a row, then a group's distances, then bounds that are not kept. */
    double *scratch;
    size_t scratch_stride;
};

static double true_distance(const struct triangle *triangle, double reference)
{
    return triangle->search.view->metric->fold == FOLD_SQUARES ? sqrt(reference) : reference;
}

static float above(const struct triangle *triangle, double reference)
{
    return (float)true_distance(triangle, reference) * (1 + OUTWARDS) + LEAST_UPPER;
}

static float below(const struct triangle *triangle, double reference)
{
    const double distance = true_distance(triangle, reference);
    return (float)MIN(distance, FLT_MAX) * (1 - OUTWARDS);
}

/* --- The centres --- */

static void forget(struct triangle *triangle)
{
    for (size_t b = 0; b < triangle->search.view->block_count; b++) {
        free(triangle->blocks[b].values);
        triangle->blocks[b] = (struct block_bounds){0};
    }
    triangle->used = 0;
    free(triangle->ids);
    free(triangle->slots);
    free(triangle->centres);
    free(triangle->drifts);
    free(triangle->group_drifts);
    free(triangle->scratch);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

static void form_groups(struct triangle *triangle)
{
    const struct view *view = triangle->search.view;
    const size_t k = triangle->search.centres->count;
    const size_t affordable = triangle->memory / (view->rows * sizeof(float));
    const size_t size = round_up(MAX(divide_up(k, clamp_size(affordable, 2, MOST_GROUPS + 1) - 1),
                                     MIN(LEAST_GROUP_VALUES / view->columns, 4 * KERNEL_LANES)),
                                 KERNEL_LANES);
    triangle->group_size = size;
    triangle->groups = divide_up(k, size);
    triangle->ids = grouping_order(triangle->search.centres, size);
    for (size_t first = 0; first < k; first += size)
        qsort(triangle->ids + first, MIN(size, k - first), sizeof *triangle->ids, ascending);
    triangle->slots = alloc_array(k, sizeof *triangle->slots);
    for (size_t slot = 0; slot < k; slot++)
        triangle->slots[triangle->ids[slot]] = (int32_t)slot;

    const size_t values = round_up(k, KERNEL_LANES) * view->columns;
    triangle->centres = alloc_array(values, sizeof *triangle->centres);
    for (size_t i = 0; i < values; i++)
        triangle->centres[i] = INFINITY;
    triangle->drifts = alloc_array(k, sizeof *triangle->drifts);
    triangle->group_drifts = alloc_array(triangle->groups, sizeof *triangle->group_drifts);
    triangle->scratch_stride = view->stride + size + MOST_GROUPS + 4 * KIB / sizeof(double);
    triangle->scratch = alloc_zeroed(view->threads, triangle->scratch_stride * sizeof(double));
}

static void follow_group(void *context, size_t group, unsigned thread)
{
    const struct triangle *triangle = context;
    const struct centres *centres = triangle->search.centres;
    const struct view *view = centres->view;
    double *before = triangle->scratch + thread * triangle->scratch_stride;
    const size_t first = group * triangle->group_size;
    float most = 0;
    for (size_t slot = first; slot < MIN(first + triangle->group_size, centres->count); slot++) {
        const size_t id = (size_t)triangle->ids[slot], lane = slot % KERNEL_LANES;
        triangle->drifts[id] = 0;
        if (!centres->moved[id] && triangle->search.aim != AIM_FIRST_PASS)
            continue;
        const double *centre = centres->dense + id * view->stride;
        double *lanes = triangle->centres + (slot - lane) * view->columns + lane, drift;
        for (size_t j = 0; j < view->columns; j++) {
            before[j] = lanes[j * KERNEL_LANES];
            lanes[j * KERNEL_LANES] = centre[j];
        }
        view->engine.kernel->distances_to_all(before, view->stride, view->metric->fold, centre, 1,
                                              &drift);
        triangle->drifts[id] = above(triangle, drift);
        most = MAX(triangle->drifts[id], most);
    }
    triangle->group_drifts[group] = most;
}

static void prepare(struct search *search)
{
    struct triangle *triangle = (struct triangle *)search;
    if (search->aim == AIM_FIRST_PASS) {
        forget(triangle);
        form_groups(triangle);
    }
    if (search->aim == AIM_FIRST_PASS || search->aim == AIM_NEXT_PASS)
        pool_for(search->view->engine.pool, triangle->groups, follow_group, triangle);
}

/* --- The rows --- */

/* Returns whether any group may now hold a nearer centre. */
static bool follow_drift(const struct triangle *triangle, int32_t own, float *bounds)
{
    const float upper = bounds[0] = (bounds[0] + triangle->drifts[own]) * (1 + OUTWARDS);
    const float *restrict drifts = triangle->group_drifts;
    float *restrict lower = bounds + 1;
    int overlaps = 0;
    for (size_t group = 0; group < triangle->groups; group++) {
        lower[group] = (lower[group] - drifts[group]) * (1 - OUTWARDS);
        overlaps |= lower[group] <= upper;
    }
    return overlaps;
}

/* `own` may be NO_CENTRE. */
static int32_t find_nearest(const struct triangle *triangle, const double *row, int32_t own,
                            float *bounds, double *distances)
{
    const struct centres *centres = triangle->search.centres;
    const struct view *view = centres->view;
    const struct kernel *kernel = view->engine.kernel;
    const size_t size = triangle->group_size;
    float *lower = bounds + 1;
    int32_t best = own;
    double least = INFINITY;
    if (own != NO_CENTRE)
        kernel->distances_to_all(row, view->stride, view->metric->fold,
                                 centres->dense + (size_t)own * view->stride, 1, &least);
    bounds[0] = above(triangle, least);

    for (size_t group = 0, first = 0; group < triangle->groups; group++, first += size) {
        if (lower[group] > bounds[0])
            continue;
        const size_t count = MIN(size, centres->padded_count - first);
        kernel->distances_across(row, view->columns, view->metric->fold,
                                 triangle->centres + first * view->columns, count, distances);
        const size_t best_slot = best == NO_CENTRE ? SIZE_MAX : (size_t)triangle->slots[best];
        const struct ranking ranking = kernel->rank(distances, count);
        const int32_t rival = triangle->ids[first + ranking.position];
        const bool wins = ranking.least < least || (ranking.least == least && rival <= best);
        lower[group] = below(triangle, wins ? ranking.second : ranking.least);
        if (!wins || rival == best)
            continue;
        if (best != NO_CENTRE)
            lower[best_slot / size] = MIN(below(triangle, least), lower[best_slot / size]);
        best = rival;
        least = ranking.least;
        bounds[0] = above(triangle, least);
    }
    return best;
}

/* Returns whether the block has bounds from the pass before. */
static bool make_bounds(struct triangle *triangle, struct block_bounds *kept, size_t rows)
{
    if (kept->rows == rows)
        return kept->values != NULL;
    const size_t bytes = rows * (1 + triangle->groups) * sizeof(float);
    free(kept->values);
    kept->rows = rows;
    kept->values = atomic_fetch_add(&triangle->used, bytes) + bytes <= triangle->memory
                       ? alloc_array(bytes, 1)
                       : NULL;
    return false;
}

void triangle_reassign(struct search *search, const struct block *block, unsigned thread,
                       const pick_t *picks, size_t count, const int32_t *labels,
                       struct pairs *moves)
{
    struct triangle *triangle = (struct triangle *)search;
    const struct view *view = search->view;
    struct block_bounds *kept = &triangle->blocks[block->index];
    const bool has_bounds = make_bounds(triangle, kept, count);
    double *widened = triangle->scratch + thread * triangle->scratch_stride;
    double *distances = widened + view->stride;
    for (size_t i = 0; i < count; i++) {
        const pick_t row = picks ? picks[i] : (pick_t)i;
        float *bounds = kept->values ? kept->values + i * (1 + triangle->groups)
                                     : (float *)(distances + triangle->group_size);
        if (!has_bounds)
            memset(bounds + 1, 0, triangle->groups * sizeof *bounds);
        else if (!follow_drift(triangle, labels[row], bounds))
            continue;
        view->engine.kernel->widen(block_rows(block, &row, 1), widened);
        const int32_t nearest = find_nearest(triangle, widened, labels[row], bounds, distances);
        if (nearest != labels[row])
            pairs_add(moves, row, nearest, 0);
    }
}

static void reassign(struct search *search, const struct block *block, unsigned thread,
                     const int32_t *labels, struct pairs *moves)
{
    triangle_reassign(search, block, thread, NULL, block->count, labels, moves);
}

static void free_triangle(struct search *search)
{
    struct triangle *triangle = (struct triangle *)search;
    forget(triangle);
    free(triangle->blocks);
}

struct search *triangle_new(const struct view *view, size_t memory)
{
    static const struct strategy strategy = {prepare, reassign, plain_challenge, free_triangle};
    struct triangle *triangle = alloc_zeroed(1, sizeof *triangle);
    triangle->search = (struct search){.strategy = &strategy, .view = view};
    triangle->memory = memory;
    triangle->blocks = alloc_zeroed(view->block_count, sizeof *triangle->blocks);
    return &triangle->search;
}
