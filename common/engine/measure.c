#include "common/engine/measure.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/view/distance.h"
#include "common/exact/random.h"

/* No number of rows could overflow with costs below this. */
#define SAFE_COST 1e290

struct measuring {
    const struct assignment *assignment;
    struct wishes wishes;
    struct measurement *threads;
};

/* `costs` are not weighted yet, and have as much room again after them. */
static void add_to_spreads(const struct measuring *measuring, const struct block *block,
                           double *costs, struct spread *spreads)
{
    const struct metric *metric = measuring->assignment->view->metric;
    const int32_t *labels = measuring->assignment->labels + block->first;
    const struct wishes wishes = measuring->wishes;
    double *fractions = costs + block->count;
    if (wishes.spreads == WITH_MEMBERS)
        random_fractions((struct random_stream){wishes.seed, RANDOM_MEMBERS}, block->offset,
                         block->count, fractions);
    for (size_t r = 0; r < block->count; r++) {
        struct spread *spread = &spreads[labels[r]];
        const double weight = block_weight(block, r), cost = weight * costs[r];
        binned_add(&spread->cost, cost);
        if (block->weights)
            binned_add(&spread->weight, weight);
        if (wishes.spreads == WITH_MEMBERS)
            spread_offer(spread, (struct member){cost / fractions[r], block->offset + r});
        else
            binned_add(&spread->distance, weight * metric->for_users(costs[r]));
    }
}

/* Doubles that are not negative are in the order of their bits, and NaN is above them all. */
static bool are_safe(const struct block *block, const double *distances)
{
    uint32_t unsafe = 0;
    const uint32_t limit = (uint32_t)(double_to_bits(SAFE_COST) >> 32);
    for (size_t r = 0; r < block->count; r++)
        unsafe |= (uint32_t)(double_to_bits(distances[r]) >> 32) >= limit;
    for (size_t r = 0; block->weights && r < block->count; r++)
        unsafe |= !(distances[r] * block->weights[r] < SAFE_COST);
    return !unsafe;
}

static void measure_block(void *context, const struct block *block, unsigned thread)
{
    const struct measuring *measuring = context;
    const struct assignment *assignment = measuring->assignment;
    const int32_t *labels = assignment->labels + block->first;
    const size_t rows = block->count;
    double *distances = assignment->moves[thread].distances;
    if (!assignment_knows_distances(assignment))
        distance_of_pairs(assignment->centres, block, NULL, labels, rows, distances);

    struct measurement *own = &measuring->threads[thread];
    if (measuring->wishes.unsurveyed && !are_safe(block, distances)) {
        own->needs_survey = true;
        return;
    }
    int64_t *sizes = own->sizes;
    for (size_t r = 0; r < rows; r++)
        sizes[labels[r]]++;
    for (size_t r = 0; own->farthest.wanted && r < rows; r++)
        if (distances[r] > 0 && distances[r] >= own->farthest.threshold)
            shortlist_offer(&own->farthest,
                            (struct scored_row){distances[r], block->offset + r, labels[r]});
    const double share = assignment->view->metric->cost_share;
    for (size_t r = 0; share != 1 && r < rows; r++)
        distances[r] *= share;
    if (own->spreads)
        add_to_spreads(measuring, block, distances, own->spreads);
    for (size_t r = 0; block->weights && r < rows; r++)
        distances[r] *= block->weights[r];
    struct exact cost = {0};
    assignment->view->engine.kernel->add_exactly(distances, rows, &cost);
    exact_merge(&own->cost, &cost);
}

static struct measurement measurement_new(size_t k, struct wishes wishes)
{
    return (struct measurement){.sizes = alloc_cleared(k, sizeof(int64_t)),
                                .farthest = shortlist_new(wishes.farthest),
                                .spreads = wishes.spreads ? alloc_cleared(k, sizeof(struct spread))
                                                          : NULL};
}

bool measure(struct assignment *assignment, struct wishes wishes, struct measurement *measurement)
{
    const struct view *view = assignment->view;
    const size_t k = assignment->centres->count;
    struct measuring measuring = {assignment, wishes,
                                  alloc_array(view->threads, sizeof *measuring.threads)};
    for (unsigned t = 0; t < view->threads; t++)
        measuring.threads[t] = measurement_new(k, wishes);
    const bool finished = assignment_visit(assignment, measure_block, &measuring);

    *measurement = measurement_new(k, wishes);
    for (struct measurement *own = measuring.threads; own < measuring.threads + view->threads;
         own++) {
        exact_merge(&measurement->cost, &own->cost);
        measurement->needs_survey |= own->needs_survey;
        for (size_t c = 0; c < k; c++)
            measurement->sizes[c] += own->sizes[c];
        for (size_t c = 0; own->spreads && c < k; c++)
            spread_merge(&measurement->spreads[c], &own->spreads[c]);
        shortlist_merge(&measurement->farthest, &own->farthest);
        measurement_free(own);
    }
    free(measuring.threads);
    /* Whole numbers of rows lose nothing in any bin that can hold them. */
    for (size_t c = 0; measurement->spreads && !view->weighted && c < k; c++)
        binned_add(&measurement->spreads[c].weight, (double)measurement->sizes[c]);
    shortlist_sort(&measurement->farthest);
    return finished;
}

void measurement_free(struct measurement *measurement)
{
    free(measurement->sizes);
    free(measurement->spreads);
    shortlist_free(&measurement->farthest);
    *measurement = (struct measurement){0};
}

struct labelling {
    const struct assignment *assignment;
    const struct block *blocks;
    size_t first, count;
    int32_t *labels;
    double *distances;
};

static void label_block(void *context, size_t item, unsigned thread)
{
    const struct labelling own = *(const struct labelling *)context;
    const struct block *block = &own.blocks[item];
    if (block_stored_row(block, block->count - 1) < own.first ||
        block_stored_row(block, 0) >= own.first + own.count)
        return;
    const struct metric *metric = own.assignment->view->metric;
    const int32_t *labels = own.assignment->labels + block->first;
    double *distances = own.assignment->moves[thread].distances;
    if (own.distances)
        distance_of_pairs(own.assignment->centres, block, NULL, labels, block->count, distances);
    if (!block->dense.kept && !own.distances) {
        const size_t first = MAX(own.first, block->first_stored);
        const size_t end = MIN(own.first + own.count, block->first_stored + block->count);
        memcpy(own.labels + (first - own.first), labels + (first - block->first_stored),
               (end - first) * sizeof *labels);
        return;
    }
    const struct block copy = *block; /* which no label can overwrite */
    for (size_t r = 0; r < copy.count; r++) {
        const size_t place = block_stored_row(&copy, r) - own.first;
        if (place >= own.count)
            continue;
        own.labels[place] = labels[r];
        if (own.distances)
            own.distances[place] = metric->for_users(distances[r] * metric->cost_share);
    }
}

void measure_rows(const struct assignment *assignment, size_t shard, size_t first, size_t count,
                  int32_t *labels, double *distances)
{
    const struct view *view = assignment->view;
    const size_t *blocks = view->shard_blocks + shard;
    memset(labels, NO_CENTRE, count * sizeof *labels);
    for (size_t i = 0; distances && i < count; i++)
        distances[i] = NAN;
    struct labelling labelling = {assignment, view->blocks + blocks[0], first, count, labels,
                                  distances};
    pool_for(distances ? view->engine.pool : NULL, blocks[1] - blocks[0], label_block, &labelling);
}
