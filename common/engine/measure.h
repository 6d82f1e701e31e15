/* What a pruned pass does not know: each row's distance to its centre, and what follows from it. */
#pragma once

#include "common/engine/assignment.h"
#include "common/exact/exact.h"

struct far_row {
    double distance;
    uint64_t row; /* global */
    int32_t cluster;
};

/* Owns its arrays. */
struct measurement {
    struct exact cost;
    int64_t *sizes;
    struct far_row *farthest; /* in the order of far_rows_keep(), and none at distance 0 */
    size_t farthest_count;
};

/* Finds up to `farthest` rows. Returns false if it was stopped; free the result either way. */
bool measure(const struct assignment *assignment, size_t farthest, struct measurement *measurement);
void measurement_free(struct measurement *measurement);

/* Sorts rows farthest first, ties to the lowest row number. Returns the lesser count. */
size_t far_rows_keep(struct far_row *rows, size_t count, size_t wanted);

/* Copies the labels of a range of global rows and, unless `distances` is NULL, their Euclidean
 * distances to their centres. Returns false if the view lacks any of them. */
bool measure_rows(const struct assignment *assignment, uint64_t first, size_t count,
                  int32_t *labels, double *distances);
