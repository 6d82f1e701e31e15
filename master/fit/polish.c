#include "master/fit/polish.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/view/distance.h"

#define MOST_SWEEPS 5
#define LOOKS_PER_ROW 2 /* on average, after which no sweep begins */
/* A row is looked at again if so many times its pull on its centre would have made it move. */
#define NEAR_MISS 2

struct polishing {
    const struct table *rows;
    struct table *means;
    struct centres *centres; /* the means, as measured */
    int32_t *labels;
    double *weights; /* of the clusters */
    double *distances;
    bool *is_settled; /* by row */
};

bool polish_suits(const struct metric *metric)
{
    return metric->fold == FOLD_SQUARES && !metric->unit;
}

/* A negative weight takes the row out. */
static void include(const struct polishing *polishing, size_t row, int32_t cluster, double weight)
{
    const size_t columns = polishing->rows->columns;
    const double *values = table_row(polishing->rows, row).values;
    double *mean = (double *)polishing->means->values + (size_t)cluster * columns;
    const double share = weight / (polishing->weights[cluster] += weight);
    for (size_t j = 0; j < columns; j++)
        mean[j] += share * (values[j] - mean[j]);
}

static void move(const struct polishing *polishing, size_t row, int32_t cluster, double weight)
{
    include(polishing, row, cluster, weight);
    const struct table mean = table_slice(polishing->means, (size_t)cluster, 1);
    centres_move(polishing->centres, &cluster, &mean);
}

static void review(const struct polishing *polishing, const struct block *block, size_t r)
{
    const size_t row = block->offset + r;
    const int32_t own = polishing->labels[row];
    const double weight = block_weight(block, r), *weights = polishing->weights;
    const double others = weights[own] - weight;
    /* A row that is most of its cluster stays, or rounding would be all that is left. */
    if (others < weight / 2)
        return;
    double *costs = polishing->distances;
    distance_to_all(polishing->centres, block, (pick_t)r, costs);
    const double pull = weight / others, saving = costs[own] * (1 + pull);
    for (size_t c = 0; c < polishing->means->rows; c++)
        costs[c] *= weights[c] / (weights[c] + weight);
    costs[own] = INFINITY;
    const struct ranking best =
        polishing->centres->view->engine.kernel->rank(costs, polishing->centres->padded_count);
    polishing->is_settled[row] = best.least > saving * (1 + NEAR_MISS * pull);
    if (best.least >= saving)
        return;
    move(polishing, row, own, -weight);
    move(polishing, row, polishing->labels[row] = (int32_t)best.position, weight);
}

/* Returns how many rows it has looked at. */
static size_t sweep(const struct polishing *polishing)
{
    const struct view *view = polishing->centres->view;
    size_t looks = 0;
    for (const struct block *block = view->blocks; block < view->blocks + view->block_count;
         block++)
        for (size_t r = 0; r < block->count; r++)
            if (!polishing->is_settled[block->offset + r]) {
                review(polishing, block, r);
                looks++;
            }
    return looks;
}

bool polish(struct local *local, struct table *centres)
{
    const struct table *rows = local->rows;
    struct table labels;
    if (!local_label(local, centres, &labels)) {
        table_free(&labels);
        return false;
    }
    struct polishing polishing = {rows, centres, .labels = labels.values,
                                  .weights = alloc_zeroed(centres->rows, sizeof(double)),
                                  .is_settled = alloc_zeroed(rows->rows, sizeof(bool))};
    for (size_t row = 0; row < rows->rows; row++)
        include(&polishing, row, polishing.labels[row], rows->weights ? rows->weights[row] : 1);
    polishing.centres = centres_new(local->view, centres);
    polishing.distances = alloc_array(distance_scratch(polishing.centres), sizeof(double));
    for (size_t i = 0, looks = 0; i < MOST_SWEEPS && looks < LOOKS_PER_ROW * rows->rows; i++)
        looks += sweep(&polishing);
    centres_free(polishing.centres);
    free(polishing.distances);
    free(polishing.is_settled);
    free(polishing.weights);
    table_free(&labels);
    return true;
}
