#include "master/fit/step5.h"

#include <float.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/seeding.h"
#include "common/engine/survey.h"
#include "common/engine/update.h"
#include "common/exact/random.h"

#define MOST_ITERATIONS 30

/* About 2 + ln k, without libm, whose last bit differs between machines. */
static size_t trial_count(size_t k)
{
    return MIN(2 + (size_t)(bit_length(k) - 1) * 2 / 3, MOST_TRIALS);
}

static uint64_t draw_by_weight(const struct shard *rated, struct random_stream stream, double total)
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
                         size_t k, struct table *centres)
{
    struct seeding *seeding = seeding_new(search);
    uint64_t *chosen = alloc_array(k, sizeof *chosen), drawn[MOST_TRIALS];
    const size_t trials = trial_count(k);
    size_t count = 0, best = 0;
    bool finished = true;
    chosen[count++] = first;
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
    }
    *centres = view_copy_rows(search->view, chosen, count);
    free(chosen);
    seeding_free(seeding);
    return finished;
}

static bool settle(struct search *search, uint64_t total_weight, struct table *centres)
{
    const struct view *view = search->view;
    struct table survey;
    bool finished = survey_run(view, DBL_MAX, &survey, &(struct bad_value){0});
    struct grid grid =
        survey_grid(&survey, view->rows, &(struct bit_span){0, bit_length(total_weight)});
    struct assignment *assignment = assignment_new(search, centres, &grid);
    struct update *update =
        update_new(view->engine.pool, &grid, view->metric, view->sparse, centres->rows, 1);
    struct cluster_rows moved = {0};
    uint64_t changed = 1;
    for (int i = 0; finished && changed && i < MOST_ITERATIONS; i++) {
        finished = assignment_pass(assignment, &moved, &changed);
        struct cluster_rows sums = assignment_take_sums(assignment);
        update_set_sums(update, 0, &sums, false);
        cluster_rows_free(&sums);
        cluster_rows_free(&moved);
        moved = update_centres(update, NULL, centres);
    }
    cluster_rows_free(&moved);
    update_free(update);
    assignment_free(assignment);
    grid_free(&grid);
    table_free(&survey);
    return finished;
}

static bool reduce(const struct engine *engine, const struct treatment *treatment,
                   const struct shard *rated, uint64_t total_weight, size_t k, uint64_t seed,
                   struct table *centres)
{
    const struct random_stream stream = {seed, RANDOM_STEP5_TARGETS};
    const uint64_t first = draw_by_weight(rated, stream, (double)total_weight);
    struct view *view = view_new(engine, rated, 1, treatment);
    struct search *search = search_new(view);
    const bool finished =
        choose_seeds(search, stream, first, k, centres) && settle(search, total_weight, centres);
    search_free(search);
    view_free(view);
    return finished;
}

bool step5_master(const struct engine *engine, const struct treatment *treatment,
                  const struct table *candidates, const int64_t *ratings, size_t k, uint64_t seed,
                  struct table *centres)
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
    struct shard rated = {.rows = table_from_rows(candidates, rows, count), .weights = weights};
    bool finished = true;
    if (count <= k)
        *centres = table_copy(&rated.rows);
    else
        finished = reduce(engine, treatment, &rated, total_weight, k, seed, centres);
    table_free(&rated.rows);
    free(weights);
    free(rows);
    return finished;
}
