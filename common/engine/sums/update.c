#include "common/engine/sums/update.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/sums/centroid.h"
#include "common/engine/sums/tally.h"

struct update {
    struct pool *pool;
    const struct grid *grid;
    const struct metric *metric;
    bool sparse;
    size_t k;
    struct table *totals; /* a row for each cluster */
    int64_t *cells;       /* of all the dense totals, which borrow them */
    bool *stale;          /* per cluster: its centre may not be the mean of its total */
    struct tally *tallies;
};

struct update *update_new(struct pool *pool, const struct grid *grid, const struct metric *metric,
                          bool sparse, size_t k)
{
    struct update *update = alloc_zeroed(1, sizeof *update);
    *update = (struct update){
        .pool = pool,
        .grid = grid,
        .metric = metric,
        .sparse = sparse,
        .k = k,
        .totals = alloc_zeroed(k, sizeof *update->totals),
        .stale = alloc_zeroed(k, sizeof *update->stale),
        .tallies = tallies_new(pool_threads(pool), grid, sparse),
    };
    const size_t cells = grid_cells(grid);
    update->cells = sparse ? NULL : alloc_cleared(k, cells * sizeof *update->cells);
    for (size_t c = 0; !sparse && c < k; c++)
        update->totals[c] = table_over(VALUE_I64, 1, cells, update->cells + c * cells);
    return update;
}

void update_free(struct update *update)
{
    if (!update)
        return;
    for (size_t c = 0; c < update->k; c++)
        table_free(&update->totals[c]);
    tallies_free(update->tallies, pool_threads(update->pool));
    free(update->totals);
    free(update->cells);
    free(update->stale);
    free(update);
}

static struct row total_of(const struct update *update, size_t cluster)
{
    const struct table *total = &update->totals[cluster];
    return total->rows ? table_row(total, 0) : (struct row){0};
}

int64_t update_size(const struct update *update, size_t cluster)
{
    return sums_size(total_of(update, cluster));
}

/* --- Adding --- */

/* Drops the cells that come to 0. */
static struct table sparse_sum(struct row a, struct row b, size_t cells)
{
    const struct table sum = table_new_sparse(VALUE_I64, 1, cells, a.count + b.count);
    const int64_t *in_a = a.values, *in_b = b.values;
    int64_t *values = sum.values;
    size_t count = 0, i = 0;
    for (size_t j = 0; j <= b.count; j++) {
        const uint32_t cell = j < b.count ? b.indices[j] : UINT32_MAX;
        for (; i < a.count && a.indices[i] < cell; i++) {
            sum.indices[count] = a.indices[i];
            values[count++] = in_a[i];
        }
        if (j == b.count)
            break;
        const bool in_both = i < a.count && a.indices[i] == cell;
        sum.indices[count] = cell;
        values[count] = wrapping_sum(in_both ? in_a[i] : 0, in_b[j]);
        count += values[count] != 0;
        i += in_both;
    }
    sum.offsets[1] = count;
    return sum;
}

static void add_to(const struct update *update, size_t cluster, struct row gain)
{
    struct table *total = &update->totals[cluster];
    update->stale[cluster] = true;
    if (update->sparse) {
        const struct table sum =
            sparse_sum(total_of(update, cluster), gain, grid_cells(update->grid));
        table_free(total);
        *total = sum;
        return;
    }
    int64_t *cells = total->values;
    for (size_t i = 0; i < gain.count; i++)
        cells[i] = wrapping_sum(cells[i], ((const int64_t *)gain.values)[i]);
}

static void add_tally_to(const struct update *update, size_t cluster, struct tally *tally)
{
    struct table gain = tally_take_sums(tally);
    add_to(update, cluster, table_row(&gain, 0));
    table_free(&gain);
}

/* One view's gain for a cluster, in a list of that cluster's. */
struct gain {
    struct row cells;
    const struct gain *next;
};

struct adding {
    const struct update *update;
    const struct gain **lists;
};

/* Sparse gains are short beside the total, so they are put together first. */
static void add_cluster(void *context, size_t cluster, unsigned thread)
{
    const struct adding *adding = context;
    const struct update *update = adding->update;
    const struct gain *first = adding->lists[cluster];
    const bool together = update->sparse && first && first->next;
    for (const struct gain *gain = first; gain; gain = gain->next)
        if (together)
            tally_add_sums(&update->tallies[thread], gain->cells);
        else
            add_to(update, cluster, gain->cells);
    if (together)
        add_tally_to(update, cluster, &update->tallies[thread]);
}

void update_add(struct update *update, const struct cluster_rows *gains, size_t count)
{
    size_t rows = 0;
    for (size_t v = 0; v < count; v++)
        rows += gains[v].ids.rows;
    struct gain *all = alloc_array(rows, sizeof *all), *gain = all;
    struct adding adding = {update, alloc_zeroed(update->k, sizeof(struct gain *))};
    for (const struct cluster_rows *view = gains; view < gains + count; view++)
        for (size_t i = 0; i < view->ids.rows; i++) {
            const struct gain **list = &adding.lists[((const int32_t *)view->ids.values)[i]];
            *gain = (struct gain){table_row(&view->rows, i), *list};
            *list = gain++;
        }
    pool_for(update->pool, update->k, add_cluster, &adding);
    free(adding.lists);
    free(all);
}

/* With a `sign` of -1, it takes them back. */
static void lend_rows(const struct update *update, const struct refills *refills, int sign)
{
    for (size_t i = 0; refills && i < 2 * refills->rows.rows; i++) {
        const bool takes = i % 2;
        tally_add_row(update->tallies, VALUE_F64, table_row(&refills->rows, i / 2),
                      update->grid->weighted ? refills->weights[i / 2] : 1, takes ? sign : -sign);
        add_tally_to(update, (size_t)(takes ? refills->to : refills->from)[i / 2], update->tallies);
    }
}

/* --- Dividing --- */

struct dividing {
    const struct update *update;
    const struct table *centres;
    struct cluster_rows due; /* each row has room for the mean */
    struct row *means;       /* in that room, and zeroed for a centre that stays */
};

/* The first cell is the size. */
static size_t room_for_mean(const struct update *update, size_t cluster, size_t columns)
{
    return MIN(total_of(update, cluster).count - 1, columns);
}

static struct cluster_rows take_due(struct update *update, size_t columns)
{
    struct table ids = table_new_dense(VALUE_I32, update->k, 1);
    int32_t *clusters = ids.values;
    size_t stored = ids.rows = 0;
    for (size_t c = 0; c < update->k; update->stale[c++] = false)
        if (update->stale[c] && update_size(update, c) > 0) {
            clusters[ids.rows++] = (int32_t)c;
            stored += room_for_mean(update, c, columns);
        }
    if (!update->sparse)
        return (struct cluster_rows){ids, table_new_dense(VALUE_F64, ids.rows, columns)};
    const struct table room = table_new_sparse(VALUE_F64, ids.rows, columns, stored);
    for (size_t i = 0; i < ids.rows; i++)
        room.offsets[i + 1] = room.offsets[i] + room_for_mean(update, (size_t)clusters[i], columns);
    return (struct cluster_rows){ids, room};
}

static void divide_cluster(void *context, size_t item, unsigned thread)
{
    (void)thread;
    const struct dividing *dividing = context;
    const struct update *update = dividing->update;
    const size_t cluster = (size_t)((const int32_t *)dividing->due.ids.values)[item];
    struct row mean = table_row(&dividing->due.rows, item);
    double *values = (double *)mean.values;
    mean.count =
        centroid_of(update->grid, total_of(update, cluster), values, (uint32_t *)mean.indices);
    if ((!update->metric->unit || make_unit(values, mean.count)) &&
        !rows_equal(VALUE_F64, mean, table_row(dividing->centres, cluster)))
        dividing->means[item] = mean;
}

struct cluster_rows update_centres(struct update *update, const struct refills *refills,
                                   const struct table *centres)
{
    lend_rows(update, refills, 1);
    struct cluster_rows moved = take_due(update, centres->columns);
    struct row *means = alloc_zeroed(moved.ids.rows, sizeof *means);
    pool_for(update->pool, moved.ids.rows, divide_cluster,
             &(struct dividing){update, centres, moved, means});
    lend_rows(update, refills, -1);

    int32_t *ids = moved.ids.values;
    size_t count = 0;
    for (size_t i = 0; i < moved.ids.rows; i++)
        if (means[i].values) {
            ids[count] = ids[i];
            table_put_row(&moved.rows, count++, means[i]);
        }
    moved.ids.rows = moved.rows.rows = count;
    free(means);
    return moved;
}
