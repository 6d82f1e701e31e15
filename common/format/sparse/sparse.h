/* Putting the entries of sparse rows in order. */
#pragma once

#include "common/table/table.h"

/* Sorts a row by index, and adds up entries that share one. Returns how many are left, and sets
 * `*repeated` to such an index, if there is one. */
size_t sparse_sort_row(uint32_t *indices, double *values, size_t count, uint32_t *repeated);

/* Adds `shift` to every index of a table that is no slice, and sets its width. */
void sparse_frame(struct table *table, int shift, size_t columns);
