/* NumPy's .npy files, versions 1 to 3. */
#pragma once

#include <stdio.h>

#include "common/base/pool.h"
#include "common/format/source.h"
#include "common/table/table.h"

#define NPY_MAGIC "\x93NUMPY"

/* The table borrows the source's bytes if they are native floats or doubles, row after row.
 * Otherwise it is a copy, in the narrower of those types that holds every value. */
bool npy_read(const struct source *source, struct table *table, struct pool *pool,
              struct error *error);

/* The values follow in native byte order, row after row. With no `columns` the array is 1-D. */
void npy_write_header(FILE *stream, enum value_type type, size_t rows, size_t columns);
