#include "common/engine/search/search.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/leads.h"
#include "common/engine/search/plain.h"
#include "common/engine/search/squares.h"
#include "common/engine/search/triangle.h"
#include "common/engine/view/distance.h"

struct search *search_new(const struct view *view)
{
    if (view->engine.plain || view->rows == 0)
        return plain_new(view);
    if (view->metric->fold == FOLD_SQUARES)
        return view->sparse ? leads_new(view) : squares_new(view);
    return view->sparse ? plain_new(view) : triangle_new(view, search_memory(view));
}

void search_aim(struct search *search, const struct centres *centres, enum aim aim)
{
    search->centres = centres;
    search->aim = aim;
    if (distance_scratch(centres) > search->distances_stride) {
        /* Apart by more than the processor prefetches, or the threads would share cache lines. */
        search->distances_stride = distance_scratch(centres) + 4 * KIB / sizeof(double);
        free(search->distances);
        search->distances =
            alloc_array(search->view->threads, search->distances_stride * sizeof(double));
    }
    if (search->strategy->prepare)
        search->strategy->prepare(search);
}

void search_free(struct search *search)
{
    if (!search)
        return;
    if (search->strategy->free)
        search->strategy->free(search);
    free(search->distances);
    free(search);
}

size_t search_memory(const struct view *view)
{
    if (view->engine.memory)
        return view->engine.memory;
    return search_default_memory(view->rows, view->stored);
}

/* With the job's own arrays, this keeps a worker within 4 bytes a value and 64 a row. */
size_t search_default_memory(size_t rows, size_t values)
{
    return MAX(4 * values + 40 * rows, 128 * MIB);
}

double *search_distances(const struct search *search, const struct block *block, unsigned thread,
                         pick_t row)
{
    double *distances = search->distances + thread * search->distances_stride;
    distance_to_all(search->centres, block, row, distances);
    return distances;
}
