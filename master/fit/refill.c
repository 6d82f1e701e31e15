#include "master/fit/refill.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/measure.h"

/* `far` has room for k more. */
static bool read_far_rows(const struct round *round, size_t part, size_t k, struct far_row *far,
                          size_t *count, struct error *error)
{
    struct table places, distances;
    if (!round_result(round, part, LLOYD__MEASURE__RESULT__FAR_ROWS,
                      dense_shape(VALUE_I64, ANY_SIZE, 2), &places, error) ||
        !round_result(round, part, LLOYD__MEASURE__RESULT__FAR_DISTANCES,
                      dense_shape(VALUE_F64, places.rows, 1), &distances, error))
        return false;
    for (size_t i = 0; i < MIN(places.rows, k); i++) {
        const uint64_t *place = table_row(&places, i).values;
        const double distance = ((const double *)distances.values)[i];
        if (place[1] >= k || !(distance > 0))
            return error_set(error, ERROR_FAILED, "a worker sent an impossible far row");
        far[(*count)++] = (struct far_row){distance, place[0], (int32_t)place[1]};
    }
    *count = far_rows_keep(far, *count, k);
    return true;
}

bool refill_plan(const struct round *round, int64_t *sizes, size_t k, struct refill_plan *plan,
                 struct error *error)
{
    struct far_row *far = alloc_array(2 * k, sizeof *far);
    size_t far_count = 0;
    bool valid = true;
    for (size_t p = 0; valid && p < round->part_count; p++)
        valid = read_far_rows(round, p, k, far, &far_count, error);

    *plan = (struct refill_plan){.rows = alloc_array(k, sizeof *plan->rows),
                                 .refills.from = alloc_array(k, sizeof(int32_t)),
                                 .refills.to = alloc_array(k, sizeof(int32_t))};
    for (size_t i = 0, empty = 0; valid && i < far_count; i++) {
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
    free(far);
    return valid;
}

void refill_plan_free(struct refill_plan *plan)
{
    free(plan->rows);
    free(plan->refills.from);
    free(plan->refills.to);
    table_free(&plan->refills.rows);
    *plan = (struct refill_plan){0};
}
