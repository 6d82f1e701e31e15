#include "common/engine/view/centres.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* A vector pass over a whole column costs about as much as listing this share of it. */
#define WHOLE_COLUMN_SHARE 4
/* Writing every column out spares a row its branches, while the table stays in the cache and is not
 * nearly all zeros. */
#define MOST_WHOLE_VALUES MIB
#define WHOLE_VALUES_PER_STORED 8 /* in the rows */
#define WHOLE_TABLE_SHARE 32
/* The index is built in ranges of columns that stay in the cache. */
#define VALUES_PER_RANGE (16 * KIB)

struct indexing {
    const struct centres *centres;
    size_t ranges;
    uint32_t *cuts;  /* for each centre, where each range starts in it, and where the last ends */
    size_t *cursors; /* by column: first a count, and then the next place in the index */
    bool is_kept;    /* the whole table has the centres as they were before */
};

static size_t range_start(const struct indexing *indexing, size_t range)
{
    return indexing->centres->sparse.columns * range / indexing->ranges;
}

static void cut_centre(void *context, size_t centre, unsigned thread)
{
    (void)thread;
    const struct indexing *indexing = context;
    const struct row row = table_row(&indexing->centres->sparse, centre);
    for (size_t range = 0; range <= indexing->ranges; range++)
        indexing->cuts[centre * (indexing->ranges + 1) + range] =
            (uint32_t)sparse_position(row, range_start(indexing, range));
}

static struct indexing indexing_new(const struct centres *centres, size_t ranges, struct pool *pool)
{
    struct indexing indexing = {
        centres, ranges, .cuts = alloc_array(centres->count * (ranges + 1), sizeof(uint32_t))};
    pool_for(ranges > 1 ? pool : NULL, centres->count, cut_centre, &indexing);
    return indexing;
}

static struct row part_in_range(const struct indexing *indexing, size_t centre, size_t range)
{
    const struct row row = table_row(&indexing->centres->sparse, centre);
    const uint32_t *cut = &indexing->cuts[centre * (indexing->ranges + 1) + range];
    return (struct row){cut[1] - cut[0], (const double *)row.values + *cut, row.indices + *cut};
}

static void count_range(void *context, size_t range, unsigned thread)
{
    (void)thread;
    const struct indexing *indexing = context;
    size_t *counts = indexing->cursors;
    for (size_t c = 0; c < indexing->centres->count; c++) {
        const struct row part = part_in_range(indexing, c, range);
        for (size_t i = 0; i < part.count; i++)
            counts[part.indices[i]]++;
    }
}

/* A cursor is twice the place, and odd in a list. That of a whole column stays at its start. */
static void fill_range(void *context, size_t range, unsigned thread)
{
    (void)thread;
    const struct indexing *indexing = context;
    const struct centres *centres = indexing->centres;
    const struct column_index index = centres->index;
    size_t *cursors = indexing->cursors;
    const size_t first = index.starts[range_start(indexing, range)];
    const size_t end = index.starts[range_start(indexing, range + 1)];
    memset(index.values + first, 0, (end - first) * sizeof *index.values);
    for (size_t c = 0; c < centres->count; c++) {
        const struct row part = part_in_range(indexing, c, range);
        for (size_t i = 0; i < part.count; i++) {
            const size_t cursor = cursors[part.indices[i]], is_list = cursor % 2;
            cursors[part.indices[i]] = cursor + 2 * is_list;
            index.ids[cursor / 2] = (uint32_t)c;
            index.values[cursor / 2 + (is_list ? 0 : c)] = ((const double *)part.values)[i];
        }
    }
}

static void index_columns(struct centres *centres)
{
    const struct table *table = &centres->sparse;
    const size_t whole = centres->padded_count, stored = table_stored(table);
    struct column_index *index = &centres->index;
    struct pool *pool = centres->view->engine.pool;
    struct indexing indexing =
        indexing_new(centres, 1 + stored / MAX(VALUES_PER_RANGE, 64 * centres->count), pool);
    indexing.cursors = alloc_zeroed(table->columns, sizeof *indexing.cursors);
    pool_for(pool, indexing.ranges, count_range, &indexing);

    if (!index->starts)
        index->starts = alloc_array(table->columns + 1, sizeof *index->starts);
    size_t total = index->starts[0] = 0;
    for (size_t j = 0; j < table->columns; j++) {
        const size_t count = indexing.cursors[j], is_list = count < whole / WHOLE_COLUMN_SHARE;
        indexing.cursors[j] = 2 * total + is_list;
        index->starts[j + 1] = total += is_list ? count : whole;
    }
    if (total >= index->capacity) {
        index->capacity = total + total / 4 + 1;
        free(index->ids);
        free(index->values);
        index->ids = alloc_zeroed(index->capacity, sizeof *index->ids);
        index->values = alloc_array(index->capacity, sizeof *index->values);
    }
    pool_for(pool, indexing.ranges, fill_range, &indexing);
    free(indexing.cursors);
    free(indexing.cuts);
}

static bool suits_a_whole_table(const struct centres *centres)
{
    const size_t values = centres->sparse.columns * centres->lanes;
    return centres->count == 1 || centres_are_few(centres) ||
           values <= MIN(MIN(MOST_WHOLE_VALUES, WHOLE_VALUES_PER_STORED * centres->view->stored),
                         WHOLE_TABLE_SHARE * table_stored(&centres->sparse));
}

static void write_part(double *lane, size_t lanes, struct row part, bool as_zeros)
{
    for (size_t i = 0; i < part.count; i++)
        lane[part.indices[i] * lanes] = as_zeros ? 0 : ((const double *)part.values)[i];
}

/* A table that is kept changes only where the moved centres had values, or have them. */
static void write_range(void *context, size_t range, unsigned thread)
{
    (void)thread;
    const struct indexing *indexing = context;
    const struct centres *centres = indexing->centres;
    const size_t lanes = centres->lanes;
    const size_t first = range_start(indexing, range), end = range_start(indexing, range + 1);
    if (!indexing->is_kept)
        memset(centres->whole + first * lanes, 0, (end - first) * lanes * sizeof *centres->whole);
    for (size_t c = 0; c < centres->count; c++) {
        if (indexing->is_kept && !centres->moved[c])
            continue;
        if (indexing->is_kept)
            write_part(centres->whole + c, lanes, sparse_part(&centres->before, c, first, end),
                       true);
        write_part(centres->whole + c, lanes, part_in_range(indexing, c, range), false);
    }
}

static void lay_out_sparse(struct centres *centres)
{
    const size_t values = centres->sparse.columns * centres->lanes;
    if (!suits_a_whole_table(centres)) {
        free(centres->whole);
        centres->whole = NULL;
        index_columns(centres);
        return;
    }
    struct pool *pool = centres->count > 1 ? centres->view->engine.pool : NULL;
    struct indexing indexing = indexing_new(centres, 1 + values / (2 * VALUES_PER_RANGE), pool);
    indexing.is_kept = centres->whole != NULL;
    if (!indexing.is_kept)
        centres->whole = alloc_array(values, sizeof *centres->whole);
    pool_for(pool, indexing.ranges, write_range, &indexing);
    free(indexing.cuts);
}

struct setting {
    struct centres *centres;
    const struct row *rows; /* for each centre */
};

static void set_sparse_centre(void *context, size_t id, unsigned thread)
{
    (void)thread;
    const struct setting *setting = context;
    struct centres *centres = setting->centres;
    const struct row row = setting->rows[id], place = table_row(&centres->sparse, id);
    memcpy((void *)place.values, row.values, row.count * sizeof(double));
    memcpy((void *)place.indices, row.indices, row.count * sizeof *row.indices);
    if (!centres->moved[id])
        return;
    const enum fold fold = centres->view->metric->fold;
    double norm = 0;
    for (size_t i = 0; i < row.count; i++)
        norm = fold_in(fold, norm, ((const double *)row.values)[i]);
    centres->norms[id] = norm;
}

static void set_sparse(struct centres *centres, const int32_t *ids, const struct table *moved)
{
    table_free(&centres->before);
    centres->before = centres->sparse;
    struct row *rows = alloc_zeroed(centres->count, sizeof *rows);
    for (size_t c = 0; c < centres->before.rows; c++)
        rows[c] = table_row(&centres->before, c);
    for (size_t i = 0; i < moved->rows; i++)
        rows[ids ? (size_t)ids[i] : i] = table_row(moved, i);
    centres->sparse = table_for_rows(moved, rows, centres->count);
    pool_for(table_stored(&centres->sparse) > VALUES_PER_RANGE ? centres->view->engine.pool : NULL,
             centres->count, set_sparse_centre, &(struct setting){centres, rows});
    free(rows);
    lay_out_sparse(centres);
}

static void set_dense_centre(const struct centres *centres, size_t id, struct row row)
{
    const struct view *view = centres->view;
    double *centre = centres->dense + id * view->stride;
    memset(centre + view->stride - KERNEL_LANES, 0, KERNEL_LANES * sizeof *centre);
    memcpy(centre, row.values, view->columns * sizeof *centre);
}

void centres_move(struct centres *centres, const int32_t *ids, const struct table *addends)
{
    const struct view *view = centres->view;
    struct table rows = view_scale(view, addends);
    memset(centres->moved, false, centres->count * sizeof *centres->moved);
    for (size_t i = 0; i < rows.rows; i++) {
        const size_t id = ids ? (size_t)ids[i] : i;
        centres->moved[id] = true;
        if (!view->sparse)
            set_dense_centre(centres, id, table_row(&rows, i));
    }
    if (view->sparse)
        set_sparse(centres, ids, &rows);
    table_free(&rows);
}

struct centres *centres_new(const struct view *view, const struct table *addends)
{
    const size_t count = addends->rows;
    struct centres *centres = alloc_zeroed(1, sizeof *centres);
    centres->view = view;
    centres->count = count;
    centres->padded_count = round_up(count, KERNEL_LANES);
    centres->moved = alloc_array(count, sizeof *centres->moved);
    if (view->sparse) {
        centres->norms = alloc_array(centres->padded_count, sizeof *centres->norms);
        for (size_t c = count; c < centres->padded_count; c++)
            centres->norms[c] = INFINITY;
        centres->lanes = count == 1 ? 1 : centres->padded_count;
    } else {
        centres->dense = alloc_array(count, view->stride * sizeof *centres->dense);
    }
    centres_move(centres, NULL, addends);
    return centres;
}

void centres_free(struct centres *centres)
{
    if (!centres)
        return;
    free(centres->moved);
    free(centres->dense);
    table_free(&centres->sparse);
    table_free(&centres->before);
    free(centres->norms);
    free(centres->index.starts);
    free(centres->index.ids);
    free(centres->index.values);
    free(centres->whole);
    free(centres);
}
