/* The strategy with no shortcuts: the reference distance to every centre. The others fall back on
 * it, a row at a time, wherever their arguments do not hold. */
#pragma once

#include "common/engine/search/search.h"

struct search *plain_new(const struct view *view);

void plain_challenge(struct search *search, const struct block *block, unsigned thread,
                     struct standing standing, struct pairs *hits);

/* Measures a list of pairs, and keeps those that beat the row's seed, in any order. */
void plain_keep_hits(const struct search *search, const struct block *block,
                     struct standing standing, struct pairs *hits);

void plain_reassign_row(const struct search *search, const struct block *block, unsigned thread,
                        pick_t row, const int32_t *labels, struct pairs *moves);
void plain_challenge_row(const struct search *search, const struct block *block, unsigned thread,
                         pick_t row, struct standing standing, struct pairs *hits);
