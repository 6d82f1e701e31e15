#include "common/engine/centres.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* A vector pass over a whole column costs about as much as listing this share of it. */
#define WHOLE_COLUMN_SHARE 4

static void free_index(struct column_index *index)
{
    free(index->starts);
    free(index->ids);
    free(index->values);
}

static void index_columns(struct centres *centres)
{
    const struct table *table = &centres->sparse;
    const size_t whole = centres->padded_count;
    struct column_index *index = &centres->index;
    free_index(index);

    uint32_t *counts = alloc_zeroed(table->columns, sizeof *counts);
    for (size_t i = 0; i < table->offsets[table->rows]; i++)
        counts[table->indices[i]]++;
    index->starts = alloc_array(table->columns + 1, sizeof *index->starts);
    size_t total = index->starts[0] = 0;
    for (size_t j = 0; j < table->columns; j++)
        index->starts[j + 1] = total += counts[j] < whole / WHOLE_COLUMN_SHARE ? counts[j] : whole;
    index->ids = alloc_array(total, sizeof *index->ids);
    index->values = alloc_zeroed(total, sizeof *index->values);

    /* From the last centre, since the counts run down. */
    for (size_t c = table->rows; c--;) {
        const struct row row = table_row(table, c);
        for (size_t i = 0; i < row.count; i++) {
            const size_t j = row.indices[i], start = index->starts[j];
            const bool is_whole = index->starts[j + 1] - start == whole;
            const size_t listed = start + --counts[j];
            index->ids[listed] = (int32_t)c;
            index->values[is_whole ? start + c : listed] = ((const double *)row.values)[i];
        }
    }
    free(counts);
}

static void set_centre(struct centres *centres, size_t id, struct row row)
{
    const struct view *view = centres->view;
    centres->moved[id] = true;
    if (view->sparse) {
        centres->norms[id] = sparse_norm(VALUE_F64, row);
    } else {
        double *centre = centres->dense + id * view->stride;
        memset(centre + view->stride - KERNEL_LANES, 0, KERNEL_LANES * sizeof *centre);
        memcpy(centre, row.values, view->columns * sizeof *centre);
    }
}

struct centres *centres_new(const struct view *view, const struct table *rows)
{
    struct centres *centres = alloc_zeroed(1, sizeof *centres);
    centres->view = view;
    centres->count = rows->rows;
    centres->padded_count = round_up(rows->rows, KERNEL_LANES);
    centres->moved = alloc_array(rows->rows, sizeof *centres->moved);
    if (view->sparse) {
        centres->norms = alloc_array(centres->padded_count, sizeof *centres->norms);
        for (size_t c = centres->count; c < centres->padded_count; c++)
            centres->norms[c] = INFINITY;
        centres->sparse = table_copy(rows);
        index_columns(centres);
    } else {
        centres->dense = alloc_array(rows->rows, view->stride * sizeof *centres->dense);
    }
    for (size_t c = 0; c < rows->rows; c++)
        set_centre(centres, c, table_row(rows, c));
    return centres;
}

void centres_move(struct centres *centres, const int32_t *ids, const struct table *rows)
{
    memset(centres->moved, false, centres->count * sizeof *centres->moved);
    for (size_t i = 0; i < rows->rows; i++)
        set_centre(centres, (size_t)ids[i], table_row(rows, i));
    if (centres->view->sparse && rows->rows) {
        table_replace_rows(&centres->sparse, ids, rows);
        index_columns(centres);
    }
}

void centres_free(struct centres *centres)
{
    if (!centres)
        return;
    free(centres->moved);
    free(centres->dense);
    table_free(&centres->sparse);
    free(centres->norms);
    free_index(&centres->index);
    free(centres);
}
