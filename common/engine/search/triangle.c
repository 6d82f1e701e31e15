/* Why skipping a group of centres cannot change a result.
 *
 * A row keeps an upper bound on the true distance to its own centre, and for each group a lower
 * bound on that to the others. They follow the centres' drifts by the triangle inequality. Each is
 * a float that starts a part in 2^20 outside a reference distance, which errs by less than a part
 * in 2^26, and is pushed outwards again after any rounding. A group is skipped only if its bound is
 * strictly above the best centre's, so its centres lose by the reference too. */
#include "common/engine/search/triangle.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/grouping.h"
#include "common/engine/search/plain.h"

#define OUTWARDS 0x1p-20F
/* Far above the range where floats or reference distances lose digits to underflow. */
#define LEAST_UPPER 1e-30F
#define MOST_GROUPS 64
/* A group has about this many values, or visiting it would cost more than its distances. */
#define LEAST_GROUP_VALUES 96
/* Rows are taken in batches that stay in the cache while the groups go by. */
#define BATCH_ROWS 256
#define BATCH_VALUES (8 * KIB)

/* The rows' upper bounds, and then their lower bounds for each group in turn. */
struct block_bounds {
    float *values; /* NULL if memory is short */
    size_t rows;
};

/* One thread's rows in hand. A row's *place* is among those of its block that were asked about. */
struct batch {
    size_t count;
    pick_t places[BATCH_ROWS], rows[BATCH_ROWS];
    double *values; /* a stride apart, and padded with zeros */
    int32_t best_ids[BATCH_ROWS], best_slots[BATCH_ROWS];
    double best[BATCH_ROWS];
    float upper[BATCH_ROWS];

    /* Against one group: */
    int16_t marks[BATCH_ROWS];
    pick_t picks[BATCH_ROWS + KERNEL_SPARE];
    double least[BATCH_ROWS], *distances;

    float *least_lower;   /* by place */
    float *unkept_bounds; /* for a block that has none */
} __attribute__((aligned(64)));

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

    size_t batch_rows;
    struct batch *batches; /* for each thread */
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
    for (unsigned t = 0; triangle->batches && t < triangle->search.view->threads; t++) {
        free(triangle->batches[t].values);
        free(triangle->batches[t].distances);
        free(triangle->batches[t].least_lower);
        free(triangle->batches[t].unkept_bounds);
    }
    free(triangle->batches);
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
    const size_t size =
        round_up(MAX(divide_up(k, clamp_size(affordable, 2, MOST_GROUPS + 1) - 1),
                     MIN(LEAST_GROUP_VALUES / view->columns, (size_t)2 * KERNEL_LANES)),
                 KERNEL_LANES);
    triangle->group_size = size;
    triangle->groups = divide_up(k, size);
    triangle->ids = grouping_order(triangle->search.centres, size, size);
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
}

static void make_batches(struct triangle *triangle)
{
    const struct view *view = triangle->search.view;
    const size_t rows = triangle->batch_rows = clamp_size(
        BATCH_VALUES / MAX(view->stride, triangle->group_size), KERNEL_LANES, BATCH_ROWS);
    triangle->batches = alloc_array(view->threads, sizeof *triangle->batches);
    for (struct batch *batch = triangle->batches; batch < triangle->batches + view->threads;
         batch++) {
        batch->values = alloc_cleared(rows * view->stride, sizeof *batch->values);
        batch->distances = alloc_array(rows * triangle->group_size, sizeof *batch->distances);
        batch->least_lower = alloc_array(view->block_rows, sizeof *batch->least_lower);
        batch->unkept_bounds =
            alloc_array((1 + triangle->groups) * view->block_rows, sizeof(float));
    }
}

static void follow_group(void *context, size_t group, unsigned thread)
{
    const struct triangle *triangle = context;
    const struct centres *centres = triangle->search.centres;
    const struct view *view = centres->view;
    double *before = triangle->batches[thread].values;
    const size_t first = group * triangle->group_size;
    float most = 0;
    for (size_t slot = first; slot < MIN(first + triangle->group_size, centres->count); slot++) {
        const size_t id = (size_t)triangle->ids[slot], lane = slot % KERNEL_LANES;
        triangle->drifts[id] = 0;
        if (!centres->moved[id] && triangle->search.aim == AIM_NEXT_PASS)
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
    if (aims_at_seeds(search))
        return;
    if (search->aim != AIM_NEXT_PASS) {
        forget(triangle);
        form_groups(triangle);
        make_batches(triangle);
    }
    pool_for(search->view->engine.pool, triangle->groups, follow_group, triangle);
}

/* --- The rows --- */

static void follow_drift(const struct triangle *triangle, struct block_bounds bounds,
                         const pick_t *picks, const int32_t *labels, float *restrict least)
{
    for (size_t i = 0; i < bounds.rows; i++) {
        bounds.values[i] =
            (bounds.values[i] + triangle->drifts[labels[picks ? picks[i] : i]]) * (1 + OUTWARDS);
        least[i] = INFINITY;
    }
    for (size_t group = 0; group < triangle->groups; group++) {
        float *restrict lower = bounds.values + (1 + group) * bounds.rows;
        const float drift = triangle->group_drifts[group];
        for (size_t i = 0; i < bounds.rows; i++) {
            lower[i] = (lower[i] - drift) * (1 - OUTWARDS);
            least[i] = MIN(lower[i], least[i]);
        }
    }
}

/* Reads the rows, and measures each against its own centre. */
static void open_batch(const struct triangle *triangle, const struct block *block,
                       const int32_t *labels, struct batch *batch)
{
    const struct centres *centres = triangle->search.centres;
    const struct view *view = centres->view;
    for (size_t i = 0; i < batch->count; i++) {
        batch->best_ids[i] = MAX(labels[batch->rows[i]], 0);
        batch->best_slots[i] = triangle->slots[batch->best_ids[i]];
    }
    view->engine.kernel->widen(block_rows(block, batch->rows, batch->count), batch->values);
    view->engine.kernel->distances(
        (struct dense_rows){VALUE_F64, batch->values, view->stride, .count = batch->count},
        view->metric->fold, centres->dense, batch->best_ids, batch->best);
    for (size_t i = 0; i < batch->count; i++)
        batch->upper[i] = above(triangle, batch->best[i]);
}

/* The group has a centre that is at least as near to row i as its best so far. */
static void contest_row(const struct triangle *triangle, struct centre_group group,
                        const double *distances, struct batch *batch, size_t i,
                        struct block_bounds bounds)
{
    const struct ranking ranking =
        triangle->search.view->engine.kernel->rank(distances, group.count);
    const int32_t slot = group.first_slot + (int32_t)ranking.position, rival = triangle->ids[slot];
    if (ranking.least == batch->best[i] && rival > batch->best_ids[i])
        return;
    float *lower = bounds.values + bounds.rows + batch->places[i];
    float *beaten = &lower[(size_t)batch->best_slots[i] / triangle->group_size * bounds.rows];
    lower[(size_t)slot / triangle->group_size * bounds.rows] = below(triangle, ranking.second);
    *beaten = MIN(below(triangle, batch->best[i]), *beaten);
    batch->best_ids[i] = rival;
    batch->best_slots[i] = slot;
    batch->best[i] = ranking.least;
    batch->upper[i] = above(triangle, ranking.least);
}

static void visit_group(const struct triangle *triangle, size_t number, struct batch *batch,
                        struct block_bounds bounds)
{
    const struct view *view = triangle->search.view;
    const size_t first = number * triangle->group_size;
    const struct centre_group group = {
        triangle->centres + first * view->columns,
        MIN(triangle->group_size, triangle->search.centres->padded_count - first), (int32_t)first};
    float *lower = bounds.values + (1 + number) * bounds.rows;
    for (size_t i = 0; i < batch->count; i++)
        batch->marks[i] = (int16_t)(lower[batch->places[i]] <= batch->upper[i]);
    const size_t count =
        select_marked(view->engine.kernel, batch->marks, batch->count, batch->picks);
    view->engine.kernel->distances_across(
        (struct dense_rows){VALUE_F64, batch->values, view->columns, batch->picks, .count = count},
        view->metric->fold, group, batch->best_slots, batch->distances, batch->least);
    for (size_t p = 0; p < count; p++) {
        const size_t i = batch->picks[p];
        lower[batch->places[i]] = below(triangle, batch->least[p]);
        if (batch->least[p] <= batch->best[i])
            contest_row(triangle, group, batch->distances + p * group.count, batch, i, bounds);
    }
}

static void settle_batch(const struct triangle *triangle, const struct block *block,
                         const int32_t *labels, struct batch *batch, struct block_bounds bounds,
                         struct pairs *moves)
{
    open_batch(triangle, block, labels, batch);
    for (size_t group = 0; group < triangle->groups; group++)
        visit_group(triangle, group, batch, bounds);
    for (size_t i = 0; i < batch->count; i++) {
        bounds.values[batch->places[i]] = batch->upper[i];
        if (batch->best_ids[i] != labels[batch->rows[i]])
            pairs_add(moves, batch->rows[i], batch->best_ids[i], 0);
    }
}

/* Returns whether the block has bounds from the pass before. */
static bool make_bounds(struct triangle *triangle, struct block_bounds *kept, size_t rows)
{
    if (kept->rows == rows || triangle->search.aim == AIM_ONLY_PASS)
        return kept->values != NULL;
    const size_t bytes = rows * (1 + triangle->groups) * sizeof(float);
    if (kept->values)
        triangle->used -= kept->rows * (1 + triangle->groups) * sizeof(float);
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
    struct batch *batch = &triangle->batches[thread];
    struct block_bounds *kept = &triangle->blocks[block->index];
    const bool has_bounds = make_bounds(triangle, kept, count);
    const struct block_bounds bounds = {kept->values ? kept->values : batch->unkept_bounds, count};
    if (has_bounds) {
        follow_drift(triangle, bounds, picks, labels, batch->least_lower);
    } else {
        memset(bounds.values, 0, (1 + triangle->groups) * count * sizeof *bounds.values);
        memset(batch->least_lower, 0, count * sizeof *batch->least_lower);
    }
    for (size_t place = 0; place < count;) {
        size_t taken = 0;
        for (; place < count && taken < triangle->batch_rows; place++) {
            batch->places[taken] = (pick_t)place;
            batch->rows[taken] = picks ? picks[place] : (pick_t)place;
            taken += batch->least_lower[place] <= bounds.values[place];
        }
        batch->count = taken;
        settle_batch(triangle, block, labels, batch, bounds, moves);
    }
}

static void reassign(struct search *search, const struct block *block, unsigned thread,
                     int32_t *labels, struct pairs *moves)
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
    static const struct strategy strategy = {prepare, reassign, plain_challenge,
                                             .free = free_triangle};
    struct triangle *triangle = alloc_zeroed(1, sizeof *triangle);
    triangle->search = (struct search){.strategy = &strategy, .view = view};
    triangle->memory = memory;
    triangle->blocks = alloc_zeroed(view->block_count, sizeof *triangle->blocks);
    return &triangle->search;
}
