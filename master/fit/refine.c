#include "master/fit/refine.h"

#include <float.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/fit/polish.h"

/* For a coreset's centres, before they are compared with the start on all the rows. */
#define CHECKING ((struct patience){4, 0.005})

static void plan(struct refine *refine, const struct round *round)
{
    struct breathing *breathing = &refine->breathing;
    const size_t k = breathing->k = refine->centres.rows;
    const struct effort effort = refine->effort =
        effort_for((struct effort_basis){k, round->seen, refine->row_values, refine->lloyd->metric,
                                         refine->most_breaths_on_many_rows});
    breathing->depth = effort.depth;
    breathing->depth_per_loss = effort.depth_per_loss;
    breathing->most_breaths = effort.most_breaths;
    breathing->most_failures = effort.most_failures;
    breathing->least_gain = effort.least_gain;
}

/* Only the judging of a breath needs more of the clusters than their weights. */
static bool run_lloyd(struct refine *refine, struct round *round, struct patience patience)
{
    const bool sizes_will_do = refine->state != REFINE_SETTLING && !round->seen.has_weights;
    const struct lloyd_rules rules = {patience.iterations,
                                      patience.tolerance,
                                      EMPTY_KEEP,
                                      .is_trial = true,
                                      .spreads = sizes_will_do
                                                     ? LLOYD__MEASURE__SPREADS__NONE
                                                     : LLOYD__MEASURE__SPREADS__WITH_MEMBERS,
                                      .seed = breathing_seed(&refine->breathing)};
    return lloyd_begin(refine->lloyd, rules, &refine->centres, round);
}

static double weight_of(const struct lloyd *lloyd, size_t cluster)
{
    return lloyd->spreads ? binned_value(lloyd->spreads[cluster].weight)
                          : (double)((const int64_t *)lloyd->sizes.values)[cluster];
}

bool refine_begin(struct refine *refine, struct table *centres, struct round *round)
{
    refine->centres = *centres;
    *centres = (struct table){0};
    plan(refine, round);
    if (refine->centres.rows == 1 || refine->breathing.most_breaths == 0)
        return true;
    refine->state = refine->effort.coreset_rows ? REFINE_WEIGHING : REFINE_SETTLING;
    return run_lloyd(refine, round,
                     refine->effort.coreset_rows ? (struct patience){0} : refine->effort.settling);
}

static bool finish(struct refine *refine)
{
    table_free(&refine->centres);
    refine->centres = refine->breathing.best;
    refine->breathing.best = (struct table){0};
    return true;
}

static bool abandoned(struct error *error)
{
    return error_set(error, ERROR_FAILED, "the refinement was abandoned");
}

/* --- On a coreset --- */

/* Half of the rows are drawn by their cost, and the others evenly from the clusters. */
static void request_coreset(const struct refine *refine, const struct round *round,
                            Lloyd__Coreset *input, struct arena *arena)
{
    const struct lloyd *lloyd = refine->lloyd;
    const size_t k = lloyd->centres.rows;
    const double half = (double)refine->effort.coreset_rows / 2;
    const struct table rates = table_new_dense(VALUE_F64, 1, k);
    for (size_t c = 0; c < k; c++)
        ((double *)rates.values)[c] = refine->effort.coreset_rows == round->seen.rows
                                          ? INFINITY
                                          : half / (double)k / weight_of(lloyd, c);
    input->rates = wire_table_adopt(arena, rates);
    input->per_cost = fmin(half / exact_round(&lloyd->cost), DBL_MAX);
    input->seed = refine->breathing.seed;
    input->most = 2 * refine->effort.coreset_rows;
}

/* Few digits keep the sums narrow, and equal weights are as good as none. */
static void weigh(struct table *rows, const struct shortlist *coreset)
{
    if (coreset->rows[0].score == coreset->rows[coreset->count - 1].score)
        return;
    rows->weights = alloc_array(rows->rows, sizeof *rows->weights);
    for (size_t r = 0; r < rows->rows; r++)
        rows->weights[r] = double_from_bits(double_to_bits(coreset->rows[r].score) >> 42 << 42);
}

static bool breathe_once(struct refine *refine, struct local *local)
{
    const struct breathing *breathing = &refine->breathing;
    struct table members = view_copy_rows(local->view, breathing->members, breathing->count);
    breathing_in(breathing, &members, &refine->centres);
    table_free(&members);
    double *weights = alloc_array(refine->centres.rows, sizeof *weights);
    const bool finished =
        local_spread(local, refine->effort.spreading, &refine->centres, weights) &&
        breathing_out(breathing, weights, &refine->centres);
    free(weights);
    return finished;
}

static bool breathe_locally(struct refine *refine, struct local *local, struct meter *meter)
{
    struct breathing *breathing = &refine->breathing;
    meter_start(meter, "breathing", breathing->most_breaths);
    for (;;) {
        meter->done = breathing->breaths;
        if (refine->effort.polish == POLISH_EACH_BREATH && !polish(local, &refine->centres))
            return false;
        struct measurement found;
        const struct wishes wishes = {.spreads = WITH_MEMBERS, .seed = breathing_seed(breathing)};
        const bool finished =
            local_settle(local, refine->effort.settling, &refine->centres, wishes, &found);
        const bool going =
            finished &&
            breathing_judge(breathing, &refine->centres, found.spreads, exact_round(&found.cost)) &&
            !*refine->lloyd->stopped;
        measurement_free(&found);
        if (!going)
            return finished && finish(refine) &&
                   (refine->effort.polish != POLISH_AT_THE_END || polish(local, &refine->centres));
        if (!breathe_once(refine, local))
            return false;
    }
}

static bool after_drawing(struct refine *refine, struct round *round, struct error *error)
{
    if (round->finished == STEP(CORESET)) {
        round_report(round, LLOYD__PROGRESS__PHASE__INIT, "coreset", 0, 1);
        refine->coreset = shortlist_new(2 * refine->effort.coreset_rows);
        return round_gather_shortlist(round, LLOYD__CORESET__RESULT__ROWS, 1, &refine->coreset,
                                      error) &&
               (refine->coreset.count == 0 || round_ask(round, STEP(FETCH_ROWS)));
    }
    struct table rows;
    if (!round_gather_rows(round, refine->coreset.count, &rows, NULL, error))
        return false;
    weigh(&rows, &refine->coreset);
    struct local local = local_new(refine->breathing.engine, &refine->breathing.treatment, &rows);
    const bool finished = breathe_locally(refine, &local, &round->meter);
    local_free(&local);
    table_free(&rows);
    round_report(round, LLOYD__PROGRESS__PHASE__INIT, "refine", 1, 1);
    if (!finished)
        return abandoned(error);
    refine->state = REFINE_CHECKING;
    return !refine->start_may_be_best || run_lloyd(refine, round, CHECKING);
}

static bool keep_the_better(struct refine *refine, double cost)
{
    if (cost >= refine->start_cost) {
        table_free(&refine->centres);
        refine->centres = table_copy(&refine->start);
    }
    return true;
}

/* --- On the workers --- */

static bool after_fetching(struct refine *refine, struct round *round, struct error *error)
{
    struct table members;
    if (!round_gather_rows(round, refine->breathing.count, &members, NULL, error))
        return false;
    breathing_in(&refine->breathing, &members, &refine->centres);
    table_free(&members);
    refine->state = REFINE_SPREADING;
    return run_lloyd(refine, round, refine->effort.spreading);
}

static bool after_lloyd(struct refine *refine, struct round *round, struct error *error)
{
    const struct lloyd *lloyd = refine->lloyd;
    struct breathing *breathing = &refine->breathing;
    const double cost = exact_round(&lloyd->cost);
    refine->centres = table_copy(&lloyd->centres);
    if (refine->state == REFINE_WEIGHING) {
        if (refine->start_may_be_best)
            refine->start = table_copy(&refine->centres);
        refine->start_cost = cost;
        refine->state = REFINE_DRAWING;
        return cost == 0 || round_ask(round, STEP(CORESET));
    }
    if (refine->state == REFINE_CHECKING)
        return keep_the_better(refine, cost);
    if (refine->state == REFINE_SPREADING) {
        refine->state = REFINE_SETTLING;
        double *weights = arena_alloc(&round->arena, lloyd->centres.rows, sizeof *weights);
        for (size_t c = 0; c < lloyd->centres.rows; c++)
            weights[c] = weight_of(lloyd, c);
        return breathing_out(breathing, weights, &refine->centres)
                   ? run_lloyd(refine, round, refine->effort.settling)
                   : abandoned(error);
    }
    round_report(round, LLOYD__PROGRESS__PHASE__INIT, "refine", breathing->breaths,
                 breathing->most_breaths)
        ->cost = cost;
    if (!breathing_judge(breathing, &refine->centres, lloyd->spreads, cost) || *lloyd->stopped)
        return finish(refine);
    refine->state = REFINE_FETCHING;
    return round_ask(round, STEP(FETCH_ROWS));
}

bool refine_advance(struct refine *refine, struct round *round, struct error *error)
{
    if (refine->state == REFINE_DRAWING)
        return after_drawing(refine, round, error);
    if (refine->state == REFINE_FETCHING)
        return after_fetching(refine, round, error);
    return lloyd_advance(refine->lloyd, round, error) &&
           (round->next != NO_STEP || after_lloyd(refine, round, error));
}

void refine_request(const struct refine *refine, const struct round *round, bool whole, void *input,
                    struct arena *arena)
{
    Lloyd__FetchRows *fetch = input;
    if (round->next == STEP(CORESET)) {
        ((Lloyd__Coreset *)input)->centres = lloyd_wire_centres(refine->lloyd, whole, arena);
        request_coreset(refine, round, input, arena);
    } else if (refine->state == REFINE_DRAWING) {
        fetch->rows = shortlist_numbers(&refine->coreset, arena);
        fetch->n_rows = refine->coreset.count;
    } else if (refine->state == REFINE_FETCHING) {
        fetch->rows = refine->breathing.members;
        fetch->n_rows = refine->breathing.count;
    } else {
        lloyd_request(refine->lloyd, round, whole, input, arena);
    }
}

void refine_free(struct refine *refine)
{
    breathing_free(&refine->breathing);
    shortlist_free(&refine->coreset);
    table_free(&refine->start);
    table_free(&refine->centres);
    *refine = (struct refine){0};
}
