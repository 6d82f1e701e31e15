/* The few rows with the highest scores, such as their distances from their centres. Ties go to the
 * lowest row number, so that lists of any split of the rows merge to the same one. */
#pragma once

#include "common/engine/view/view.h"

struct scored_row {
    double score;
    uint64_t row; /* global */
    int32_t cluster;
};

/* Owns its rows. */
struct shortlist {
    struct scored_row *rows;
    size_t count, wanted;
    double threshold; /* no row with a lower score is still wanted */
};

struct shortlist shortlist_new(size_t wanted);
void shortlist_free(struct shortlist *list);

void shortlist_offer(struct shortlist *list, struct scored_row row);

/* Offers all of the other's rows, and frees it. */
void shortlist_merge(struct shortlist *list, struct shortlist *other);

/* Leaves only the rows wanted, the highest first. */
void shortlist_sort(struct shortlist *list);

/* Of its rows, in the arena. */
uint64_t *shortlist_numbers(const struct shortlist *list, struct arena *arena);

typedef void listing_fn(void *context, const struct block *block, unsigned thread,
                        struct shortlist *list);

/* The sorted list of what `offer` offers in each block. Returns false if it was stopped. */
bool shortlist_from_blocks(const struct view *view, listing_fn *offer, void *context, size_t wanted,
                           struct shortlist *list);
