#include "master/fit/step5.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/seeding.h"
#include "common/exact/random.h"
#include "master/fit/local.h"

#define MOST_ITERATIONS 30

/* About 2 + ln k, without libm, whose last bit differs between machines. */
static size_t trial_count(size_t k)
{
    return MIN(2 + (size_t)(bit_length(k) - 1) * 2 / 3, MOST_TRIALS);
}

static uint64_t draw_by_weight(const struct table *rated, struct random_stream stream, double total)
{
    const struct exact target = random_target(stream, 0, total);
    const double point = exact_round(&target);
    uint64_t row = 0;
    double running = rated->weights[0];
    while (running <= point)
        running += rated->weights[++row];
    return row;
}

/* Each new seed is the best of a few that are drawn as k-means++ draws its one. */
static bool choose_seeds(struct search *search, struct random_stream stream, uint64_t first,
                         size_t k, struct meter *meter, struct table *centres)
{
    struct seeding *seeding = seeding_new(search);
    uint64_t *chosen = alloc_array(k, sizeof *chosen), drawn[MOST_TRIALS];
    const size_t trials = trial_count(k);
    size_t count = 0, best = 0;
    bool finished = true;
    chosen[count++] = first;
    meter_start(meter, "step5Seeding", k);
    while (finished && count < k) {
        struct table rows = view_copy_rows(search->view, &chosen[count - 1], 1);
        finished = seeding_add(seeding, &rows);
        table_free(&rows);
        const struct exact error = seeding_error(seeding, 0);
        const double total = exact_round(&error);
        if (!finished || total == 0)
            break;
        for (size_t t = 0; t < trials; t++)
            drawn[t] = seeding_find(seeding, 0, random_target(stream, count * trials + t, total));
        rows = view_copy_rows(search->view, drawn, trials);
        finished = seeding_best_trial(seeding, &rows, &best);
        table_free(&rows);
        chosen[count++] = drawn[best];
        meter->done = count;
    }
    *centres = view_copy_rows(search->view, chosen, count);
    free(chosen);
    seeding_free(seeding);
    return finished;
}

static bool reduce(const struct engine *engine, const struct treatment *treatment,
                   const struct table *rated, uint64_t total_weight, size_t k, uint64_t seed,
                   struct meter *meter, struct table *centres)
{
    const struct random_stream stream = {seed, RANDOM_STEP5_TARGETS};
    const uint64_t first = draw_by_weight(rated, stream, (double)total_weight);
    struct local local = local_new(engine, treatment, rated);
    const bool finished = choose_seeds(local.search, stream, first, k, meter, centres) &&
                          local_settle(&local, (struct patience){MOST_ITERATIONS, 0}, centres,
                                       (struct wishes){0}, NULL);
    local_free(&local);
    return finished;
}

bool step5_master(const struct engine *engine, const struct treatment *treatment,
                  const struct table *candidates, const int64_t *ratings, size_t k, uint64_t seed,
                  struct meter *meter, struct table *centres)
{
    /* A candidate with no rating repeats an earlier one. */
    struct row *rows = alloc_array(candidates->rows, sizeof *rows);
    double *weights = alloc_array(candidates->rows, sizeof *weights);
    size_t count = 0;
    uint64_t total_weight = 0;
    for (size_t c = 0; c < candidates->rows; c++)
        if (ratings[c] > 0) {
            rows[count] = table_row(candidates, c);
            weights[count++] = (double)ratings[c];
            total_weight += (uint64_t)ratings[c];
        }
    struct table rated = table_from_rows(candidates, rows, count);
    bool finished = true;
    if (count <= k)
        *centres = table_copy(&rated);
    rated.weights = weights;
    if (count > k)
        finished = reduce(engine, treatment, &rated, total_weight, k, seed, meter, centres);
    table_free(&rated);
    free(rows);
    return finished;
}
