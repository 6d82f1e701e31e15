#include "common/engine/shortlist.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* With room for twice what is wanted, it is sorted only now and then. */
struct shortlist shortlist_new(size_t wanted)
{
    return (struct shortlist){alloc_array(2 * wanted, sizeof(struct scored_row)), 0, wanted,
                              wanted ? 0 : INFINITY};
}

void shortlist_free(struct shortlist *list)
{
    free(list->rows);
    *list = (struct shortlist){0};
}

static int highest_first(const void *left, const void *right)
{
    const struct scored_row *a = left, *b = right;
    return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->row, b->row);
}

void shortlist_sort(struct shortlist *list)
{
    size_t sorted = 1;
    while (sorted < list->count && highest_first(&list->rows[sorted - 1], &list->rows[sorted]) < 0)
        sorted++;
    if (sorted < list->count)
        qsort(list->rows, list->count, sizeof *list->rows, highest_first);
    list->count = MIN(list->count, list->wanted);
    if (list->count && list->count == list->wanted)
        list->threshold = list->rows[list->count - 1].score;
}

void shortlist_offer(struct shortlist *list, struct scored_row row)
{
    if (row.score < list->threshold || list->wanted == 0)
        return;
    list->rows[list->count++] = row;
    if (list->count == 2 * list->wanted)
        shortlist_sort(list);
}

void shortlist_merge(struct shortlist *list, struct shortlist *other)
{
    for (size_t i = 0; i < other->count; i++)
        shortlist_offer(list, other->rows[i]);
    shortlist_free(other);
}

uint64_t *shortlist_numbers(const struct shortlist *list, struct arena *arena)
{
    uint64_t *numbers = arena_alloc(arena, list->count, sizeof *numbers);
    for (size_t i = 0; i < list->count; i++)
        numbers[i] = list->rows[i].row;
    return numbers;
}

struct listing {
    listing_fn *offer;
    void *context;
    struct shortlist *lists; /* for each thread */
};

static void list_in_block(void *context, const struct block *block, unsigned thread)
{
    const struct listing *listing = context;
    struct shortlist own = listing->lists[thread];
    listing->offer(listing->context, block, thread, &own);
    listing->lists[thread] = own;
}

bool shortlist_from_blocks(const struct view *view, listing_fn *offer, void *context, size_t wanted,
                           struct shortlist *list)
{
    struct listing listing = {offer, context, alloc_array(view->threads, sizeof *listing.lists)};
    for (unsigned t = 0; t < view->threads; t++)
        listing.lists[t] = shortlist_new(wanted);
    const bool finished = view_for_blocks(view, list_in_block, &listing);
    *list = shortlist_new(wanted);
    for (unsigned t = 0; t < view->threads; t++)
        shortlist_merge(list, &listing.lists[t]);
    shortlist_sort(list);
    free(listing.lists);
    return finished;
}
