#include "master/fit/refill.h"

#include <stdlib.h>

#include "common/base/alloc.h"

bool refill_plan(const struct round *round, int64_t *sizes, size_t k, struct refill_plan *plan,
                 struct error *error)
{
    struct shortlist farthest = shortlist_new(k);
    const bool valid =
        round_gather_shortlist(round, LLOYD__MEASURE__RESULT__FAR_ROWS, k, &farthest, error);
    const struct scored_row *far = farthest.rows;

    *plan = (struct refill_plan){
        .rows = alloc_array(k, sizeof *plan->rows),
        .refills.weights = round->seen.has_weights ? alloc_array(k, sizeof(double)) : NULL,
        .refills.from = alloc_array(k, sizeof(int32_t)),
        .refills.to = alloc_array(k, sizeof(int32_t))};
    for (size_t i = 0, empty = 0; valid && i < farthest.count; i++) {
        while (empty < k && sizes[empty] > 0)
            empty++;
        if (empty == k || sizes[far[i].cluster] <= 1)
            continue;
        sizes[far[i].cluster]--;
        sizes[empty] = 1;
        plan->rows[plan->count] = far[i].row;
        plan->refills.from[plan->count] = far[i].cluster;
        plan->refills.to[plan->count++] = (int32_t)empty;
    }
    shortlist_free(&farthest);
    return valid;
}

void refill_plan_free(struct refill_plan *plan)
{
    free(plan->rows);
    free(plan->refills.weights);
    free(plan->refills.from);
    free(plan->refills.to);
    table_free(&plan->refills.rows);
    *plan = (struct refill_plan){0};
}
