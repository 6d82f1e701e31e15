#include "common/engine/coreset.h"

#include "common/base/numbers.h"
#include "common/engine/view/distance.h"
#include "common/exact/random.h"

struct drawing {
    const struct assignment *assignment;
    struct chances chances;
};

static void draw_in_block(void *context, const struct block *block, unsigned thread,
                          struct shortlist *drawn)
{
    const struct drawing *drawing = context;
    const struct assignment *assignment = drawing->assignment;
    const struct chances chances = drawing->chances;
    const double per_distance = chances.per_cost * assignment->view->metric->cost_share;
    const int32_t *labels = assignment->labels + block->first;
    double *distances = assignment->moves[thread].distances, *fractions = distances + block->count;
    distance_of_pairs(assignment->centres, block, NULL, labels, block->count, distances);
    random_fractions((struct random_stream){chances.seed, RANDOM_CORESET}, block->offset,
                     block->count, fractions);
    for (size_t r = 0; r < block->count; r++) {
        const double weight = block_weight(block, r);
        const double chance = weight * (chances.rates[labels[r]] + per_distance * distances[r]);
        if (fractions[r] < chance)
            shortlist_offer(drawn, (struct scored_row){.score = weight / MIN(chance, 1),
                                                       .row = block->offset + r});
    }
}

bool coreset_draw(const struct assignment *assignment, struct chances chances,
                  struct shortlist *rows)
{
    struct drawing drawing = {assignment, chances};
    return shortlist_from_blocks(assignment->view, draw_in_block, &drawing, chances.most, rows);
}
