/* A strategy for dense rows that needs nothing but the triangle inequality, and computes only
 * reference distances. It serves the metrics that have no screen, and the rows that the screen
 * cannot tell apart. */
#pragma once

#include "common/engine/search/search.h"

struct search *triangle_new(const struct view *view, size_t memory);

/* As the strategy's reassign(), for only some of a block's rows, or all if `picks` is NULL. Once a
 * block has been asked about, it must be in every pass. Its bounds start afresh if `count` changes.
 */
void triangle_reassign(struct search *search, const struct block *block, unsigned thread,
                       const pick_t *picks, size_t count, const int32_t *labels,
                       struct pairs *moves);
