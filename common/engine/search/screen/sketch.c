#include "common/engine/search/screen/sketch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* Narrower rows gain nothing, and the products of wider ones would overflow. */
#define LEAST_COLUMNS 12
#define MOST_COLUMNS ((size_t)1 << 18)
/* Points that fit in the cache are quick enough as they are. */
#define LEAST_LATTICE_BYTES (64 * KIB)
/* Covers the kernel's single-precision arithmetic on scores of up to 2^31, and on their roots. */
#define SCORE_SPARE 4096
#define DISTANCE_SPARE 0.05F
#define NIBBLES 8 /* in a word */

struct sketch {
    const struct lattice *lattice;
    size_t words; /* of nibbles, for each row */
    uint32_t *lanes;
    bool *ready; /* by block */
    struct sketch_seed seed;
};

struct sketch *sketch_new(const struct lattice *lattice, size_t memory)
{
    const struct view *view = lattice->view;
    const size_t words = divide_up(view->columns, NIBBLES);
    const size_t row_bytes = (SKETCH_HEADER_WORDS + words) * sizeof(uint32_t);
    if (view->columns < LEAST_COLUMNS || view->columns > MOST_COLUMNS ||
        lattice->bytes < LEAST_LATTICE_BYTES || view->places * row_bytes > memory)
        return NULL;
    struct sketch *sketch = alloc_zeroed(1, sizeof *sketch);
    sketch->lattice = lattice;
    sketch->words = words;
    sketch->lanes = alloc_array(view->places, row_bytes);
    sketch->ready = alloc_zeroed(view->block_count, sizeof *sketch->ready);
    sketch->seed.values = alloc_zeroed(words, NIBBLES);
    return sketch;
}

void sketch_free(struct sketch *sketch)
{
    if (!sketch)
        return;
    free(sketch->lanes);
    free(sketch->ready);
    free(sketch->seed.values);
    free(sketch);
}

void sketch_aim(struct sketch *sketch, struct points seed)
{
    const size_t columns = sketch->lattice->view->columns;
    int largest = 1, total = 0;
    for (size_t j = 0; j < columns; j++)
        largest = MAX(abs(seed.values[j]), largest);
    const float step = (float)largest / INT8_MAX;
    double squared_error = 0, norm = 0;
    for (size_t j = 0; j < columns; j++) {
        const int8_t rounded = (int8_t)lrintf((float)seed.values[j] / step);
        const double lost = seed.values[j] - (double)step * rounded;
        sketch->seed.values[j - j % NIBBLES + j % 2 * (NIBBLES / 2) + j % NIBBLES / 2] = rounded;
        squared_error += lost * lost;
        norm += (double)step * rounded * step * rounded;
        total += rounded;
    }
    sketch->seed.total = total;
    sketch->seed.step = step;
    sketch->seed.norm = (float)(norm - SCORE_SPARE);
    sketch->seed.error = (float)sqrt(squared_error) + DISTANCE_SPARE;
    sketch->seed.per_part = (float)(sqrt((double)columns) / SKETCH_ERROR_PARTS);
}

void sketch_distances(struct sketch *sketch, const struct block *block, struct points points,
                      int16_t *distances)
{
    const struct view *view = sketch->lattice->view;
    uint32_t *lanes = sketch->lanes + block->first * (SKETCH_HEADER_WORDS + sketch->words);
    if (!sketch->ready[block->index])
        view->engine.kernel->sketch(points, block->count, view->columns, lanes);
    sketch->ready[block->index] = true;
    view->engine.kernel->sketch_distances(lanes, block->count, sketch->words, &sketch->seed,
                                          distances);
}
