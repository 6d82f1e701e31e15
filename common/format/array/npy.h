/* The header of NumPy's .npy files. */
#pragma once

#include <stdio.h>

#include "common/format/array/array.h"

#define NPY_MAGIC "\x93NUMPY"

/* Takes the header from the source. An array of one dimension has one column. */
bool npy_take_header(struct source *source, struct array *array, struct error *error);

/* The same for any array, whose type and shape are not looked at. */
bool npy_skip_header(struct source *source, struct error *error);

/* The values follow in native byte order, row after row. With no `columns` the array is 1-D. */
void npy_write_header(FILE *stream, enum value_type type, size_t rows, size_t columns);
