/* Turns the items of a binary array into the rows that are kept. */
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

/* Some rows of an array, as the file has them. */
struct block {
    const char *bytes;
    size_t rows, row_step, column_step;
};

/* Set the first two fields, and leave the rest zeroed. */
struct decoder {
    struct reader *reader;
    const struct array *array;
    uint32_t *picks;  /* the array's column for each one kept */
    bool picks_all;   /* and in order */
    struct pile pile; /* for rows that are kept in another type */
};

/* Announces the array's columns to the reader. Free the decoder even after a failure. */
bool decoder_begin(struct decoder *decoder, struct error *error);

/* Whether the file has the rows just as they are kept. */
bool decoder_is_idle(const struct decoder *decoder);

/* Hands the next rows to the reader. */
bool decoder_take(struct decoder *decoder, struct block block, struct error *error);

void decoder_free(struct decoder *decoder);
