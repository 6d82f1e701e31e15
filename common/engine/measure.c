#include "common/engine/measure.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/distance.h"

struct measuring {
    const struct assignment *assignment;
    size_t wanted;
    struct measurement *threads;
};

static int farthest_first(const void *left, const void *right)
{
    const struct far_row *a = left, *b = right;
    return a->distance != b->distance ? COMPARE(b->distance, a->distance) : COMPARE(a->row, b->row);
}

size_t far_rows_keep(struct far_row *rows, size_t count, size_t wanted)
{
    qsort(rows, count, sizeof *rows, farthest_first);
    return MIN(count, wanted);
}

/* The list has room for twice what is wanted. Once it has filled, its first half is sorted. */
static void offer_far_row(struct measurement *own, size_t wanted, struct far_row row)
{
    if (own->farthest_count > wanted && farthest_first(&row, &own->farthest[wanted - 1]) > 0)
        return;
    if (own->farthest_count == wanted || own->farthest_count == 2 * wanted)
        own->farthest_count = far_rows_keep(own->farthest, own->farthest_count, wanted);
    own->farthest[own->farthest_count++] = row;
}

static void measure_block(void *context, const struct block *block, unsigned thread)
{
    const struct measuring *measuring = context;
    const struct assignment *assignment = measuring->assignment;
    const int32_t *labels = assignment->labels + block->first;
    const size_t rows = block->rows.rows;
    double *distances = assignment->moves[thread].distances;
    distance_of_pairs(assignment->centres, block, NULL, labels, rows, distances);

    struct measurement *own = &measuring->threads[thread];
    int64_t *sizes = own->sizes;
    for (size_t r = 0; r < rows; r++)
        sizes[labels[r]]++;
    for (size_t r = 0; measuring->wanted && r < rows; r++)
        if (distances[r] > 0)
            offer_far_row(own, measuring->wanted,
                          (struct far_row){distances[r], block->offset + r, labels[r]});
    for (size_t r = 0; block->weights && r < rows; r++)
        distances[r] *= block->weights[r];
    struct exact cost = {0};
    assignment->view->engine.kernel->add_exactly(distances, rows, &cost);
    exact_merge(&own->cost, &cost);
}

static struct measurement measurement_new(size_t k, size_t farthest)
{
    return (struct measurement){.sizes = alloc_cleared(k, sizeof(int64_t)),
                                .farthest = alloc_array(2 * farthest, sizeof(struct far_row))};
}

bool measure(const struct assignment *assignment, size_t farthest, struct measurement *measurement)
{
    const struct view *view = assignment->view;
    const size_t k = assignment->centres->count;
    struct measuring measuring = {assignment, farthest,
                                  alloc_array(view->threads, sizeof *measuring.threads)};
    for (unsigned t = 0; t < view->threads; t++)
        measuring.threads[t] = measurement_new(k, farthest);
    const bool finished = view_for_blocks(view, measure_block, &measuring);

    *measurement = measurement_new(k, farthest);
    for (struct measurement *own = measuring.threads; own < measuring.threads + view->threads;
         own++) {
        exact_merge(&measurement->cost, &own->cost);
        for (size_t c = 0; c < k; c++)
            measurement->sizes[c] += own->sizes[c];
        for (size_t i = 0; i < own->farthest_count; i++)
            offer_far_row(measurement, farthest, own->farthest[i]);
        measurement_free(own);
    }
    free(measuring.threads);
    measurement->farthest_count =
        far_rows_keep(measurement->farthest, measurement->farthest_count, farthest);
    return finished;
}

void measurement_free(struct measurement *measurement)
{
    free(measurement->sizes);
    free(measurement->farthest);
    *measurement = (struct measurement){0};
}

bool measure_rows(const struct assignment *assignment, uint64_t first, size_t count,
                  int32_t *labels, double *distances)
{
    for (size_t done = 0; done < count;) {
        const struct block *block = view_find(assignment->view, first + done);
        if (!block)
            return false;
        const size_t skipped = first + done - block->offset;
        struct block part = *block;
        part.rows =
            table_slice(&block->rows, skipped, MIN(block->rows.rows - skipped, count - done));
        memcpy(labels + done, assignment->labels + block->first + skipped,
               part.rows.rows * sizeof *labels);
        if (distances)
            distance_of_pairs(assignment->centres, &part, NULL, labels + done, part.rows.rows,
                              distances + done);
        done += part.rows.rows;
    }
    for (size_t i = 0; distances && i < count; i++)
        distances[i] = sqrt(distances[i]);
    return true;
}
