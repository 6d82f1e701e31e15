#include "master/fit/fit.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/exact/random.h"
#include "master/fit/admission.h"
#include "master/fit/ends.h"
#include "master/fit/labelling.h"

#define BRIEF_VALUES (16 * KIB)
#define BRIEF_SEEDING_VALUES (64 * MIB)
#define BRIEF_BREATHING_CENTRES 32
#define TINY_WORK (2 * MIB)
#define TINY_PREDICTION (8 * MIB) /* whose one pass must pay for starting the threads */
#define TINY_VALUES (128 * KIB)
#define TINY_ITERATED_VALUES (48 * KIB) /* since many passes share the threads' start */
#define FEW_ITERATIONS 4
#define SMALL_WORK (32 * MIB)
#define SMALL_VALUES (2 * MIB)
#define EARLY_SEEDS 16
/* A fit of few iterations should not spend many passes on a refinement that was not asked for. */
#define ITERATIONS_PER_BREATH 16

/* A sparse row's distance is quick to find only in squares. */
static void size_up(struct fit *fit, const struct round *round, bool in_squares)
{
    const double rows = (double)round->shape.rows, columns = (double)round->shape.columns;
    const double values = round->shape.sparse && in_squares
                              ? (double)round->rough_values + rows + columns
                              : rows * columns;
    const double centres = (double)fit->request.k * fmax(fit->request.oversampling, 1);
    const size_t work = fit->request.predict && !round->shape.sparse ? TINY_PREDICTION : TINY_WORK;
    const size_t most =
        fit->request.max_iterations > FEW_ITERATIONS ? TINY_ITERATED_VALUES : TINY_VALUES;
    fit->is_tiny = values <= (double)most && values * centres <= (double)work;
    const double padded = rows * (columns + KERNEL_LANES);
    fit->is_small = fit->is_tiny || (!round->shape.sparse && padded <= SMALL_VALUES &&
                                     padded * centres <= SMALL_WORK);
}

void fit_init(struct fit *fit, const Lloyd__Fit *request, const struct round *round,
              const struct engine *engine, size_t memory, const atomic_bool *stopped)
{
    *fit = (struct fit){.request = *request, .engine = *engine, .memory = memory};
    sight_init(&fit->sight, request->view);
    fit->request.view = fit->sight.view;
    const struct metric *metric = metric_numbered(fit->request.view->metric);
    size_up(fit, round, metric->fold == FOLD_SQUARES);
    if (fit->is_tiny)
        fit->engine.pool = NULL;
    fit->best = fit->lloyd =
        (struct lloyd){&fit->grid, metric, fit->engine.pool, .stopped = stopped};
}

bool fit_begin(struct fit *fit, struct round *round, struct buffer *start,
               struct buffer *checkpoint)
{
    fit->start = buffer_retain(start);
    fit->checkpoint = buffer_retain(checkpoint);
    fit->stage = FIT_SURVEYING;
    /* A sum of squares cannot hide a bad value, as a largest magnitude can. */
    fit->sight.without_values = fit->request.predict && fit->lloyd.metric->fold == FOLD_SQUARES;
    return sight_begin(&fit->sight, round);
}

bool fit_reopen(struct fit *fit, struct round *round, const struct buffer *result,
                struct error *error)
{
    fit->stage = FIT_DONE;
    fit->lloyd.version = fit->lloyd.since = 1;
    return ends_read_result(result, &fit->sight, round, &fit->lloyd.centres, error);
}

void fit_free(struct fit *fit)
{
    buffer_release(fit->start);
    buffer_release(fit->checkpoint);
    sight_free(&fit->sight);
    examples_free(&fit->examples);
    init_free(&fit->init);
    refine_free(&fit->refine);
    lloyd_free(&fit->lloyd);
    lloyd_free(&fit->best);
    grid_free(&fit->grid);
}

static bool after_survey(struct fit *fit, struct round *round, struct error *error)
{
    const Lloyd__Fit *request = &fit->request;
    if (!admission_check_rows(request, &fit->sight, round, error))
        return false;
    if (!request->predict) {
        sight_train(&fit->sight, round, request->sample, request->seed);
        fit->grid = sight_grid(&fit->sight, round);
        if (!admission_check_sums(round, &fit->grid, request->k, fit->memory, error))
            return false;
    }
    fit->stage = FIT_SAMPLING;
    return examples_begin(&fit->examples, request->predict ? 0 : request->explain, request->seed,
                          round);
}

static Lloyd__Measure__Spreads last_spreads(const struct fit *fit)
{
    return fit->request.explain ? LLOYD__MEASURE__SPREADS__WITH_DISTANCES
                                : LLOYD__MEASURE__SPREADS__NONE;
}

static struct lloyd_rules rules_of(const struct fit *fit)
{
    const Lloyd__Fit *request = &fit->request;
    const bool only = request->restarts <= 1;
    return (struct lloyd_rules){request->max_iterations,
                                request->tolerance,
                                (unsigned)request->empty,
                                .spreads = only ? last_spreads(fit) : LLOYD__MEASURE__SPREADS__NONE,
                                .is_last = only,
                                .unsurveyed = fit->sight.without_values};
}

static bool begin_start(struct fit *fit, struct round *round, struct error *error)
{
    const Lloyd__Fit *request = &fit->request;
    init_free(&fit->init);
    fit->init = (struct init){&fit->engine, &fit->sight,
                              .parameter = admission_init_parameter(request, round->seen)};
    /* The first start is the one that a fit with no restarts makes. */
    if (fit->starts++)
        fit->init.parameter.seed = random_below(
            (struct random_stream){request->seed, RANDOM_RESTARTS}, fit->starts, UINT64_MAX);
    fit->stage = fit->checkpoint ? FIT_ITERATING : FIT_INITIALISING;
    if (fit->checkpoint)
        return lloyd_resume(&fit->lloyd, rules_of(fit), fit->checkpoint, round, error);
    if (fit->start)
        return ends_read_start(fit->start, request, &fit->sight, round, &fit->init.centres,
                               &fit->bad_start, error);
    return init_begin(&fit->init, round);
}

static bool after_init(struct fit *fit, struct round *round)
{
    const bool is_auto = !fit->start && fit->request.init == LLOYD__FIT__INIT__AUTO;
    if (!is_auto && !fit->request.refine) {
        fit->stage = FIT_ITERATING;
        return lloyd_begin(&fit->lloyd, rules_of(fit), &fit->init.centres, round);
    }
    refine_free(&fit->refine);
    const uint64_t allowed = fit->request.max_iterations / ITERATIONS_PER_BREATH;
    fit->refine =
        (struct refine){.lloyd = &fit->lloyd,
                        .row_values = (double)fit->sight.stored / (double)round->shape.rows,
                        .most_breaths_on_many_rows = fit->request.refine ? UINT64_MAX : allowed,
                        .start_may_be_best = fit->start != NULL,
                        .breathing = {&fit->engine, sight_treatment(&fit->sight, round),
                                      .seed = fit->init.parameter.seed}};
    fit->stage = FIT_REFINING;
    return refine_begin(&fit->refine, &fit->init.centres, round);
}

static void swap_with_best(struct fit *fit)
{
    const struct lloyd latest = fit->lloyd;
    fit->lloyd = fit->best;
    fit->best = latest;
}

/* One of several starts has ended. */
static bool after_start(struct fit *fit, struct round *round, struct error *error)
{
    const uint64_t version = fit->lloyd.version;
    if (fit->starts == 1 || exact_less(&fit->lloyd.cost, &fit->best.cost))
        swap_with_best(fit);
    fit->lloyd.version = version;
    fit->starts_cut_short = *fit->lloyd.stopped;
    if (fit->starts < fit->request.restarts && !fit->starts_cut_short)
        return begin_start(fit, round, error);
    swap_with_best(fit);
    return lloyd_conclude(&fit->lloyd, last_spreads(fit), version, round);
}

static bool survey_after_all(struct fit *fit, struct round *round)
{
    lloyd_free(&fit->lloyd);
    fit->stage = FIT_SURVEYING;
    fit->sight.without_values = false;
    return sight_begin(&fit->sight, round);
}

static bool finish(struct fit *fit, struct round *round, struct buffer **answer,
                   struct error *error)
{
    const struct treatment treatment = sight_treatment(&fit->sight, round);
    fit->stage = FIT_DONE;
    if (examples_label(&fit->examples, &fit->engine, &treatment, &fit->lloyd.centres, error))
        *answer = ends_pack_result(&fit->lloyd, &fit->examples, fit->sight.view, error);
    return *answer != NULL;
}

static bool advance_stage(struct fit *fit, struct round *round, struct error *error)
{
    switch (fit->stage) {
    case FIT_SURVEYING:
        return sight_advance(&fit->sight, round, error);
    case FIT_SAMPLING:
        return examples_take(&fit->examples, round, error);
    case FIT_INITIALISING:
        return init_advance(&fit->init, round, error);
    case FIT_REFINING:
        return refine_advance(&fit->refine, round, error);
    default:
        return lloyd_advance(&fit->lloyd, round, error);
    }
}

static bool start_next_stage(struct fit *fit, struct round *round, struct buffer **answer,
                             struct error *error)
{
    switch (fit->stage) {
    case FIT_SURVEYING:
        return after_survey(fit, round, error);
    case FIT_SAMPLING:
        return begin_start(fit, round, error);
    case FIT_INITIALISING:
        return after_init(fit, round);
    case FIT_REFINING:
        fit->stage = FIT_ITERATING;
        return lloyd_begin(&fit->lloyd, rules_of(fit), &fit->refine.centres, round);
    default:
        if (fit->lloyd.needs_survey)
            return survey_after_all(fit, round);
        return fit->lloyd.rules.is_last ? finish(fit, round, answer, error)
                                        : after_start(fit, round, error);
    }
}

bool fit_advance(struct fit *fit, struct round *round, struct buffer **answer, struct error *error)
{
    fit->sight.is_new = false;
    if (fit->stage == FIT_DONE) {
        *answer = labelling_join(&fit->labels, round, error);
        return *answer != NULL;
    }
    if (!advance_stage(fit, round, error))
        return false;
    /* A stage that asks for no step has finished. */
    while (round->next == NO_STEP && fit->stage != FIT_DONE)
        if (!start_next_stage(fit, round, answer, error))
            return false;
    if (fit->lloyd.ending && fit->lloyd.rules.is_last)
        sight_label(&fit->sight, round);
    return true;
}

bool fit_is_brief_after(const struct fit *fit, const struct round *round)
{
    const step_kind step = round->next;
    const bool one_draw = fit->request.init == LLOYD__FIT__INIT__PLUSPLUS &&
                          fit->init.centres.rows + 1 < fit->request.k;
    const bool small_update = fit->request.k * grid_cells(&fit->grid) <= BRIEF_VALUES;
    const bool breathes =
        fit->stage == FIT_REFINING && step == STEP(FETCH_ROWS) && fit->refine.effort.coreset_rows;
    const bool breaths_are_quick =
        fit->is_tiny && !round->shape.sparse && fit->request.k <= BRIEF_BREATHING_CENTRES;
    return (breathes ? breaths_are_quick : fit->is_small) || step == STEP(FETCH_LABELS) ||
           (fit->stage == FIT_INITIALISING && one_draw) ||
           (step == STEP(LLOYD_PASS) && small_update) ||
           (fit->stage == FIT_ITERATING && small_update && !fit->examples.count);
}

/* By now the triangle inequality spares most rows. */
static bool adds_a_late_seed(const struct fit *fit, const struct round *round)
{
    return round->next == STEP(STEP2_LOCAL) && fit->request.init == LLOYD__FIT__INIT__PLUSPLUS &&
           fit->init.centres.rows > EARLY_SEEDS &&
           round->seen.rows <= BRIEF_SEEDING_VALUES / round->seen.columns;
}

bool fit_is_brief_for_workers(const struct fit *fit, const struct round *round)
{
    const step_kind step = round->next;
    if (fit->is_small)
        return true;
    return !fit->sight.is_new &&
           ((step == STEP(STEP4_LOCAL) && fit->init.draws.table.rows == 1) ||
            (step == STEP(FETCH_LABELS) && !fit->labels.distances) || adds_a_late_seed(fit, round));
}

struct buffer *fit_request(struct fit *fit, const struct round *round, bool whole,
                           struct error *error)
{
    struct arena arena = {0};
    Lloyd__StepInput *request = wire_new(&arena, &lloyd__step_input__descriptor);
    void *input = wire_choose(&arena, request, round->next);
    whole |= fit->sight.is_new;
    sight_request(&fit->sight, round, whole, request, &arena);
    if (fit->stage == FIT_SAMPLING) {
        examples_request(&fit->examples, input);
    } else if (fit->stage == FIT_INITIALISING) {
        init_request(&fit->init, round, whole, input, &arena);
    } else if (fit->stage == FIT_REFINING) {
        refine_request(&fit->refine, round, whole, input, &arena);
    } else if (fit->stage == FIT_ITERATING) {
        lloyd_request(&fit->lloyd, round, whole, input, &arena);
    } else if (fit->stage == FIT_DONE) {
        *request->fetch_labels = fit->labels;
        request->fetch_labels->centres = lloyd_wire_centres(&fit->lloyd, whole, &arena);
    }
    struct buffer *packed = wire_pack_if_fits(request, error);
    arena_free(&arena);
    return packed;
}

void fit_ask_labels(struct fit *fit, struct round *round, const Lloyd__ReadLabels *request)
{
    lloyd__fetch_labels__init(&fit->labels);
    fit->labels.first_row = request->first_row;
    fit->labels.distances = request->distances;
    fit->labels.in_bytes =
        request->compact && !request->distances && fit->lloyd.centres.rows <= INT8_MAX + 1;
    labelling_ask(&fit->labels, round);
}

void fit_ask_again(struct fit *fit, struct round *round)
{
    if (round->next == STEP(FETCH_LABELS))
        labelling_ask(&fit->labels, round);
    else
        round_ask(round, round->next);
}

bool fit_blame(const struct fit *fit, Lloyd__Failure__Place *place)
{
    lloyd__failure__place__init(place);
    place->in_start = fit->bad_start.found != 0;
    const struct bad_value *bad = place->in_start ? &fit->bad_start : &fit->sight.bad;
    place->row = bad->row;
    place->column = bad->column;
    return bad->found;
}

struct buffer *fit_checkpoint(const struct fit *fit, const struct round *round)
{
    return fit->stage == FIT_ITERATING ? lloyd_checkpoint(&fit->lloyd, round) : NULL;
}

static const char *why_fewer_clusters(const struct fit *fit)
{
    if (fit->request.empty == LLOYD__FIT__EMPTY_RULE__DROP)
        return "the others were empty, and dropped";
    return fit->sight.training.sample ? "the sample has fewer distinct rows than k"
                                      : "the data has fewer distinct rows than k";
}

/* Or NULL. */
static const char *why_cut_short(const struct fit *fit)
{
    const struct lloyd *lloyd = &fit->lloyd;
    if (lloyd->cycling)
        return "the centres went round in a cycle, as they can under this metric";
    if (!lloyd->converged && lloyd->iterations < fit->request.max_iterations)
        return "the job was stopped before it converged";
    return fit->starts_cut_short ? "the job was stopped before all of its starts had ended" : NULL;
}

void fit_warn(Lloyd__FitDone *done, char *warning, struct arena *arena)
{
    if (!warning)
        return;
    char **warnings = arena_alloc(arena, done->n_warnings + 1, sizeof *warnings);
    for (size_t w = 0; w < done->n_warnings; w++)
        warnings[w] = done->warnings[w];
    warnings[done->n_warnings++] = arena_adopt(arena, warning);
    done->warnings = warnings;
}

void fit_describe(const struct fit *fit, const struct round *round, Lloyd__FitDone *done,
                  struct arena *arena)
{
    const struct lloyd *lloyd = &fit->lloyd;
    const size_t k = lloyd->centres.rows, empty = lloyd_empty_clusters(lloyd);
    done->rows = round->shape.rows;
    done->skipped = done->rows - fit->sight.labelled;
    done->counting = fit->sight.counting;
    done->changed = (uint64_t *)lloyd->history;
    done->n_changed = fit->request.explain ? MIN(lloyd->iterations, MOST_HISTORY) : 0;
    done->filled = fit->request.view->missing == LLOYD__VIEW__MISSING__MEAN ? fit->sight.gaps : 0;
    done->cost = exact_round(&lloyd->cost);
    done->cost_terms = arena_alloc(arena, EXACT_DIGITS, sizeof *done->cost_terms);
    done->n_cost_terms = exact_split(&lloyd->cost, done->cost_terms);
    done->iterations = lloyd->iterations;
    done->converged = lloyd->converged;
    done->method = (char *)(fit->start ? "given" : init_method_name(&fit->init));
    if (k < fit->request.k)
        fit_warn(done,
                 alloc_printf("%zu of the %" PRIu64 " clusters remain: %s", k, fit->request.k,
                              why_fewer_clusters(fit)),
                 arena);
    const char *cut_short = why_cut_short(fit);
    if (cut_short)
        fit_warn(done, alloc_printf("%s", cut_short), arena);
    if (empty && !fit->request.predict)
        fit_warn(done,
                 alloc_printf("the last assignment left %zu of the clusters with no rows", empty),
                 arena);
}
