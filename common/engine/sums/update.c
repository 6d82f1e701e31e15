#include "common/engine/sums/update.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/sums/centroid.h"
#include "common/engine/sums/patch.h"
#include "common/engine/sums/tally.h"

#define NO_CHANGE SIZE_MAX

struct update {
    struct pool *pool;
    const struct grid *grid;
    const struct metric *metric;
    size_t k, views;
    struct table *sums; /* by view, then cluster */
    bool *stale;        /* per cluster: its centre may not be the mean of its sums */
    struct tally *tallies;
    /* During an update: */
    const struct refills *refills;
    size_t *first_change, *next_change; /* a list for each cluster, of the rows it gives or takes */
    const struct table *centres;
    struct table *means; /* of the clusters that move */
};

struct update *update_new(struct pool *pool, const struct grid *grid, const struct metric *metric,
                          bool sparse, size_t k, size_t views)
{
    struct update *update = alloc_zeroed(1, sizeof *update);
    *update = (struct update){
        .pool = pool,
        .grid = grid,
        .metric = metric,
        .k = k,
        .views = views,
        .sums = alloc_zeroed(views * k, sizeof *update->sums),
        .stale = alloc_zeroed(k, sizeof *update->stale),
        .first_change = alloc_array(k, sizeof *update->first_change),
        .tallies = tallies_new(pool_threads(pool), grid, sparse),
        .means = alloc_zeroed(k, sizeof *update->means),
    };
    return update;
}

void update_free(struct update *update)
{
    if (!update)
        return;
    for (size_t i = 0; i < update->views * update->k; i++)
        table_free(&update->sums[i]);
    tallies_free(update->tallies, pool_threads(update->pool));
    free(update->sums);
    free(update->stale);
    free(update->first_change);
    free(update->next_change);
    free(update->means);
    free(update);
}

struct patching {
    struct table *kept;
    const struct cluster_rows *patches;
};

static void patch_cluster(void *context, size_t item, unsigned thread)
{
    (void)thread;
    const struct patching *patching = context;
    const struct table *rows = &patching->patches->rows;
    patch_apply(&patching->kept[((const int32_t *)patching->patches->ids.values)[item]],
                table_row(rows, item), rows->columns);
}

void update_set_sums(struct update *update, size_t view, const struct cluster_rows *sums,
                     bool whole)
{
    struct patching patching = {update->sums + view * update->k, sums};
    for (size_t c = 0; whole && c < update->k; c++) {
        table_free(&patching.kept[c]);
        update->stale[c] = true;
    }
    const int32_t *ids = sums->ids.values;
    bool distinct = true;
    for (size_t i = 0; i < sums->ids.rows; i++) {
        update->stale[ids[i]] = true;
        distinct &= i == 0 || ids[i] > ids[i - 1];
    }
    pool_for(distinct && table_is_sparse(&sums->rows) ? update->pool : NULL, sums->ids.rows,
             patch_cluster, &patching);
}

int64_t update_size(const struct update *update, size_t cluster)
{
    int64_t size = 0;
    for (size_t v = 0; v < update->views; v++)
        size = wrapping_sum(size, sums_size(sums_row(&update->sums[v * update->k + cluster])));
    return size;
}

/* Refill i is change 2 i of the cluster that takes the row, and 2 i + 1 of the one that gives it.
 */
static void list_changes(struct update *update, const struct refills *refills)
{
    const size_t count = refills ? 2 * refills->rows.rows : 0;
    update->next_change = alloc_resize(update->next_change, count, sizeof *update->next_change);
    for (size_t c = 0; c < update->k; c++)
        update->first_change[c] = NO_CHANGE;
    for (size_t change = 0; change < count; change++) {
        const int32_t cluster = (change % 2 ? refills->from : refills->to)[change / 2];
        update->next_change[change] = update->first_change[cluster];
        update->first_change[cluster] = change;
    }
}

static struct table add_up(const struct update *update, size_t cluster, unsigned thread)
{
    struct tally *tally = &update->tallies[thread];
    for (size_t v = 0; v < update->views; v++)
        tally_add_sums(tally, sums_row(&update->sums[v * update->k + cluster]));
    for (size_t change = update->first_change[cluster]; change != NO_CHANGE;
         change = update->next_change[change])
        tally_add_row(tally, VALUE_F64, table_row(&update->refills->rows, change / 2),
                      update->grid->weighted ? update->refills->weights[change / 2] : 1,
                      change % 2 ? -1 : 1);
    return tally_take_sums(tally);
}

static void update_cluster(void *context, size_t cluster, unsigned thread)
{
    const struct update *update = context;
    const bool refilled = update->first_change[cluster] != NO_CHANGE;
    if (!refilled && (!update->stale[cluster] || update_size(update, cluster) <= 0))
        return;
    struct table sums = update->views == 1 && !refilled ? table_bare(&update->sums[cluster])
                                                        : add_up(update, cluster, thread);
    struct table *mean = &update->means[cluster];
    *mean = centroid_of(update->grid, table_row(&sums, 0));
    table_free(&sums);
    if ((update->metric->unit && !make_unit(mean->values, table_stored(mean))) ||
        rows_equal(VALUE_F64, table_row(mean, 0), table_row(update->centres, cluster)))
        table_free(mean);
}

static struct cluster_rows collect_means(struct update *update)
{
    struct table ids = table_new_dense(VALUE_I32, update->k, 1);
    struct row *rows = alloc_array(update->k, sizeof *rows);
    ids.rows = 0;
    for (size_t c = 0; c < update->k; c++)
        if (update->means[c].rows) {
            rows[ids.rows] = table_row(&update->means[c], 0);
            ((int32_t *)ids.values)[ids.rows++] = (int32_t)c;
        }
    const struct cluster_rows moved = {ids, table_from_rows(update->centres, rows, ids.rows)};
    for (size_t c = 0; c < update->k; c++)
        table_free(&update->means[c]);
    free(rows);
    return moved;
}

struct cluster_rows update_centres(struct update *update, const struct refills *refills,
                                   struct table *centres)
{
    list_changes(update, refills);
    update->refills = refills;
    update->centres = centres;
    pool_for(update->pool, update->k, update_cluster, update);

    /* The views know nothing of a refill, so those centres are due again whatever they report. */
    for (size_t c = 0; c < update->k; c++)
        update->stale[c] = update->first_change[c] != NO_CHANGE;
    const struct cluster_rows moved = collect_means(update);
    table_replace_rows(centres, moved.ids.values, &moved.rows);
    return moved;
}
