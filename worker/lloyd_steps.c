/* The steps that work from a set of centres: the Lloyd pass, and what is read off its labels. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/coreset.h"
#include "common/engine/measure.h"
#include "common/wire/views.h"
#include "worker/steps.h"

/* With the previous centres it repeats the previous pass first, so that it reports the same changes
 * as a worker that never lost its state. */
static bool start_from(struct step *step, const Lloyd__Centres *wire, const Lloyd__Grid *grid)
{
    struct session *session = step->session;
    struct cluster_rows current = {0};
    struct table previous = {0};
    step_start_afresh(step);
    if ((grid && !wire_read_grid(grid, step_view(step), &session->grid, &step->error)) ||
        !step_read_centres(step, wire->rows, ANY_SIZE, &current.rows) ||
        (wire->previous && !step_read_centres(step, wire->previous, current.rows.rows, &previous)))
        return false;
    const size_t k = current.rows.rows;
    if (k == 0 || k > MOST_CENTRES)
        return error_set(&step->error, ERROR_FAILED, "the step has %zu centres", k);

    session->assignment = assignment_new(
        session->search, wire->previous ? &previous : &current.rows, grid ? &session->grid : NULL);
    if (!wire->previous)
        return true;
    if (!step_require_finished(step, assignment_pass(session->assignment, &(uint64_t){0})))
        return false;
    assignment_move(session->assignment, &current);
    return true;
}

static bool move_to(struct step *step, const Lloyd__Centres *wire)
{
    struct assignment *assignment = step->session->assignment;
    struct cluster_rows moved;
    if (!step_require_state(step, assignment && step->session->centres_version == wire->since))
        return false;
    if (wire->version == wire->since)
        return true;
    if (!wire_read_ids(wire->ids, assignment->centres->count, &moved.ids, &step->error) ||
        !step_read_centres(step, wire->rows, moved.ids.rows, &moved.rows))
        return false;
    assignment_move(assignment, &moved);
    return true;
}

/* Leaves the pass for the step to make. */
static bool take_centres(struct step *step, const Lloyd__Centres *wire, const Lloyd__Grid *grid)
{
    if (!wire)
        return error_set(&step->error, ERROR_FAILED, "the step has no centres");
    if (!(wire->since ? move_to(step, wire) : start_from(step, wire, grid)))
        return false;
    step->session->centres_version = wire->version;
    return true;
}

static bool assign(struct step *step, const Lloyd__Centres *wire)
{
    return take_centres(step, wire, NULL) &&
           step_require_finished(step, assignment_pass(step->session->assignment, &(uint64_t){0}));
}

bool lloyd_pass(struct step *step, const Lloyd__LloydPass *input)
{
    if (!take_centres(step, input->centres, input->grid) ||
        !step_require_state(step, step->session->assignment->sums != NULL))
        return false;
    struct assignment *assignment = step->session->assignment;
    if (input->centres->previous && !input->from_nothing) {
        struct cluster_rows reported = assignment_take_gains(assignment);
        cluster_rows_free(&reported);
    }
    uint64_t changed = 0;
    if (!step_require_finished(step, assignment_pass(assignment, &changed)))
        return false;
    const struct cluster_rows gains = assignment_take_gains(assignment);
    step_give_copy(step, VALUE_I64, 1, 1, &changed);
    step_give(step, gains.ids);
    step_give(step, gains.rows);
    return true;
}

bool measure_local(struct step *step, const Lloyd__Measure *input)
{
    if (!take_centres(step, input->centres, NULL))
        return false;
    struct assignment *assignment = step->session->assignment;
    struct measurement measurement;
    const struct wishes wishes = {MIN(input->farthest, assignment->view->rows),
                                  (unsigned)input->spreads, input->seed, input->unsurveyed};
    const bool finished = measure(assignment, wishes, &measurement);
    step_give_copy(step, VALUE_I64, !measurement.needs_survey, EXACT_DIGITS, &measurement.cost);
    step_give_copy(step, VALUE_I64, 1, assignment->centres->count, measurement.sizes);
    step_give_shortlist(step, &measurement.farthest);
    step_give_copy(step, VALUE_I64, measurement.spreads ? assignment->centres->count : 0,
                   SPREAD_CELLS, measurement.spreads);
    measurement_free(&measurement);
    return step_require_finished(step, finished);
}

bool coreset_local(struct step *step, const Lloyd__Coreset *input)
{
    if (!assign(step, input->centres))
        return false;
    const struct assignment *assignment = step->session->assignment;
    struct table rates;
    if (!wire_read_table(input->rates, dense_shape(VALUE_F64, 1, assignment->centres->count),
                         &rates, &step->error))
        return false;
    const struct chances chances = {rates.values, input->per_cost, input->seed,
                                    MIN(input->most, assignment->view->rows)};
    struct shortlist rows;
    const bool finished = coreset_draw(assignment, chances, &rows);
    step_give_shortlist(step, &rows);
    shortlist_free(&rows);
    return step_require_finished(step, finished);
}

static void narrow_labels(struct table *labels)
{
    const size_t count = labels->rows;
    const int32_t *wide = labels->values;
    int8_t *narrow = alloc_array(count, sizeof *narrow);
    for (size_t r = 0; r < count; r++)
        narrow[r] = (int8_t)wide[r];
    free(labels->values);
    labels->values = narrow;
    labels->type = VALUE_I8;
}

static size_t rows_wanted(const Lloyd__FetchLabels *input, const struct shard *shard)
{
    return overlap(input->first_row, input->count, shard->offset, shard->rows.rows);
}

bool fetch_labels(struct step *step, const Lloyd__FetchLabels *input)
{
    if (!assign(step, input->centres))
        return false;
    const struct scene *scene = step->session->scene;
    size_t count = 0;
    for (size_t s = 0; s < scene->shard_count; s++)
        count += rows_wanted(input, &scene->stored[s]);
    struct table labels = table_new_dense(VALUE_I32, count, 1);
    const struct table distances = table_new_dense(VALUE_F64, input->distances ? count : 0, 1);
    for (size_t s = 0, done = 0; done < count; s++) {
        const struct shard *shard = &scene->stored[s];
        const size_t wanted = rows_wanted(input, shard);
        if (wanted == 0)
            continue;
        const size_t first = MAX(input->first_row, shard->offset) - shard->offset;
        measure_rows(step->session->assignment, s, first, wanted, (int32_t *)labels.values + done,
                     input->distances ? (double *)distances.values + done : NULL);
        struct table rows = table_slice(&shard->rows, first, wanted);
        rows.weights = NULL;
        if (input->distances && wanted == count)
            table_copy_annexes(&labels, &rows);
        done += wanted;
    }
    if (input->in_bytes)
        narrow_labels(&labels);
    step_give(step, labels);
    step_give(step, distances);
    return true;
}
