#include "common/format/matrix.h"

#include "common/format/sparse.h"

#define SLICE_ITEMS (4 * SOURCE_BLOCK)

void *vector_extend(struct vector *vector, size_t count, size_t size, struct reader *reader,
                    struct error *error)
{
    /* Whichever vector this is, there is an index and a value for each of its items. */
    if (!reader_check_memory(reader, vector->count + count, sizeof(uint32_t) + sizeof(double),
                             error))
        return NULL;
    vector->count += count;
    return (char *)region_reserve(&vector->items, vector->count, size) +
           (vector->count - count) * size;
}

bool matrix_check_offsets(const struct matrix *matrix, struct error *error)
{
    const uint64_t *offsets = (const uint64_t *)matrix->offsets.items.bytes;
    const size_t count = matrix->offsets.count;
    if (matrix->indices.count != matrix->values.count)
        return error_set(error, ERROR_INPUT, "cut off or damaged: %zu indices, but %zu values",
                         matrix->indices.count, matrix->values.count);
    bool ascend = count && offsets[0] == 0 && offsets[count - 1] == matrix->values.count;
    for (size_t r = 1; ascend && r < count; r++)
        ascend = offsets[r - 1] <= offsets[r];
    return ascend || error_set(error, ERROR_INPUT,
                               "the offsets do not ascend from the first to the last of %zu values",
                               matrix->values.count);
}

static bool copy_row(const struct matrix *matrix, size_t row, struct pile *pile,
                     struct error *error)
{
    const uint64_t *offsets = (const uint64_t *)matrix->offsets.items.bytes;
    struct table *table = &pile->table;
    const size_t stored = table_stored(table);
    size_t count = offsets[row + 1] - offsets[row];
    pile_reserve(pile, table->rows + 1, stored + count);
    uint32_t *indices = table->indices + stored, repeated = SPARSE_NO_REPEAT;
    double *values = (double *)table->values + stored;
    bool ascending = true;
    for (size_t i = 0; i < count; i++) {
        indices[i] = ((const uint32_t *)matrix->indices.items.bytes)[offsets[row] + i];
        values[i] = value_at(matrix->type, matrix->values.items.bytes, offsets[row] + i);
        ascending &= i == 0 || indices[i] > indices[i - 1];
    }
    count = ascending ? count : sparse_sort_row(indices, values, count, &repeated);
    table->offsets[++table->rows] = stored + count;
    if (repeated != SPARSE_NO_REPEAT && !matrix->adds_repeats)
        return error_set(error, ERROR_INPUT, "column %u appears twice", repeated + 1);
    return count == 0 || indices[count - 1] < matrix->columns ||
           error_set(error, ERROR_INPUT, "index %u is beyond the matrix's %zu columns",
                     indices[count - 1], matrix->columns);
}

bool matrix_hand_over(const struct matrix *matrix, struct reader *reader, struct error *error)
{
    if (!matrix_check_offsets(matrix, error))
        return false;
    const uint64_t *offsets = (const uint64_t *)matrix->offsets.items.bytes;
    const size_t rows = matrix->offsets.count - 1;
    if (rows)
        reader->census.index_end = MAX(reader->census.index_end, matrix->columns);
    struct pile pile = {0};
    bool ok = rows == 0 || reader_begin_sparse(reader, matrix->type, error);
    for (size_t row = 0; ok && row < rows;) {
        pile_begin(&pile, (struct pile_kind){VALUE_F64, .sparse = true});
        for (; ok && row < rows && table_stored(&pile.table) + pile.table.rows < SLICE_ITEMS; row++)
            ok = copy_row(matrix, row, &pile, error) || reader_blame(reader, "row", row + 1, error);
        ok = ok && reader_take(reader, &pile.table, 1, error);
        region_discard(&matrix->indices.items, 0, offsets[row] * sizeof(uint32_t));
        region_discard(&matrix->values.items, 0, offsets[row] * value_size(matrix->type));
    }
    pile_free(&pile);
    return ok;
}

void matrix_free(struct matrix *matrix)
{
    region_free(&matrix->offsets.items);
    region_free(&matrix->indices.items);
    region_free(&matrix->values.items);
}
