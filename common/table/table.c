#include "common/table/table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

bool value_suits_data(enum value_type type, bool sparse)
{
    return type == VALUE_F32 || type == VALUE_F64 ||
           (!sparse && (type == VALUE_F16 || type == VALUE_U8 || type == VALUE_I8));
}

/* Rows are short, so it first asks whether the indices only ever fall between one and the next. */
bool table_check(const struct table *table, struct error *error)
{
    if (!table_is_sparse(table))
        return true;
    const uint64_t *offsets = table->offsets;
    const uint32_t *indices = table->indices;
    for (size_t r = 0; r < table->rows; r++)
        if (offsets[r] > offsets[r + 1])
            return error_set(error, ERROR_INPUT, "the offsets of row %zu descend", r);
    size_t faults = 0;
    for (size_t i = *offsets + 1; i < offsets[table->rows]; i++)
        faults += indices[i - 1] >= indices[i];
    for (size_t r = 0; r < table->rows; r++) {
        const size_t first = offsets[r], end = offsets[r + 1];
        if (first < end) {
            faults -= first > *offsets && indices[first - 1] >= indices[first];
            faults += indices[end - 1] >= table->columns;
        }
    }
    for (size_t r = 0; faults && r < table->rows; r++)
        for (size_t i = offsets[r]; i < offsets[r + 1]; i++)
            if (indices[i] >= table->columns || (i > offsets[r] && indices[i - 1] >= indices[i]))
                return error_set(error, ERROR_INPUT,
                                 "the indices of row %zu must ascend, and be below %zu", r,
                                 table->columns);
    return true;
}

bool rows_equal(enum value_type type, struct row a, struct row b)
{
    return a.count == b.count && memcmp(a.values, b.values, a.count * value_size(type)) == 0 &&
           (!a.indices || memcmp(a.indices, b.indices, a.count * sizeof *a.indices) == 0);
}

struct table table_new_dense(enum value_type type, size_t rows, size_t columns)
{
    struct table table = {.type = type, .rows = rows, .columns = columns, .owned = true};
    table.values = alloc_array(rows, columns * value_size(type));
    return table;
}

struct table table_new_sparse(enum value_type type, size_t rows, size_t columns, size_t stored)
{
    struct table table = {.type = type, .rows = rows, .columns = columns, .owned = true};
    table.values = alloc_array(stored, value_size(type));
    table.indices = alloc_array(stored, sizeof *table.indices);
    table.offsets = alloc_array(rows + 1, sizeof *table.offsets);
    table.offsets[0] = 0;
    return table;
}

struct table table_over(enum value_type type, size_t rows, size_t columns, const void *values)
{
    return (struct table){.type = type, .rows = rows, .columns = columns, .values = (void *)values};
}

struct table table_slice(const struct table *table, size_t first, size_t count)
{
    assert(first + count <= table->rows);
    struct table slice = *table;
    slice.rows = count;
    slice.owned = false;
    if (table_is_sparse(table))
        slice.offsets += first;
    else if (first)
        slice.values = (void *)table_row(table, first).values;
    if (table_has_ids(table))
        slice.ids.offsets += first;
    if (table->weights)
        slice.weights += first;
    return slice;
}

struct table table_bare(const struct table *table)
{
    struct table bare = table_slice(table, 0, table->rows);
    bare.ids = (struct ids){0};
    bare.weights = NULL;
    return bare;
}

/* Ends the table's annexes, which so far cover `first` rows, with those of `rows`. */
static void put_annexes(struct table *table, size_t first, const struct table *rows)
{
    if (rows->weights) {
        table->weights = alloc_resize(table->weights, table->rows, sizeof *table->weights);
        memcpy(table->weights + first, rows->weights, rows->rows * sizeof *rows->weights);
    }
    if (!table_has_ids(rows))
        return;
    struct ids *ids = &table->ids;
    size_t size = 0;
    const char *bytes = table_ids(rows, 0, rows->rows, &size);
    const uint64_t start = first ? ids->offsets[first] : 0;
    ids->bytes = alloc_resize(ids->bytes, start + size, 1);
    ids->offsets = alloc_resize(ids->offsets, table->rows + 1, sizeof *ids->offsets);
    memcpy(ids->bytes + start, bytes, size);
    for (size_t r = 0; r <= rows->rows; r++)
        ids->offsets[first + r] = start + rows->ids.offsets[r] - rows->ids.offsets[0];
}

void table_copy_annexes(struct table *table, const struct table *from)
{
    assert(table->owned && table->rows == from->rows);
    put_annexes(table, 0, from);
}

void table_put_row(struct table *table, size_t position, struct row row)
{
    if (table_is_sparse(table))
        table->offsets[position + 1] = table->offsets[position] + row.count;
    const struct row place = table_row(table, position);
    if (row.count == 0 || place.values == row.values)
        return;
    memmove((void *)place.values, row.values, row.count * value_size(table->type));
    if (place.indices && row.indices)
        memmove((void *)place.indices, row.indices, row.count * sizeof *row.indices);
}

static void put_rows(struct table *table, size_t first, const struct table *rows)
{
    if (table_is_sparse(table))
        for (size_t r = 0; r < rows->rows; r++)
            table_put_row(table, first + r, table_row(rows, r));
    else /* they lie as one long row does */
        table_put_row(table, first, (struct row){table_stored(rows), rows->values, NULL});
}

static struct table new_like(const struct table *like, size_t rows, size_t stored)
{
    return table_is_sparse(like) ? table_new_sparse(like->type, rows, like->columns, stored)
                                 : table_new_dense(like->type, rows, like->columns);
}

struct table table_for_rows(const struct table *like, const struct row *rows, size_t count)
{
    size_t stored = 0;
    for (size_t r = 0; r < count; r++)
        stored += rows[r].count;
    const struct table table = new_like(like, count, stored);
    for (size_t r = 0; table.offsets && r < count; r++)
        table.offsets[r + 1] = table.offsets[r] + rows[r].count;
    return table;
}

struct table table_from_rows(const struct table *like, const struct row *rows, size_t count)
{
    struct table table = table_for_rows(like, rows, count);
    for (size_t r = 0; r < count; r++)
        table_put_row(&table, r, rows[r]);
    return table;
}

struct table table_copy(const struct table *table)
{
    struct table copy = new_like(table, table->rows, table_stored(table));
    put_rows(&copy, 0, table);
    table_copy_annexes(&copy, table);
    return copy;
}

static void put_value(struct table *table, size_t position, double value)
{
    if (table->type == VALUE_F32)
        ((float *)table->values)[position] = (float)value;
    else
        ((double *)table->values)[position] = value;
}

static struct table convert_to_dense(const struct table *table, enum value_type type)
{
    struct table dense = table_new_dense(type, table->rows, table->columns);
    if (table_is_sparse(table)) {
        memset(dense.values, 0, table_bytes(&dense));
    } else if (type == table->type) {
        put_rows(&dense, 0, table);
        return dense;
    }
    for (size_t r = 0; r < table->rows; r++) {
        const struct row row = table_row(table, r);
        for (size_t i = 0; i < row.count; i++)
            put_value(&dense, r * dense.columns + (row.indices ? row.indices[i] : i),
                      value_at(table->type, row.values, i));
    }
    return dense;
}

/* Written for the compiler to vectorise: only a zero's size borrows from the sign. */
static bool has_zeros(const double *values, size_t count)
{
    int64_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        signs |= (bits & INT64_MAX) - 1;
    }
    return signs < 0;
}

static struct table convert_to_sparse(const struct table *table, enum value_type type)
{
    /* Sized for the worst case; pages that are never written cost nothing. */
    struct table sparse = table_new_sparse(type, table->rows, table->columns, table_stored(table));
    if (table_is_sparse(table) && table->rows && table->type == VALUE_F64 && type == VALUE_F64 &&
        !has_zeros(table_row(table, 0).values, table_stored(table))) {
        put_rows(&sparse, 0, table);
        return sparse;
    }
    size_t stored = 0;
    for (size_t r = 0; r < table->rows; r++) {
        const struct row row = table_row(table, r);
        for (size_t i = 0; i < row.count; i++) {
            const double value = value_at(table->type, row.values, i);
            if (value != 0) {
                sparse.indices[stored] = row.indices ? row.indices[i] : (uint32_t)i;
                put_value(&sparse, stored++, value);
            }
        }
        sparse.offsets[r + 1] = stored;
    }
    return sparse;
}

struct table table_convert(const struct table *table, enum value_type type, bool sparse)
{
    assert(type == VALUE_F32 || type == VALUE_F64);
    struct table copy = sparse ? convert_to_sparse(table, type) : convert_to_dense(table, type);
    table_copy_annexes(&copy, table);
    return copy;
}

void table_replace_rows(struct table *table, const int32_t *ids, const struct table *rows)
{
    if (!table_is_sparse(table)) {
        for (size_t i = 0; i < rows->rows; i++)
            table_put_row(table, (size_t)ids[i], table_row(rows, i));
        return;
    }
    struct row *merged = alloc_array(table->rows, sizeof *merged);
    for (size_t r = 0; r < table->rows; r++)
        merged[r] = table_row(table, r);
    for (size_t i = 0; i < rows->rows; i++)
        merged[ids[i]] = table_row(rows, i);
    const struct table replaced = table_from_rows(table, merged, table->rows);
    free(merged);
    table_free(table);
    *table = replaced;
}

void table_append(struct table *table, const struct table *rows)
{
    if (!table->owned)
        *table = new_like(rows, 0, 0);
    const size_t first = table->rows, stored = table_stored(table) + table_stored(rows);
    table->rows += rows->rows;
    table->values = alloc_resize(table->values, stored, value_size(table->type));
    if (table_is_sparse(table)) {
        table->indices = alloc_resize(table->indices, stored, sizeof *table->indices);
        table->offsets = alloc_resize(table->offsets, table->rows + 1, sizeof *table->offsets);
    }
    put_rows(table, first, rows);
    put_annexes(table, first, rows);
}

size_t table_stored(const struct table *table)
{
    return table_is_sparse(table) ? table->offsets[table->rows] - table->offsets[0]
                                  : table->rows * table->columns;
}

size_t table_bytes(const struct table *table)
{
    const size_t stored = table_stored(table), rows = table->rows;
    size_t bytes = stored * value_size(table->type);
    if (table_is_sparse(table))
        bytes += stored * sizeof *table->indices + rows * sizeof *table->offsets;
    if (table_has_ids(table))
        bytes += table->ids.offsets[rows] - table->ids.offsets[0] + rows * sizeof(uint64_t);
    return bytes + (table->weights ? rows * sizeof *table->weights : 0);
}

void table_free(struct table *table)
{
    if (table->owned) {
        free(table->values);
        free(table->offsets);
        free(table->indices);
        free(table->ids.offsets);
        free(table->ids.bytes);
        free(table->weights);
    }
    *table = (struct table){0};
}
