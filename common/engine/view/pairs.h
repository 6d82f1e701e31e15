/* A list of (row, centre) pairs within one block, with room for their distances. */
#pragma once

#include "common/kernel/kernel.h"

#define NO_CENTRE (-1)

struct pairs {
    pick_t *rows;
    int32_t *centres;
    double *distances;
    size_t count;
} __attribute__((aligned(64))); /* neighbours in an array belong to different threads */

/* An empty list for each thread. */
struct pairs *pairs_new(unsigned threads, size_t capacity);
void pairs_free(struct pairs *lists, unsigned threads);

/* Lists the places whose mark is 1 and not 0, as select_less() does. A loop that marks rows runs
 * far ahead of one that lists them as it goes, whose every store waits for the rows before. */
size_t select_marked(const struct kernel *kernel, const int16_t *marks, size_t count,
                     pick_t *picks);

static inline void pairs_add(struct pairs *pairs, pick_t row, int32_t centre, double distance)
{
    pairs->rows[pairs->count] = row;
    pairs->centres[pairs->count] = centre;
    pairs->distances[pairs->count++] = distance;
}
