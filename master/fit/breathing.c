#include "master/fit/breathing.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/shortlist.h"
#include "common/engine/view/distance.h"
#include "common/exact/random.h"

/* A new centre starts this share of the way to a member, so the two halve their cluster. */
#define NUDGE 0.05

uint64_t breathing_seed(const struct breathing *breathing)
{
    return random_below((struct random_stream){breathing->seed, RANDOM_BREATHS}, breathing->breaths,
                        UINT64_MAX);
}

/* The costliest, give or take, and some of them several times, so that a breath that failed is not
 * tried again. */
static void choose_clusters(struct breathing *breathing, const struct spread *spreads, size_t k)
{
    double *fractions = alloc_array(k, sizeof *fractions);
    random_fractions((struct random_stream){breathing_seed(breathing), RANDOM_BREATHS}, 0, k,
                     fractions);
    struct shortlist costliest = shortlist_new(breathing->depth);
    for (size_t c = 0; c < k; c++)
        for (size_t i = 0; i < SPREAD_MEMBERS && spreads[c].members[i].score > 0; i++) {
            const double share =
                binned_value(spreads[c].cost) / (double)(1 + i) * (1 + fractions[c]);
            shortlist_offer(&costliest,
                            (struct scored_row){share, spreads[c].members[i].row, (int32_t)c});
        }
    shortlist_sort(&costliest);
    breathing->count = costliest.count;
    breathing->clusters = alloc_resize(breathing->clusters, k, sizeof *breathing->clusters);
    breathing->members = alloc_resize(breathing->members, k, sizeof *breathing->members);
    for (size_t i = 0; i < costliest.count; i++) {
        breathing->clusters[i] = costliest.rows[i].cluster;
        breathing->members[i] = costliest.rows[i].row;
    }
    shortlist_free(&costliest);
    free(fractions);
}

bool breathing_judge(struct breathing *breathing, const struct table *centres,
                     const struct spread *spreads, double cost)
{
    const double gain = breathing->breaths ? breathing->best_cost - cost : INFINITY;
    if (gain > 0) {
        table_free(&breathing->best);
        breathing->best = table_copy(centres);
        breathing->best_cost = cost;
    }
    if (gain <= breathing->least_gain * cost) {
        breathing->depth -= divide_up(breathing->depth, breathing->depth_per_loss);
        breathing->failures++;
    }
    if (breathing->depth == 0 || breathing->failures == breathing->most_failures ||
        breathing->breaths++ == breathing->most_breaths)
        return false;
    choose_clusters(breathing, spreads, centres->rows);
    return breathing->count > 0;
}

/* One row, `share` of the way from a to b. */
static struct table blend(const struct breathing *breathing, struct row a, struct row b,
                          double share)
{
    const size_t columns = breathing->best.columns;
    const struct table blended = a.indices
                                     ? table_new_sparse(VALUE_F64, 1, columns, a.count + b.count)
                                     : table_new_dense(VALUE_F64, 1, columns);
    double *values = blended.values;
    size_t count = 0;
    if (a.indices) {
        for (struct row_merge m = row_merge(VALUE_F64, a, b); row_merge_next(&m);
             count += values[count] != 0) {
            blended.indices[count] = m.column;
            values[count] = m.first + share * (m.second - m.first);
        }
        blended.offsets[1] = count;
    } else {
        for (const double *first = a.values, *second = b.values; count < columns; count++)
            values[count] = first[count] + share * (second[count] - first[count]);
    }
    if (breathing->treatment.metric->unit)
        make_unit(values, count);
    return blended;
}

/* Replaces the centres by those rows, which may borrow from them. Frees the blends and the list. */
static void rebuild(struct table *centres, struct row *rows, size_t count, struct table *blends,
                    size_t blend_count)
{
    const struct table rebuilt = table_from_rows(centres, rows, count);
    table_free(centres);
    *centres = rebuilt;
    for (size_t i = 0; i < blend_count; i++)
        table_free(&blends[i]);
    free(blends);
    free(rows);
}

void breathing_in(const struct breathing *breathing, const struct table *members,
                  struct table *centres)
{
    const size_t k = centres->rows, added = breathing->count;
    struct row *rows = alloc_array(k + added, sizeof *rows);
    struct table *blends = alloc_array(added, sizeof *blends);
    for (size_t c = 0; c < k; c++)
        rows[c] = table_row(centres, c);
    for (size_t i = 0; i < added; i++) {
        blends[i] = blend(breathing, rows[breathing->clusters[i]], table_row(members, i), NUDGE);
        rows[k + i] = table_row(&blends[i], 0);
    }
    rebuild(centres, rows, k + added, blends, added);
}

/* --- Merging --- */

struct cluster {
    double weight;
    size_t partner; /* the nearest */
    double apart;
    size_t joined; /* the cluster that it is now part of, or itself */
};

struct pairing {
    struct centres *centres;
    struct cluster *clusters;
    double *distances; /* for each thread */
};

/* Ward's: what the cost would rise by if no row changed sides. */
static double cost_of_joining(double a, double b, double apart)
{
    return a > 0 && b > 0 ? a / (a + b) * b * apart : 0;
}

static void find_partners(void *context, const struct block *block, unsigned thread)
{
    const struct pairing *pairing = context;
    double *distances = pairing->distances + thread * distance_scratch(pairing->centres);
    for (size_t r = 0; r < block->count; r++) {
        const size_t own = block->offset + r;
        struct cluster *cluster = &pairing->clusters[own];
        distance_to_all(pairing->centres, block, (pick_t)r, distances);
        distances[own] = INFINITY;
        const struct ranking nearest =
            pairing->centres->view->engine.kernel->rank(distances, pairing->centres->padded_count);
        cluster->partner = nearest.position;
        cluster->apart = nearest.least;
    }
}

static bool pair_up(const struct breathing *breathing, const struct table *centres,
                    struct cluster *clusters)
{
    struct view *view =
        view_new(breathing->engine, &(struct shard){.rows = *centres}, 1, &breathing->treatment);
    struct pairing pairing = {centres_new(view, centres), clusters, NULL};
    pairing.distances =
        alloc_array(view->threads, distance_scratch(pairing.centres) * sizeof(double));
    const bool finished = view_for_blocks(view, find_partners, &pairing);
    free(pairing.distances);
    centres_free(pairing.centres);
    view_free(view);
    return finished;
}

static size_t whole_of(const struct cluster *clusters, size_t c)
{
    while (clusters[c].joined != c)
        c = clusters[c].joined;
    return c;
}

/* A pair whose clusters have grown since keeps its distance, and has their new weights. At least
 * half of the clusters can be joined so. */
static size_t cheapest_to_join(const struct cluster *clusters, size_t count)
{
    size_t cheapest = 0;
    double least = INFINITY;
    for (size_t c = 0; c < count; c++) {
        const size_t a = whole_of(clusters, c), b = whole_of(clusters, clusters[c].partner);
        const double cost =
            cost_of_joining(clusters[a].weight, clusters[b].weight, clusters[c].apart);
        if (a != b && cost < least) {
            least = cost;
            cheapest = c;
        }
    }
    return cheapest;
}

bool breathing_out(const struct breathing *breathing, const double *weights, struct table *centres)
{
    const size_t count = centres->rows, joins = count - breathing->k;
    struct cluster *clusters = alloc_array(count, sizeof *clusters);
    struct row *rows = alloc_array(count, sizeof *rows);
    struct table *blends = alloc_zeroed(joins, sizeof *blends);
    for (size_t c = 0; c < count; c++) {
        clusters[c] = (struct cluster){.weight = weights[c], .joined = c};
        rows[c] = table_row(centres, c);
    }
    const bool finished = pair_up(breathing, centres, clusters);
    for (size_t i = 0; finished && i < joins; i++) {
        const size_t cheapest = cheapest_to_join(clusters, count);
        const size_t one = whole_of(clusters, cheapest),
                     other = whole_of(clusters, clusters[cheapest].partner);
        const size_t a = MIN(one, other), b = MAX(one, other);
        const double weight = clusters[a].weight += clusters[b].weight;
        blends[i] =
            blend(breathing, rows[a], rows[b], weight > 0 ? clusters[b].weight / weight : 0);
        rows[a] = table_row(&blends[i], 0);
        clusters[b].joined = a;
    }
    /* The added centres fill the places that fell free, so the others keep their numbers. */
    for (size_t c = breathing->k, place = 0; finished && c < count; c++) {
        if (clusters[c].joined != c)
            continue;
        while (clusters[place].joined == place)
            place++;
        rows[place++] = rows[c];
    }
    rebuild(centres, rows, breathing->k, blends, joins);
    free(clusters);
    return finished;
}

void breathing_free(struct breathing *breathing)
{
    table_free(&breathing->best);
    free(breathing->clusters);
    free(breathing->members);
}
