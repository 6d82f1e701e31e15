#include "master/fit/fit.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "master/fit/admission.h"

#define LABELS_AT_ONCE (256 * KIB)
#define BRIEF_VALUES (16 * KIB)
#define MOST_WARNINGS 3

void fit_init(struct fit *fit, const Lloyd__Fit *request, const struct engine *engine,
              size_t memory, const atomic_bool *stopped)
{
    *fit = (struct fit){
        .request = *request,
        .engine = *engine,
        .memory = memory,
        .init = {.engine = &fit->engine},
        .lloyd = {&fit->request, &fit->grid, engine->pool, .stopped = stopped},
    };
}

bool fit_begin(struct fit *fit, struct round *round, struct buffer *start,
               struct buffer *checkpoint)
{
    fit->start = buffer_retain(start);
    fit->checkpoint = buffer_retain(checkpoint);
    fit->init.parameter = admission_init_parameter(&fit->request, round->shape);
    fit->stage = FIT_SURVEYING;
    return round_ask(round, STEP(SURVEY));
}

bool fit_reopen(struct fit *fit, const struct round *round, const struct buffer *result,
                struct error *error)
{
    fit->stage = FIT_DONE;
    return lloyd_reopen(&fit->lloyd, result, round, error);
}

void fit_free(struct fit *fit)
{
    buffer_release(fit->start);
    buffer_release(fit->checkpoint);
    init_free(&fit->init);
    lloyd_free(&fit->lloyd);
    grid_free(&fit->grid);
}

static bool take_survey(struct fit *fit, const struct round *round, size_t part,
                        struct table *survey, struct error *error)
{
    struct table extremes, place, value;
    if (!round_result(round, part, LLOYD__SURVEY__RESULT__EXTREMES, table_shape(survey), &extremes,
                      error) ||
        !round_result(round, part, LLOYD__SURVEY__RESULT__BAD_PLACE,
                      dense_shape(VALUE_I64, ANY_SIZE, 2), &place, error) ||
        !round_result(round, part, LLOYD__SURVEY__RESULT__BAD_VALUE,
                      dense_shape(VALUE_F64, place.rows, 1), &value, error))
        return false;
    survey_merge(survey, &extremes);
    const uint64_t *at = place.values;
    if (place.rows)
        survey_keep_first(&fit->bad,
                          (struct bad_value){true, at[0], at[1], *(double *)value.values});
    return true;
}

static bool judge_survey(struct fit *fit, const struct round *round, const struct table *survey,
                         struct error *error)
{
    if (fit->bad.found)
        return admission_refuse_value(fit->bad.value, round->shape, error);
    if (survey_is_too_small(survey))
        return error_set(error, ERROR_INPUT,
                         "the differences between the rows are too small: their squares would "
                         "underflow, so scale the data up");
    fit->grid = survey_grid(survey, round->shape.rows, NULL);
    return admission_check_sums(round, &fit->grid, fit->request.k, fit->memory, error);
}

static bool after_survey(struct fit *fit, struct round *round, struct error *error)
{
    struct table survey = survey_new(round->shape.columns);
    bool valid = true;
    for (size_t p = 0; valid && p < round->part_count; p++)
        valid = take_survey(fit, round, p, &survey, error);
    valid = valid && judge_survey(fit, round, &survey, error);
    table_free(&survey);
    if (!valid)
        return false;
    round_report(round, LLOYD__PROGRESS__PHASE__SURVEY, "survey", 1, 1);
    fit->stage = fit->checkpoint ? FIT_ITERATING : FIT_INITIALISING;
    if (fit->checkpoint)
        return lloyd_resume(&fit->lloyd, fit->checkpoint, round, error);
    if (fit->start)
        return admission_read_start(fit->start, round, fit->request.k, &fit->init.centres, error);
    return init_begin(round);
}

static bool pack_answer(struct round *round, const struct table *first, const struct table *second,
                        struct buffer **answer, struct error *error)
{
    Lloyd__Table *tables[] = {wire_table(&round->arena, first), wire_table(&round->arena, second)};
    const Lloyd__DataCollection *collection = wire_collection(&round->arena, tables, 2);
    *answer = wire_fits(collection, error) ? wire_pack(collection) : NULL;
    return *answer != NULL;
}

static bool after_labels(const struct fit *fit, struct round *round, struct buffer **answer,
                         struct error *error)
{
    const size_t count = fit->labels.count;
    struct shape shape = dense_shape(VALUE_I32, count, 1);
    shape.has_ids = fit->labels.distances && round->shape.has_ids;
    struct table labels, distances;
    return round_result(round, fit->labels_part, LLOYD__FETCH_LABELS__RESULT__LABELS, shape,
                        &labels, error) &&
           round_result(round, fit->labels_part, LLOYD__FETCH_LABELS__RESULT__DISTANCES,
                        dense_shape(VALUE_F64, fit->labels.distances ? count : 0, 1), &distances,
                        error) &&
           pack_answer(round, &labels, &distances, answer, error);
}

/* A stage that asks for no step has finished. */
static bool start_next_stage(struct fit *fit, struct round *round, struct buffer **answer,
                             struct error *error)
{
    if (round->next != NO_STEP)
        return true;
    if (fit->stage == FIT_INITIALISING) {
        fit->stage = FIT_ITERATING;
        return lloyd_begin(&fit->lloyd, &fit->init.centres, round);
    }
    fit->stage = FIT_DONE;
    return pack_answer(round, &fit->lloyd.centres, &fit->lloyd.sizes, answer, error);
}

bool fit_advance(struct fit *fit, struct round *round, struct buffer **answer, struct error *error)
{
    switch (fit->stage) {
    case FIT_SURVEYING:
        return after_survey(fit, round, error) && start_next_stage(fit, round, answer, error);
    case FIT_INITIALISING:
        return init_advance(&fit->init, round, error) &&
               start_next_stage(fit, round, answer, error);
    case FIT_ITERATING:
        return lloyd_advance(&fit->lloyd, round, error) &&
               start_next_stage(fit, round, answer, error);
    default:
        return after_labels(fit, round, answer, error);
    }
}

bool fit_is_brief_after(const struct fit *fit, step_kind step)
{
    const bool one_draw = fit->request.init == LLOYD__FIT__INIT__PLUSPLUS &&
                          fit->init.centres.rows + 1 < fit->request.k;
    const bool small_update = fit->request.k * grid_cells(&fit->grid) <= BRIEF_VALUES;
    return step == STEP(FETCH_LABELS) || (fit->stage == FIT_INITIALISING && one_draw) ||
           (fit->stage == FIT_ITERATING && small_update);
}

bool fit_is_brief_for_workers(const struct fit *fit, step_kind step)
{
    return (step == STEP(STEP4_LOCAL) && fit->init.draws.table.rows == 1) ||
           (step == STEP(FETCH_LABELS) && !fit->labels.distances);
}

struct buffer *fit_request(struct fit *fit, const struct round *round, bool whole,
                           struct error *error)
{
    struct arena arena = {0};
    Lloyd__StepInput *request = wire_new(&arena, &lloyd__step_input__descriptor);
    void *input = wire_choose(&arena, request, round->next);
    if (fit->stage == FIT_SURVEYING) {
        request->survey->n_rows_total = round->shape.rows;
    } else if (fit->stage == FIT_INITIALISING) {
        init_request(&fit->init, round, whole, input, &arena);
    } else if (fit->stage == FIT_ITERATING) {
        lloyd_request(&fit->lloyd, round, whole, input, &arena);
    } else {
        *request->fetch_labels = fit->labels;
        request->fetch_labels->centres = lloyd_wire_centres(&fit->lloyd, whole, &arena);
    }
    struct buffer *packed = wire_fits(request, error) ? wire_pack(request) : NULL;
    arena_free(&arena);
    return packed;
}

void fit_ask_labels(struct fit *fit, struct round *round, uint64_t first_row, bool distances)
{
    const struct placed_shard *shard = round->shards;
    while (first_row >= shard->offset + shard->rows)
        shard++;
    lloyd__fetch_labels__init(&fit->labels);
    fit->labels.first_row = first_row;
    fit->labels.count = MIN(shard->offset + shard->rows - first_row, LABELS_AT_ONCE);
    fit->labels.distances = distances;
    fit->labels_part = shard->part;
    round_ask_part(round, STEP(FETCH_LABELS), shard->part);
}

void fit_ask_again(struct fit *fit, struct round *round)
{
    if (round->next == STEP(FETCH_LABELS))
        fit_ask_labels(fit, round, fit->labels.first_row, fit->labels.distances);
    else
        round_ask(round, round->next);
}

struct buffer *fit_checkpoint(const struct fit *fit, const struct round *round)
{
    return fit->stage == FIT_ITERATING ? lloyd_checkpoint(&fit->lloyd, round) : NULL;
}

void fit_describe(const struct fit *fit, const struct round *round, Lloyd__FitDone *done,
                  struct arena *arena)
{
    const struct lloyd *lloyd = &fit->lloyd;
    const size_t k = lloyd->centres.rows, empty = lloyd_empty_clusters(lloyd);
    done->rows = round->shape.rows;
    done->cost = exact_round(&lloyd->cost);
    done->cost_terms = arena_alloc(arena, EXACT_DIGITS, sizeof *done->cost_terms);
    done->n_cost_terms = exact_split(&lloyd->cost, done->cost_terms);
    done->iterations = lloyd->iterations;
    done->converged = lloyd->converged;
    done->method = (char *)(fit->start ? "given" : init_method_name(&fit->init));
    done->warnings = arena_alloc(arena, MOST_WARNINGS, sizeof *done->warnings);
    if (k < fit->request.k) {
        const bool dropped = fit->request.empty == LLOYD__FIT__EMPTY_RULE__DROP;
        done->warnings[done->n_warnings++] = arena_adopt(
            arena, alloc_printf("%zu of the %" PRIu64 " clusters remain: %s", k, fit->request.k,
                                dropped ? "the others were empty, and dropped"
                                        : "the data has fewer distinct rows than k"));
    }
    if (!lloyd->converged && lloyd->iterations < fit->request.max_iterations)
        done->warnings[done->n_warnings++] = "the job was stopped before it converged";
    if (empty)
        done->warnings[done->n_warnings++] = arena_adopt(
            arena,
            alloc_printf("the last assignment left %zu of the clusters with no rows", empty));
}
