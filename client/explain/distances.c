#include "client/explain/distances.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/view/distance.h"

struct walk {
    const struct centres *others;
    distances_fn *take;
    void *context;
};

static void walk_block(void *context, const struct block *block, unsigned thread)
{
    const struct walk *walk = context;
    const struct metric *metric = walk->others->view->metric;
    double *distances = alloc_array(distance_scratch(walk->others), sizeof *distances);
    for (size_t r = 0; r < block->count; r++) {
        distance_to_all(walk->others, block, (pick_t)r, distances);
        for (size_t i = 0; i < walk->others->count; i++)
            distances[i] = metric->for_users(distances[i] * metric->cost_share);
        walk->take(walk->context, block->offset + r, distances, thread);
    }
    free(distances);
}

void distances_among(const struct table *rows, const struct metric *metric, struct pool *pool,
                     distances_fn *take, void *context)
{
    const struct shard shard = {.rows = table_bare(rows)};
    struct view *view = view_new(&(struct engine){.kernel = kernel_supported(0), .pool = pool},
                                 &shard, 1, &(struct treatment){.metric = metric});
    struct centres *others = centres_new(view, &shard.rows);
    view_for_blocks(view, walk_block, &(struct walk){others, take, context});
    centres_free(others);
    view_free(view);
}
