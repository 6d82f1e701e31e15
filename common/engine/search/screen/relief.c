#include "common/engine/search/screen/relief.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search/triangle.h"

/* A block is handed over after two passes that needed a reference distance for each row and for one
 * pair in so many, or after one that needed several times that. Ties cost as much, but seldom last.
 */
#define PAIRS_PER_REFERENCE 24
#define FOR_TWO_STRIKES 4
#define STRIKES_TO_HAND_OVER 2
#define FEW_FAR_ROWS 128 /* one in so many */

struct relief {
    const struct view *view;
    size_t memory, k;
    uint8_t *strikes; /* by block */
    atomic_bool is_wanted;
    struct search *triangle;
};

struct relief *relief_new(const struct view *view, size_t memory)
{
    struct relief *relief = alloc_zeroed(1, sizeof *relief);
    relief->view = view;
    relief->memory = memory;
    relief->strikes = alloc_zeroed(view->block_count, sizeof *relief->strikes);
    return relief;
}

void relief_free(struct relief *relief)
{
    if (!relief)
        return;
    search_free(relief->triangle);
    free(relief->strikes);
    free(relief);
}

void relief_prepare(struct relief *relief, const struct centres *centres)
{
    relief->k = centres->count;
    if (relief->triangle) {
        search_aim(relief->triangle, centres, AIM_NEXT_PASS);
    } else if (relief->is_wanted) {
        relief->triangle = triangle_new(relief->view, relief->memory);
        search_aim(relief->triangle, centres, AIM_FIRST_PASS);
    }
}

bool relief_take_block(struct relief *relief, const struct block *block, unsigned thread,
                       const int32_t *labels, struct pairs *moves)
{
    if (relief->strikes[block->index] < STRIKES_TO_HAND_OVER)
        return false;
    triangle_reassign(relief->triangle, block, thread, NULL, block->count, labels, moves);
    return true;
}

bool relief_take_far_rows(struct relief *relief, const struct block *block, unsigned thread,
                          const pick_t *rows, size_t count, const int32_t *labels,
                          struct pairs *moves)
{
    if (relief->triangle)
        triangle_reassign(relief->triangle, block, thread, rows, count, labels, moves);
    else if (count * FEW_FAR_ROWS > block->count)
        relief->is_wanted = true;
    return relief->triangle != NULL;
}

void relief_judge(struct relief *relief, const struct block *block, size_t references)
{
    const size_t allowed = block->count * (1 + relief->k / PAIRS_PER_REFERENCE);
    uint8_t *strikes = &relief->strikes[block->index];
    if (references <= allowed)
        *strikes = 0;
    else
        *strikes += references > FOR_TWO_STRIKES * allowed ? 2 : 1;
    if (*strikes >= STRIKES_TO_HAND_OVER)
        relief->is_wanted = true;
}
