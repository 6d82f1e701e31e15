#include "common/engine/lottery.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/pairs.h"
#include "common/exact/random.h"

struct drawing {
    struct random_stream stream;
    struct shortlist *winners; /* these two for each thread */
    struct pairs *scratch;
};

static void draw_in_block(void *context, const struct block *block, unsigned thread)
{
    const struct drawing *drawing = context;
    struct shortlist *winners = &drawing->winners[thread];
    double *fractions = drawing->scratch[thread].distances;
    random_fractions(drawing->stream, block->offset, block->count, fractions);
    for (size_t r = 0; r < block->count; r++) {
        /* The variate is above half of 1 - fraction, which rules out nearly every row. */
        const double weight = block_weight(block, r);
        if (2 * weight >= winners->threshold * (1 - fractions[r]))
            shortlist_offer(winners,
                            (struct scored_row){.score = weight / random_exponential(fractions[r]),
                                                .row = block->offset + r});
    }
}

bool lottery_draw(const struct view *view, uint64_t seed, size_t count, struct shortlist *winners)
{
    struct drawing drawing = {{seed, RANDOM_LOTTERY},
                              alloc_array(view->threads, sizeof *drawing.winners),
                              pairs_new(view->threads, view->block_rows)};
    for (unsigned t = 0; t < view->threads; t++)
        drawing.winners[t] = shortlist_new(count);
    const bool finished = view_for_blocks(view, draw_in_block, &drawing);

    *winners = shortlist_new(count);
    for (unsigned t = 0; t < view->threads; t++)
        shortlist_merge(winners, &drawing.winners[t]);
    shortlist_sort(winners);
    pairs_free(drawing.scratch, view->threads);
    free(drawing.winners);
    return finished;
}
