/* A sparse matrix whose file has each of its arrays whole, one after another, so that no row is
 * known until all have been loaded. Nothing in it is trusted before matrix_hand_over(). */
#pragma once

#include "common/format/reader.h"

/* A zeroed vector is empty. */
struct vector {
    struct region items;
    size_t count;
};

struct matrix {
    struct vector offsets; /* of uint64_t, from 0 */
    struct vector indices; /* of uint32_t, from 0 */
    struct vector values;
    enum value_type type; /* VALUE_F32 or VALUE_F64 */
    size_t columns;
    bool adds_repeats; /* else an index may appear only once in a row */
};

/* Adds room for `count` items to the end, if the reader has the memory, and returns it, or NULL. */
void *vector_extend(struct vector *vector, size_t count, size_t size, struct reader *reader,
                    struct error *error);

/* Whether the offsets ascend from 0 to the number of indices, which is that of the values. */
bool matrix_check_offsets(const struct matrix *matrix, struct error *error);

/* Gives the reader the rows, which never exist twice. Afterwards the matrix can only be freed. */
bool matrix_hand_over(struct matrix *matrix, struct reader *reader, struct error *error);

void matrix_free(struct matrix *matrix);
