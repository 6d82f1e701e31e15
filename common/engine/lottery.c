#include "common/engine/lottery.h"

static void draw_in_block(void *context, const struct block *block, unsigned thread,
                          struct shortlist *winners)
{
    (void)thread;
    double fractions[MOST_BLOCK_ROWS];
    random_fractions(*(const struct random_stream *)context, block->offset, block->count,
                     fractions);
    for (size_t r = 0; r < block->count; r++) {
        const double score =
            lottery_score(block_weight(block, r), fractions[r], winners->threshold);
        if (score > 0)
            shortlist_offer(winners, (struct scored_row){.score = score, .row = block->offset + r});
    }
}

bool lottery_draw(const struct view *view, uint64_t seed, size_t count, struct shortlist *winners)
{
    struct random_stream stream = {seed, RANDOM_LOTTERY};
    return shortlist_from_blocks(view, draw_in_block, &stream, count, winners);
}
