/* Arrays of binary numbers, as .npy, .fvecs and .bvecs files hold them. */
#pragma once

#include "common/format/reader.h"

struct array {
    char kind; /* NumPy's: float, signed or unsigned integer, or bool */
    size_t item_size;
    bool big_endian, column_major;
    bool counts_itself; /* each row starts with `columns`, an int32, and `rows` is not known */
    size_t rows, columns;
};

/* The narrowest type of table that holds every value, or double. */
enum value_type array_type(const struct array *array);

double array_value(const struct array *array, const char *item);

/* Says that the bytes `present` are too few or too many for the array. Returns false. */
bool array_refuse_size(const struct array *array, uint64_t present, struct error *error);

/* Reads the rest of the source as this array. */
bool array_read(struct reader *reader, const struct array *array, struct error *error);
