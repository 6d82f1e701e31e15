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
