#include "master/fit/polish.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/fit/means.h"

#define MOST_SWEEPS 5
#define LOOKS_PER_ROW 2 /* on average, after which no sweep begins */
/* A row is looked at again if so many times its pull on its centre would have made it move. */
#define NEAR_MISS 2

struct polishing {
    const struct view *view;
    struct means *means;
    int32_t *labels;
    bool *is_settled; /* by row */
};

bool polish_suits(const struct metric *metric)
{
    return metric->fold == FOLD_SQUARES && !metric->unit;
}

static void review(const struct polishing *polishing, const struct block *block, pick_t r)
{
    struct means *means = polishing->means;
    const size_t row = block->offset + r;
    const int32_t own = polishing->labels[row];
    const double weight = block_weight(block, r), *weights = means->weights;
    const double others = weights[own] - weight;
    /* A row that is most of its cluster stays, or rounding would be all that is left. */
    if (others < weight / 2)
        return;
    double *costs = means->distances;
    const double doubt = means->measure(means, block, r);
    const double pull = weight / others, saving = costs[own] * (1 + pull);
    for (size_t c = 0; c < means->count; c++)
        costs[c] *= weights[c] / (weights[c] + weight);
    costs[own] = INFINITY;
    const struct ranking best =
        polishing->view->engine.kernel->rank(costs, round_up(means->count, KERNEL_LANES));
    polishing->is_settled[row] = best.least > saving * (1 + NEAR_MISS * pull);
    if (best.least + doubt >= saving)
        return;
    means->include(means, block, r, own, -weight);
    means->include(means, block, r, polishing->labels[row] = (int32_t)best.position, weight);
}

/* Returns how many rows it has looked at. */
static size_t sweep(const struct polishing *polishing)
{
    const struct view *view = polishing->view;
    size_t looks = 0;
    for (const struct block *block = view->blocks;
         block < view->blocks + view->block_count && !view_is_stopped(view); block++)
        for (size_t r = 0; r < block->count; r++)
            if (!polishing->is_settled[block->offset + r]) {
                review(polishing, block, (pick_t)r);
                looks++;
            }
    return looks;
}

bool polish(struct local *local, struct table *centres)
{
    const struct view *view = local->view;
    struct table labels;
    bool finished = local_label(local, centres, &labels);
    if (finished) {
        const struct polishing polishing = {view, means_new(local, centres, labels.values),
                                            labels.values, alloc_zeroed(view->rows, sizeof(bool))};
        for (size_t i = 0, looks = 0; i < MOST_SWEEPS && looks < LOOKS_PER_ROW * view->rows; i++)
            looks += sweep(&polishing);
        means_free(polishing.means);
        free(polishing.is_settled);
        finished = local_average(local, labels.values, centres);
    }
    table_free(&labels);
    return finished;
}
