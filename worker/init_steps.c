/* oneDAL's local initialisation steps. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/lottery.h"
#include "common/exact/random.h"
#include "worker/steps.h"

#define DRAW_COLUMNS (1 + EXACT_DIGITS)

/* Gives those of the global rows that are here, as PickedRows. Without `positions`, a row's
 * position is its place in the list. */
static void give_rows(struct step *step, const uint64_t *rows, const int32_t *positions,
                      size_t count)
{
    const struct view *view = step_view(step);
    uint64_t *found = arena_alloc(&step->arena, count, sizeof *found);
    struct table found_positions = table_new_dense(VALUE_I32, count, 1);
    found_positions.rows = 0;
    for (size_t i = 0; i < count; i++)
        if (view_find(view, rows[i])) {
            ((int32_t *)found_positions.values)[found_positions.rows] =
                positions ? positions[i] : (int32_t)i;
            found[found_positions.rows++] = rows[i];
        }
    step_give(step, found_positions);
    step_give(step, view_copy_rows(view, found, found_positions.rows));

    const struct table weights =
        table_new_dense(VALUE_F64, view->weighted ? found_positions.rows : 0, 1);
    for (size_t i = 0; i < weights.rows; i++) {
        const struct block *block = view_find(view, found[i]);
        ((double *)weights.values)[i] = block_weight(block, found[i] - block->offset);
    }
    step_give(step, weights);
}

bool lottery_local(struct step *step, const Lloyd__Lottery *input)
{
    const struct view *view = step_view(step);
    struct shortlist winners;
    const bool finished = lottery_draw(view, input->seed, MIN(input->count, view->rows), &winners);
    step_give_shortlist(step, &winners);
    shortlist_free(&winners);
    return step_require_finished(step, finished);
}

bool fetch_rows(struct step *step, const Lloyd__FetchRows *input)
{
    give_rows(step, input->rows, NULL, input->n_rows);
    return true;
}

bool step1_local(struct step *step, const Lloyd__Step1Local *input)
{
    const Lloyd__InitParameter *parameter = input->parameter;
    if (!parameter || parameter->n_clusters == 0 || parameter->n_clusters > MOST_CENTRES ||
        parameter->n_clusters > parameter->n_rows_total || parameter->n_rows_total > GRID_MAX_ROWS)
        return error_set(&step->error, ERROR_FAILED, "step1Local has impossible parameters");
    if (input->n_drawn) {
        give_rows(step, input->drawn, NULL, input->n_drawn);
        return true;
    }

    const struct random_stream stream = {parameter->seed, RANDOM_STEP1_ROWS};
    size_t count = parameter->n_clusters;
    if (!step_afford(step, (double)count * sizeof(uint64_t)))
        return false;
    uint64_t *rows = arena_alloc(&step->arena, count, sizeof *rows);
    switch (parameter->method) {
    case LLOYD__METHOD__DEFAULT_DENSE:
    case LLOYD__METHOD__DETERMINISTIC_CSR:
        for (size_t i = 0; i < count; i++)
            rows[i] = i;
        break;
    case LLOYD__METHOD__RANDOM_DENSE:
    case LLOYD__METHOD__RANDOM_CSR:
        random_distinct(stream, parameter->n_rows_total, count, rows);
        break;
    default:
        count = 1;
        random_distinct(stream, parameter->n_rows_total, count, rows);
    }
    give_rows(step, rows, NULL, count);
    return true;
}

/* Brings internalInput up to date: afresh, or from `seen` centres. `added` may be NULL. */
static bool update_internal_input(struct step *step, bool afresh, uint64_t seen,
                                  Lloyd__Table *added)
{
    struct session *session = step->session;
    if (afresh) {
        step_start_afresh(step);
        session->seeding = seeding_new(session->search);
    } else if (!step_require_state(step,
                                   session->seeding && seeding_count(session->seeding) == seen)) {
        return false;
    }
    struct table centres = {0};
    if (added && !step_read_centres(step, added, ANY_SIZE, &centres))
        return false;
    return step_require_finished(step, seeding_add(session->seeding, &centres)) &&
           (seeding_count(session->seeding) ||
            error_set(&step->error, ERROR_FAILED, "the step has no centres"));
}

bool step2_local(struct step *step, const Lloyd__Step2Local *input)
{
    if (!update_internal_input(step, input->first_iteration, input->centres_seen,
                               input->input_of_step2))
        return false;
    const struct session *session = step->session;
    const size_t shards = session->shard_count;
    struct exact *errors = arena_alloc(&step->arena, shards, sizeof *errors);
    step->output->by_shard = wire_keyed(&step->arena, shards);
    for (size_t s = 0; s < shards; s++) {
        errors[s] = seeding_error(session->seeding, s);
        const struct table error = table_over(VALUE_I64, 1, EXACT_DIGITS, &errors[s]);
        wire_keyed_add(step->output->by_shard, session->labels[s].offset,
                       wire_table(&step->arena, &error));
    }
    if (input->output_for_step5_required)
        step_give(step, seeding_ratings(session->seeding,
                                        input->rating_unit > 0 ? input->rating_unit : 1));
    return true;
}

struct draw {
    size_t shard;
    const int64_t *cells; /* the position, then the target's digits */
};

struct finding {
    const struct seeding *seeding;
    struct draw *draws;
    size_t count, capacity;
    uint64_t *rows;
    int32_t *positions;
};

static struct exact target_of(struct draw draw)
{
    struct exact target;
    memcpy(&target, draw.cells + 1, sizeof target);
    return target;
}

static bool read_draws(struct step *step, const Lloyd__KeyValueDataCollection *keyed,
                       struct finding *finding)
{
    const struct session *session = step->session;
    for (size_t s = 0; s < session->shard_count; s++) {
        Lloyd__Table *wire = wire_keyed_item(keyed, session->labels[s].offset);
        const struct exact error = seeding_error(session->seeding, s);
        struct table draws = {0};
        if (wire && !wire_read_table(wire, dense_shape(VALUE_I64, ANY_SIZE, DRAW_COLUMNS), &draws,
                                     &step->error))
            return false;
        finding->draws = alloc_reserve(finding->draws, &finding->capacity,
                                       finding->count + draws.rows, sizeof *finding->draws);
        for (size_t i = 0; i < draws.rows; i++) {
            const struct draw draw = {s, table_row(&draws, i).values};
            const struct exact target = target_of(draw);
            if (!exact_is_settled(&target) || !exact_less(&target, &error))
                return error_set(&step->error, ERROR_FAILED, "a draw is outside its shard's error");
            finding->draws[finding->count++] = draw;
        }
    }
    return true;
}

static void find_row(void *context, size_t i, unsigned thread)
{
    (void)thread;
    const struct finding *finding = context;
    const struct draw draw = finding->draws[i];
    finding->positions[i] = (int32_t)draw.cells[0];
    finding->rows[i] = seeding_find(finding->seeding, draw.shard, target_of(draw));
}

bool step4_local(struct step *step, const Lloyd__Step4Local *input)
{
    if (!update_internal_input(step, input->all_centres != NULL, input->centres_seen,
                               input->all_centres))
        return false;
    struct finding finding = {.seeding = step->session->seeding};
    const bool valid = read_draws(step, input->input_of_step4_from_step3, &finding);
    if (valid) {
        finding.rows = arena_alloc(&step->arena, finding.count, sizeof *finding.rows);
        finding.positions = arena_alloc(&step->arena, finding.count, sizeof *finding.positions);
        pool_for(step_view(step)->engine.pool, finding.count, find_row, &finding);
        give_rows(step, finding.rows, finding.positions, finding.count);
    }
    free(finding.draws);
    return valid;
}
