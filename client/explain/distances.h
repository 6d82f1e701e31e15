/* The distances between all rows of a table, by the engine's reference, without keeping them. */
#pragma once

#include "common/engine/view/view.h"

/* Is lent one row's distances to every row, as users know them. Calls run side by side, and no two
 * at once have the same `thread`, which is below pool_threads(). */
typedef void distances_fn(void *context, size_t row, const double *distances, unsigned thread);

/* The rows are measured ones, in doubles, and there is at least one. */
void distances_among(const struct table *rows, const struct metric *metric, struct pool *pool,
                     distances_fn *take, void *context);
