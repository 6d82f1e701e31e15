/* Numeric tables, dense or in compressed sparse rows (CSR): the one shape in which rows, centres
 * and sums are held and sent.
 *
 * A table either owns its arrays or borrows them. table_free() is right for both, and for a
 * zeroed table. A function that returns a table gives an owning one unless it says "borrows". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

/* Leaves room for the sums, which number several cells for each column in 32 bits. */
#define TABLE_MAX_COLUMNS ((size_t)1 << 27)

enum value_type {
    VALUE_F32,
    VALUE_F64,
    VALUE_I32,
    VALUE_I64,
    /* The narrow types, which only dense rows of data have. */
    VALUE_F16, /* IEEE half precision */
    VALUE_U8,
    VALUE_I8,
};

/* A byte string for each row: row r's is bytes[offsets[r]] up to bytes[offsets[r + 1]]. A slice's
 * offsets need not start at 0. */
struct ids {
    uint64_t *offsets;
    char *bytes;
};

struct table {
    enum value_type type;
    size_t rows, columns;
    void *values; /* dense: row after row */
    /* CSR only, else NULL. Row r is values[offsets[r]] up to values[offsets[r + 1]], and `indices`
     * has their columns, from 0 and strictly ascending. A slice's offsets need not start at 0. */
    uint64_t *offsets;
    uint32_t *indices;
    /* The annexes, which only rows of data have. Each is NULL if absent, and is owned or borrowed
     * with the rest. */
    struct ids ids;
    double *weights;
    bool owned;
};

/* A borrowed look at one row. */
struct row {
    size_t count;
    const void *values;
    const uint32_t *indices; /* NULL in a dense row */
};

static inline size_t value_size(enum value_type type)
{
    static const uint8_t sizes[] = {
        [VALUE_F32] = 4, [VALUE_F64] = 8, [VALUE_I32] = 4, [VALUE_I64] = 8,
        [VALUE_F16] = 2, [VALUE_U8] = 1,  [VALUE_I8] = 1};
    return sizes[type];
}

static inline bool value_is_narrow(enum value_type type)
{
    return value_size(type) < sizeof(float);
}

static inline float half_to_float(uint16_t half)
{
    union {
        uint32_t bits;
        float value;
    } wide = {(half & 0x7fffU) << 13};
    wide.value *= 0x1p112F; /* moves the exponent's bias, and is right for subnormals too */
    const bool finite = (half & 0x7c00U) != 0x7c00U;
    wide.bits |= (half & 0x8000U) << 16 | (finite ? 0 : 0x7f800000U);
    return wide.value;
}

static inline double value_at(enum value_type type, const void *values, size_t i)
{
    switch (type) {
    case VALUE_F32:
        return ((const float *)values)[i];
    case VALUE_F64:
        return ((const double *)values)[i];
    case VALUE_I32:
        return ((const int32_t *)values)[i];
    case VALUE_F16:
        return half_to_float(((const uint16_t *)values)[i]);
    case VALUE_U8:
        return ((const uint8_t *)values)[i];
    case VALUE_I8:
        return ((const int8_t *)values)[i];
    default:
        return (double)((const int64_t *)values)[i];
    }
}

/* Quicker, for values that can only be floats or doubles, as those of sparse rows are. */
static inline double real_at(enum value_type type, const void *values, size_t i)
{
    return type == VALUE_F32 ? ((const float *)values)[i] : ((const double *)values)[i];
}

static inline bool table_is_sparse(const struct table *table)
{
    return table->offsets != NULL;
}

static inline struct row table_row(const struct table *table, size_t row)
{
    const bool sparse = table_is_sparse(table);
    const size_t first = sparse ? table->offsets[row] : row * table->columns;
    return (struct row){
        .count = sparse ? table->offsets[row + 1] - first : table->columns,
        .values = (const char *)table->values + first * value_size(table->type),
        .indices = sparse ? table->indices + first : table->indices,
    };
}

static inline bool table_has_ids(const struct table *table)
{
    return table->ids.offsets != NULL;
}

/* Borrows the ids of a range of rows, one after another. They have no terminator. */
static inline const char *table_ids(const struct table *table, size_t first, size_t count,
                                    size_t *size)
{
    *size = table->ids.offsets[first + count] - table->ids.offsets[first];
    return table->ids.bytes + table->ids.offsets[first];
}

/* Whether rows of data may be kept in this way. */
bool value_suits_data(enum value_type type, bool sparse);

/* Whether a table from outside has its offsets and indices in order. A dense one has. */
bool table_check(const struct table *table, struct error *error);

/* Bit for bit. */
bool rows_equal(enum value_type type, struct row a, struct row b);

/* The values, and the indices and offsets after the first, are left for the caller to fill. */
struct table table_new_dense(enum value_type type, size_t rows, size_t columns);
struct table table_new_sparse(enum value_type type, size_t rows, size_t columns, size_t stored);

/* Borrows an array as a dense table. */
struct table table_over(enum value_type type, size_t rows, size_t columns, const void *values);

/* Borrows a range of rows. */
struct table table_slice(const struct table *table, size_t first, size_t count);

/* Borrows a table without its annexes. */
struct table table_bare(const struct table *table);

struct table table_copy(const struct table *table);

/* Copies rows into a table with the type, columns and layout of `like`, and no annexes. */
struct table table_from_rows(const struct table *like, const struct row *rows, size_t count);

/* The same with only their places, which the caller fills. */
struct table table_for_rows(const struct table *like, const struct row *rows, size_t count);

/* Copies a table, as VALUE_F32 or VALUE_F64 and in either layout. Making it sparse drops zeros. */
struct table table_convert(const struct table *table, enum value_type type, bool sparse);

/* Gives an owning table copies of the annexes of another with as many rows. */
void table_copy_annexes(struct table *table, const struct table *from);

/* Writes a row, which may be a later one of the same table. Sparse rows must be put in order. */
void table_put_row(struct table *table, size_t position, struct row row);

/* Row i of `rows` takes the place of row ids[i] of a table of the same kind. A dense table must own
 * its values; a sparse one is made anew, and owns them afterwards. */
void table_replace_rows(struct table *table, const int32_t *ids, const struct table *rows);

/* Adds rows of the same kind to the end of an owning table. A zeroed table takes their kind. */
void table_append(struct table *table, const struct table *rows);

/* How many values the table holds. */
size_t table_stored(const struct table *table);
/* Of all its arrays. */
size_t table_bytes(const struct table *table);

void table_free(struct table *table);
