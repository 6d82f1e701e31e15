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

/* With no branch, since a sort cannot predict it. */
static bool goes_before(const struct scored_row *a, const struct scored_row *b)
{
    return (a->score > b->score) | ((a->score == b->score) & (a->row < b->row));
}

/* Merges two sorted halves from both ends at once, since each step must wait for the one before.
 * Neither end can run past its half in so many steps. */
static void merge_halves(const struct scored_row *rows, size_t count, struct scored_row *merged)
{
    size_t left = 0, right = count / 2, left_end = right, right_end = count;
    for (size_t i = 0; i < count / 2; i++) {
        const size_t first = goes_before(&rows[right], &rows[left]);
        merged[i] = rows[left + (-first & (right - left))];
        right += first;
        left += !first;
        const size_t last = goes_before(&rows[right_end - 1], &rows[left_end - 1]);
        merged[count - 1 - i] = rows[right_end - 1 - (-last & (right_end - left_end))];
        left_end -= last;
        right_end -= !last;
    }
    if (count % 2)
        merged[count / 2] = rows[left < left_end ? left : right];
}

/* Both arrays begin with the same rows. It is several times as quick as qsort(). */
static void sort_into(struct scored_row *sorted, struct scored_row *copy, size_t count)
{
    if (count < 2)
        return;
    sort_into(copy, sorted, count / 2);
    sort_into(copy + count / 2, sorted + count / 2, count - count / 2);
    merge_halves(copy, count, sorted);
}

void shortlist_sort(struct shortlist *list)
{
    size_t sorted = 1;
    while (sorted < list->count && goes_before(&list->rows[sorted - 1], &list->rows[sorted]))
        sorted++;
    if (sorted < list->count) {
        struct scored_row *copy = alloc_copy(list->rows, list->count, sizeof *copy);
        sort_into(list->rows, copy, list->count);
        free(copy);
    }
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
