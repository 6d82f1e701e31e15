#include "master/fit/local.h"

#include <float.h>

#include "common/engine/sums/update.h"
#include "common/engine/view/survey.h"

struct local local_new(const struct engine *engine, const struct treatment *treatment,
                       const struct table *rows)
{
    struct view *view =
        view_new(engine, &(struct shard){.rows = *rows, .weights = rows->weights}, 1, treatment);
    return (struct local){view, search_new(view), .rows = rows};
}

void local_free(struct local *local)
{
    search_free(local->search);
    view_free(local->view);
    grid_free(&local->grid);
}

static bool make_grid(struct local *local)
{
    const struct view *view = local->view;
    struct table survey, weights = survey_new(1);
    const bool finished = survey_run(view, DBL_MAX, &survey, &(struct bad_value){0});
    for (size_t r = 0; view->weighted && r < view->rows; r++)
        survey_include(&weights, 0, local->rows->weights[r]);
    const struct bit_span span = survey_span(&weights, 0);
    local->grid = survey_grid(&survey, view->rows, view->weighted ? &span : NULL);
    table_free(&survey);
    table_free(&weights);
    return finished;
}

static struct update *new_update(const struct local *local, size_t k)
{
    const struct view *view = local->view;
    return update_new(view->engine.pool, &local->grid, view->metric, view->sparse, k);
}

/* Frees the gains, and returns the centres that they have moved. */
static struct cluster_rows follow(struct update *update, struct cluster_rows gains,
                                  struct table *centres)
{
    update_add(update, &gains, 1);
    cluster_rows_free(&gains);
    const struct cluster_rows moved = update_centres(update, NULL, centres);
    table_replace_rows(centres, moved.ids.values, &moved.rows);
    return moved;
}

/* It ends with a pass, so the labels are the centres'. Free the assignment even if it was stopped.
 */
static bool iterate(struct local *local, struct patience patience, struct table *centres,
                    struct assignment **made)
{
    const struct view *view = local->view;
    bool finished = local->grid.limbs || make_grid(local);
    struct assignment *assignment = *made = assignment_new(local->search, centres, &local->grid);
    struct update *update = new_update(local, centres->rows);
    for (uint64_t i = 0, changed = 0; finished; i++) {
        finished = assignment_pass(assignment, &changed);
        if (!finished || i == patience.iterations ||
            (double)changed <= patience.tolerance * (double)view->rows)
            break;
        struct cluster_rows moved = follow(update, assignment_take_gains(assignment), centres);
        assignment_move(assignment, &moved);
        cluster_rows_free(&moved);
    }
    update_free(update);
    return finished;
}

bool local_settle(struct local *local, struct patience patience, struct table *centres,
                  struct wishes wishes, struct measurement *measurement)
{
    struct assignment *assignment;
    bool finished = true;
    if (patience.iterations)
        finished = iterate(local, patience, centres, &assignment);
    else
        assignment = assignment_new(local->search, centres, NULL);
    if (measurement) {
        *measurement = (struct measurement){0};
        finished = finished && measure(assignment, wishes, measurement);
    }
    assignment_free(assignment);
    return finished;
}

bool local_spread(struct local *local, struct patience patience, struct table *centres,
                  double *weights)
{
    const struct view *view = local->view;
    struct assignment *assignment;
    const bool finished = iterate(local, patience, centres, &assignment);
    memset(weights, 0, centres->rows * sizeof *weights);
    for (const struct block *block = view->blocks;
         finished && block < view->blocks + view->block_count; block++)
        for (size_t r = 0; r < block->count; r++)
            weights[assignment->labels[block->first + r]] += block_weight(block, r);
    assignment_free(assignment);
    return finished;
}

bool local_label(struct local *local, const struct table *centres, struct table *labels)
{
    struct assignment *assignment = assignment_new(local->search, centres, NULL);
    const bool finished = assignment_pass(assignment, &(uint64_t){0});
    *labels = table_new_dense(VALUE_I32, local->view->rows, 1);
    if (finished)
        measure_rows(assignment, 0, 0, labels->rows, labels->values, NULL);
    assignment_free(assignment);
    return finished;
}

bool local_average(struct local *local, const int32_t *labels, struct table *centres)
{
    struct cluster_rows sums;
    if (!local->grid.limbs && !make_grid(local))
        return false;
    const bool finished = sums_by_label(local->view, &local->grid, labels, centres->rows, &sums);
    struct update *update = new_update(local, centres->rows);
    struct cluster_rows moved = follow(update, sums, centres);
    cluster_rows_free(&moved);
    update_free(update);
    return finished;
}
