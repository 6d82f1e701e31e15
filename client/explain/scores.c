#include "client/explain/scores.h"

#include <stdlib.h>

#include "client/explain/distances.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"

static size_t count_filled(const struct clustering *clustering)
{
    size_t filled = 0;
    for (size_t c = 0; c < clustering->k; c++)
        filled += clustering->shares[c] > 0;
    return filled;
}

/* --- Davies-Bouldin --- */

struct likeness {
    size_t k;
    double *spreads; /* NaN for a cluster with no weight, which then wins no comparison */
    double *worst;
};

static void find_most_alike(void *context, size_t cluster, const double *distances, unsigned thread)
{
    (void)thread;
    const struct likeness *likeness = context;
    double worst = 0;
    for (size_t other = 0; other < likeness->k; other++) {
        const double spreads = likeness->spreads[cluster] + likeness->spreads[other];
        if (distances[other] > 0 && spreads / distances[other] > worst)
            worst = spreads / distances[other];
    }
    likeness->worst[cluster] = worst;
}

static double davies_bouldin(const struct clustering *clustering, struct pool *pool)
{
    const size_t k = clustering->k;
    struct likeness likeness = {k, alloc_array(k, sizeof(double)), alloc_array(k, sizeof(double))};
    for (size_t c = 0; c < k; c++)
        likeness.spreads[c] = clustering_spread(clustering, c);
    distances_among(&clustering->centres, clustering->metric, pool, find_most_alike, &likeness);
    double sum = 0;
    for (size_t c = 0; c < k; c++)
        sum += likeness.worst[c];
    free(likeness.spreads);
    free(likeness.worst);
    return sum / (double)count_filled(clustering);
}

/* --- Calinski-Harabasz --- */

static double calinski_harabasz(const struct clustering *clustering)
{
    const struct metric *metric = clustering->metric;
    double between = 0;
    for (size_t c = 0; c < clustering->k; c++) {
        double distance = 0;
        for (struct gaps gaps = gaps_of(clustering, c); gaps_next(&gaps);)
            distance = fold_in(metric->fold, distance, gaps.gap);
        between += clustering->shares[c] * distance * metric->cost_share;
    }
    const Lloyd__FitDone *done = clustering->result->done;
    const double within = done->cost / clustering->weight, k = (double)count_filled(clustering);
    const double score = between / within * ((double)done->counting - k) / (k - 1);
    return isfinite(score) ? score : NAN;
}

struct trial trial_new(uint64_t k, const struct clustering *clustering, struct pool *pool)
{
    const struct fit_result *result = clustering->result;
    const bool several = count_filled(clustering) > 1;
    struct trial trial = {
        .k = k,
        .clusters = clustering->k,
        .smallest = UINT64_MAX,
        .iterations = result->done->iterations,
        .converged = result->done->converged,
        .cost = result->done->cost,
        .silhouette = NAN,
        .davies_bouldin = several ? davies_bouldin(clustering, pool) : NAN,
        .calinski_harabasz = several ? calinski_harabasz(clustering) : NAN,
        .labels = alloc_copy(result->sample_labels, result->sample.rows, sizeof(int32_t)),
        .single = alloc_array(clustering->k, sizeof(bool)),
    };
    for (size_t c = 0; c < clustering->k; c++) {
        trial.smallest = MIN(trial.smallest, result->sizes[c]);
        trial.largest = MAX(trial.largest, result->sizes[c]);
        trial.single[c] = result->sizes[c] == 1;
    }
    return trial;
}

void trial_free(struct trial *trial)
{
    free(trial->labels);
    free(trial->single);
}

/* --- The silhouette --- */

/* A trial's sample, cluster after cluster. */
struct groups {
    const struct trial *trial;
    size_t *starts; /* cluster c has rows[starts[c]] up to rows[starts[c + 1]] */
    size_t *rows;
    double *widths; /* by row: its silhouette, or NaN */
};

struct silhouettes {
    struct groups *trials;
    size_t count;
    double *weights; /* by row, and at most 1 */
};

static struct groups groups_new(const struct trial *trial, size_t rows, struct arena *arena)
{
    const struct groups groups = {trial, arena_alloc(arena, trial->clusters + 1, sizeof(size_t)),
                                  arena_alloc(arena, rows, sizeof(size_t)),
                                  arena_alloc(arena, rows, sizeof(double))};
    for (size_t r = 0; r < rows; r++)
        groups.starts[trial->labels[r]]++;
    for (size_t c = 0; c < trial->clusters; c++)
        groups.starts[c + 1] += groups.starts[c];
    for (size_t r = rows; r--;)
        groups.rows[--groups.starts[trial->labels[r]]] = r;
    return groups;
}

/* To a cluster's rows other than `from`, or NaN if it has none. */
static double mean_distance(const struct groups *groups, size_t cluster, size_t from,
                            const double *distances, const double *weights)
{
    double sum = 0, weight = 0;
    for (size_t i = groups->starts[cluster]; i < groups->starts[cluster + 1]; i++) {
        const size_t row = groups->rows[i];
        if (row != from) {
            sum += weights[row] * distances[row];
            weight += weights[row];
        }
    }
    return sum / weight;
}

static double width_of(const struct groups *groups, size_t row, const double *distances,
                       const double *weights)
{
    const size_t cluster = (size_t)groups->trial->labels[row];
    double own = 0, nearest = INFINITY;
    for (size_t c = 0; c < groups->trial->clusters; c++) {
        const double mean = mean_distance(groups, c, row, distances, weights);
        if (c == cluster)
            own = mean;
        else if (mean < nearest)
            nearest = mean;
    }
    if (isinf(nearest))
        return NAN;
    /* A cluster of one row scores 0. A row that is only alone in the sample tells nothing. */
    if (isnan(own))
        return groups->trial->single[cluster] ? 0 : NAN;
    return own == nearest ? 0 : (nearest - own) / MAX(nearest, own);
}

static void find_widths(void *context, size_t row, const double *distances, unsigned thread)
{
    (void)thread;
    const struct silhouettes *all = context;
    for (const struct groups *groups = all->trials; groups < all->trials + all->count; groups++)
        groups->widths[row] = width_of(groups, row, distances, all->weights);
}

static double *relative_weights(const struct table *sample, struct arena *arena)
{
    double *weights = arena_alloc(arena, sample->rows, sizeof *weights), most = 0;
    for (size_t r = 0; sample->weights && r < sample->rows; r++)
        most = MAX(most, sample->weights[r]);
    for (size_t r = 0; r < sample->rows; r++)
        weights[r] = sample->weights ? sample->weights[r] / most : 1;
    return weights;
}

static double mean_width(const double *widths, const double *weights, size_t rows)
{
    double sum = 0, weight = 0;
    for (size_t r = 0; r < rows; r++)
        if (!isnan(widths[r])) {
            sum += weights[r] * widths[r];
            weight += weights[r];
        }
    return sum / weight;
}

void trials_add_silhouettes(struct trial *trials, size_t count, const struct clustering *any,
                            struct pool *pool)
{
    const size_t rows = any->sample.rows;
    struct arena arena = {0};
    struct silhouettes all = {arena_alloc(&arena, count, sizeof *all.trials), count,
                              relative_weights(&any->result->sample, &arena)};
    for (size_t t = 0; t < count; t++)
        all.trials[t] = groups_new(&trials[t], rows, &arena);
    distances_among(&any->sample, any->metric, pool, find_widths, &all);
    for (size_t t = 0; t < count; t++)
        trials[t].silhouette = mean_width(all.trials[t].widths, all.weights, rows);
    arena_free(&arena);
}
