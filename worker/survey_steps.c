/* The steps that look the rows over before a fit begins. */
#include "common/engine/sums/sums.h"
#include "common/wire/views.h"
#include "worker/steps.h"

static void give_counts(struct step *step)
{
    const struct scene *scene = step->session->scene;
    step->output->by_shard = wire_keyed(&step->arena, scene->shard_count);
    for (size_t s = 0; s < scene->shard_count; s++) {
        const struct table counts = table_over(VALUE_I64, 1, 2, &scene->counts[s]);
        wire_keyed_add(step->output->by_shard, scene->stored[s].offset,
                       wire_table(&step->arena, &counts));
    }
}

bool survey_local(struct step *step, const Lloyd__Survey *input)
{
    const struct scene *scene = step->session->scene;
    const struct view *view = scene->view;
    const double limit = survey_limit(MAX(input->n_rows_total, view->rows), view->columns);
    struct table extremes;
    struct bad_value bad = {0};
    bool finished = true;
    if (input->without_values)
        extremes = table_new_dense(VALUE_F64, 0, view->columns);
    else if (view->metric->unit)
        extremes = survey_of_unit_rows(view->columns);
    else
        finished = survey_run(view, limit, &extremes, &bad);
    if (bad.found)
        bad.row = scene_dataset_row(scene, bad.row);
    survey_keep_first(&bad, scene->bad);

    size_t stored = 0;
    for (size_t s = 0; s < scene->shard_count; s++)
        stored += table_stored(&scene->stored[s].rows);
    const size_t found = bad.found != FLAW_NONE;
    step_give(step, extremes);
    step_give_copy(step, VALUE_I64, found, 3, (uint64_t[]){bad.row, bad.column, bad.found});
    step_give_copy(step, VALUE_F64, found, 1, &bad.value);
    step_give(step, table_copy(&scene->weights));
    step_give_copy(step, VALUE_I64, 1, 2, (uint64_t[]){scene->gaps, stored});
    give_counts(step);
    return step_require_finished(step, finished);
}

bool total_local(struct step *step, const Lloyd__Total *input)
{
    struct grid grid = {0};
    struct cluster_rows sums;
    bool done = wire_read_grid(input->grid, step_view(step), &grid, &step->error);
    if (done) {
        done = step_require_finished(step, sums_by_label(step_view(step), &grid, NULL, 1, &sums));
        table_free(&sums.ids);
        step_give(step, sums.rows);
    }
    grid_free(&grid);
    return done;
}
