/* Hands to triangle.h the rows that the screen cannot help: far rows where there are many, and
 * whole blocks whose centres the lattice is too coarse to tell apart, as in tight groups that lie
 * far apart.
 *
 * What one pass shows takes effect in the next. Those calls that return bool have listed the moves,
 * as reassign() does, or return false and leave that to the caller. */
#pragma once

#include "common/engine/search/search.h"

struct relief;

struct relief *relief_new(const struct view *view, size_t memory);
void relief_free(struct relief *relief);

/* Before each pass. */
void relief_prepare(struct relief *relief, const struct centres *centres);

bool relief_take_block(struct relief *relief, const struct block *block, unsigned thread,
                       const int32_t *labels, struct pairs *moves);
bool relief_take_far_rows(struct relief *relief, const struct block *block, unsigned thread,
                          const pick_t *rows, size_t count, const int32_t *labels,
                          struct pairs *moves);

/* Says how many reference distances the screen needed for a block's near rows. */
void relief_judge(struct relief *relief, const struct block *block, size_t references);
