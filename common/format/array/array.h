/* Finds the rows of an array in a .npy, .fvecs or .bvecs file, and checks its size. */
#pragma once

#include "common/format/array/decoder.h"

/* Says that the bytes `present` are too few or too many for the array. Returns false. */
bool array_refuse_size(const struct array *array, uint64_t present, struct error *error);

/* Reads the rest of the source as this array. */
bool array_read(struct reader *reader, const struct array *array, struct error *error);
