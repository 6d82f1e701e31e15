#include "common/format/sparse/matrix.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/intake.h"
#include "common/format/sparse/sparse.h"

#define SLICE_ITEMS (4 * SOURCE_BLOCK)
#define MOST_STRETCHES 64
#define HOLE UINT32_MAX /* the index of an entry that was added to another */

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

/* --- Putting each row in order --- */

struct stretch {
    size_t next, end; /* rows; after a failure, `next` is the one at fault */
    bool has_holes;
    struct error error;
};

struct tidying {
    struct table table;
    bool adds_repeats;
    struct stretch stretches[MOST_STRETCHES];
};

/* Returns how many entries are left. Holes follow them. */
static size_t sort_row(const struct table *table, size_t r, uint32_t *repeated)
{
    const struct row row = table_row(table, r);
    uint32_t *indices = (uint32_t *)row.indices;
    double *values = alloc_resize(NULL, row.count, sizeof *values);
    for (size_t i = 0; i < row.count; i++)
        values[i] = real_at(table->type, row.values, i);
    const size_t count = sparse_sort_row(indices, values, row.count, repeated);
    for (size_t i = 0; i < count; i++)
        value_put(table->type, (void *)row.values, i, values[i]);
    for (size_t i = count; i < row.count; i++)
        indices[i] = HOLE;
    free(values);
    return count;
}

static bool tidy_row(const struct tidying *tidying, struct stretch *stretch)
{
    const struct table *table = &tidying->table;
    const struct row row = table_row(table, stretch->next);
    bool ascending = true;
    for (size_t i = 1; i < row.count; i++)
        ascending &= row.indices[i] > row.indices[i - 1];
    uint32_t repeated = 0;
    const size_t count = ascending ? row.count : sort_row(table, stretch->next, &repeated);
    stretch->has_holes |= count < row.count;
    if (count < row.count && !tidying->adds_repeats)
        return error_set(&stretch->error, ERROR_INPUT, "column %u appears twice", repeated + 1);
    return count == 0 || row.indices[count - 1] < table->columns ||
           error_set(&stretch->error, ERROR_INPUT,
                     "index %d is not within the matrix's %zu columns",
                     (int32_t)row.indices[count - 1], table->columns);
}

static void tidy_stretch(void *context, size_t index, unsigned thread)
{
    (void)thread;
    struct tidying *tidying = context;
    struct stretch *stretch = &tidying->stretches[index];
    while (stretch->next < stretch->end && tidy_row(tidying, stretch))
        stretch->next++;
}

static void close_holes(const struct table *table)
{
    for (size_t r = 0, from = 0, to = 0; r < table->rows; table->offsets[++r] = to) {
        for (; from < table->offsets[r + 1]; from++) {
            table->indices[to] = table->indices[from];
            value_put(table->type, table->values, to, real_at(table->type, table->values, from));
            to += table->indices[to] != HOLE;
        }
    }
}

static bool tidy(const struct table *table, bool adds_repeats, struct reader *reader,
                 struct error *error)
{
    struct tidying tidying = {*table, .adds_repeats = adds_repeats};
    const size_t count = clamp_size(table_stored(table) / SOURCE_BLOCK, 1, MOST_STRETCHES);
    for (size_t s = 0; s < count; s++) {
        tidying.stretches[s].next = table->rows * s / count;
        tidying.stretches[s].end = table->rows * (s + 1) / count;
    }
    pool_for(reader->pool, count, tidy_stretch, &tidying);
    bool has_holes = false;
    for (const struct stretch *stretch = tidying.stretches; stretch < tidying.stretches + count;
         stretch++) {
        has_holes |= stretch->has_holes;
        if (stretch->error.kind) {
            *error = stretch->error;
            return reader_blame(reader, "row", stretch->next + 1, error);
        }
    }
    if (has_holes)
        close_holes(table);
    return true;
}

/* --- Handing over --- */

/* What has been copied goes back to the system. */
static bool copy_in_slices(const struct pile *pile, struct reader *reader, struct error *error)
{
    const struct table *table = &pile->table;
    const uint64_t *offsets = table->offsets;
    for (size_t first = 0, end = 0; first < table->rows; first = end) {
        while (end < table->rows && offsets[end] - offsets[first] + end - first < SLICE_ITEMS)
            end++;
        const struct table slice = table_slice(table, first, end - first);
        if (!intake_copy(reader, &slice, 1, error))
            return false;
        region_discard(&pile->indices, 0, offsets[end] * sizeof *table->indices);
        region_discard(&pile->values, 0, offsets[end] * value_size(table->type));
    }
    return true;
}

/* Leaves the matrix without its arrays. */
static struct pile make_pile(struct matrix *matrix)
{
    struct pile pile = {
        .table = {matrix->type, matrix->offsets.count - 1, .columns = matrix->columns},
        .kind = {matrix->type, .sparse = true},
        .values = matrix->values.items,
        .offsets = matrix->offsets.items,
        .indices = matrix->indices.items};
    pile_reserve(&pile, pile.table.rows, matrix->values.count);
    matrix->values = matrix->offsets = matrix->indices = (struct vector){0};
    return pile;
}

bool matrix_hand_over(struct matrix *matrix, struct reader *reader, struct error *error)
{
    if (!matrix_check_offsets(matrix, error))
        return false;
    if (matrix->offsets.count == 1)
        return true;
    reader->census.index_end = MAX(reader->census.index_end, matrix->columns);
    const bool is_large = matrix->values.count > SLICE_ITEMS;
    struct pile pile = make_pile(matrix);
    const bool ok =
        reader_begin_sparse(reader, matrix->type, error) &&
        tidy(&pile.table, matrix->adds_repeats, reader, error) &&
        (is_large && intake_may_adopt(reader, &pile.table) ? intake_adopt(reader, &pile, error)
                                                           : copy_in_slices(&pile, reader, error));
    pile_free(&pile);
    return ok;
}

void matrix_free(struct matrix *matrix)
{
    region_free(&matrix->offsets.items);
    region_free(&matrix->indices.items);
    region_free(&matrix->values.items);
}
