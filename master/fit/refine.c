#include "master/fit/refine.h"

#include <float.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/fit/polish.h"

/* A coreset has so many rows for each centre, and more if they are wide. */
#define ROWS_PER_CENTRE 200
#define ROWS_PER_CENTRE_COLUMN 8
/* With few centres, it still has a share of the rows, up to so many, so that rare groups show. */
#define ROWS_PER_DRAWN 6
#define AMPLE_CORESET_ROWS (16 * KIB)
#define MOST_CORESET_VALUES (4 * MIB)

/* Pairing the centres up takes k x k distances in doubles, as long as a breath on so many rows
 * each. */
#define ROWS_PER_PAIRING 8
#define FREE_PAIRING_VALUES (256 * MIB)

/* A large k makes a coreset of most of the rows. Its breaths together may cover the job's rows only
 * so many times, beyond work that is too little to notice. */
#define CORESET_COVERS 4
#define FREE_CORESET_VALUES (16 * KIB * MIB)
#define COLUMNS_PER_DISTANCE 8 /* what one costs beyond its own */

#define LEAST_DEPTH 4

/* Rows this wide are not worth copying to the master if a coreset would be most of them. */
#define WIDE_COLUMNS 64
#define LEAST_UNCOPIED_VALUES (64 * KIB)

/* Single rows' moves gain little in larger clusters or narrower rows, and take every distance in
 * doubles. */
#define MOST_POLISHED_ROWS_PER_CENTRE 64
#define LEAST_POLISHED_COLUMNS 8
#define MOST_POLISHED_VALUES (32 * MIB)

/* A sparse row holds on to its centre by the columns that few others there have, so Lloyd stalls
 * even in larger clusters. The polish works on one thread, with k x columns of doubles. */
#define MOST_SPARSE_ROWS_PER_CENTRE KIB
#define MOST_SPARSE_VALUES (2 * MIB)
#define MOST_SPARSE_WORK (64 * MIB)

struct effort {
    struct patience spreading, settling;
    size_t centres_per_depth, depth_per_loss;
    unsigned most_breaths, most_failures;
    double least_gain, least_gain_of_a_cluster; /* shares of the cost; the lesser counts */
    /* Over the square of a cluster's rows, about the share that a polish gains; 0 for none. A
     * breath that gains less has failed. */
    double polish;
    bool polishes_each_breath; /* before it is judged, and not once at the end */
};

static const struct effort on_coreset = {{10, 0.01}, {30, 0.002}, 8,    4,          60,
                                         12,         1,           0.05, .polish = 0};
static const struct effort before_polish = {{10, 0.01}, {30, 0.002}, 4,   2,          60,
                                            12,         0.01,        0.5, .polish = 4};
static const struct effort on_few_wide_rows = {{3, 0.03}, {3, 0.01}, 4,    2,          60,
                                               12,        1,         0.05, .polish = 0};
static const struct effort on_dense_rows = {{4, 0.01}, {4, 0.005}, 8, 4,          16,
                                            2,         0.002,      1, .polish = 0};
/* Most starts leave these with many tiny clusters and a few huge ones, and passes are cheap. */
static const struct effort on_sparse_rows = {{4, 0.01}, {4, 0.005}, 2, 4,          10,
                                             2,         0.001,      1, .polish = 0};
static const struct effort on_few_sparse_rows = {
    {4, 0.01}, {0}, 2, 4, 10, 1, 0.003, 1, .polishes_each_breath = true};

static uint64_t affordable_breaths(const struct refine *refine, struct shape seen)
{
    const size_t k = refine->centres.rows, drawn = refine->coreset_rows;
    const uint64_t pairings =
        seen.rows / (ROWS_PER_PAIRING * k) + FREE_PAIRING_VALUES / seen.columns / k / k;
    const uint64_t runs =
        drawn ? CORESET_COVERS * seen.rows / drawn +
                    FREE_CORESET_VALUES / (seen.columns + COLUMNS_PER_DISTANCE) / drawn / k
              : refine->most_breaths_on_workers;
    return MIN(pairings, runs);
}

static size_t rows_to_draw(size_t k, struct shape seen)
{
    const size_t enough = MAX(k * MAX(ROWS_PER_CENTRE, ROWS_PER_CENTRE_COLUMN * seen.columns),
                              MIN(seen.rows / ROWS_PER_DRAWN, AMPLE_CORESET_ROWS));
    const size_t rows = MIN(enough, seen.rows);
    return rows * seen.columns <= MOST_CORESET_VALUES ? rows : 0;
}

static bool are_few_sparse_rows(struct refine_job job)
{
    const double values = (double)job.seen.rows * job.row_values;
    return job.seen.rows <= job.k * MIN(job.seen.columns, MOST_SPARSE_ROWS_PER_CENTRE) &&
           values <= MOST_SPARSE_VALUES && values * (double)job.k <= MOST_SPARSE_WORK &&
           job.seen.columns <= MOST_CORESET_VALUES / round_up(job.k, KERNEL_LANES);
}

static const struct effort *effort_for(struct refine_job job)
{
    const struct shape seen = job.seen;
    const size_t k = job.k, drawn = rows_to_draw(k, seen), values = drawn * seen.columns;
    if (seen.sparse && polish_suits(job.metric) && are_few_sparse_rows(job))
        return &on_few_sparse_rows;
    if (seen.sparse)
        return drawn ? &on_coreset : &on_sparse_rows;
    if (drawn == 0)
        return &on_dense_rows;
    if (seen.columns >= LEAST_POLISHED_COLUMNS && seen.rows < MOST_POLISHED_ROWS_PER_CENTRE * k &&
        drawn * (seen.columns + COLUMNS_PER_DISTANCE) * k <= MOST_POLISHED_VALUES)
        return polish_suits(job.metric) ? &before_polish : &on_coreset;
    if (2 * drawn >= seen.rows && seen.columns >= WIDE_COLUMNS && values >= LEAST_UNCOPIED_VALUES)
        return &on_few_wide_rows;
    return &on_coreset;
}

size_t refine_coreset_rows(struct refine_job job)
{
    const struct effort *effort = effort_for(job);
    if (effort == &on_few_sparse_rows)
        return job.seen.rows;
    return effort == &on_few_wide_rows ? 0 : rows_to_draw(job.k, job.seen);
}

static void plan(struct refine *refine, const struct round *round)
{
    struct breathing *breathing = &refine->breathing;
    const size_t k = breathing->k = refine->centres.rows;
    const struct refine_job job = {k, round->seen, refine->row_values, refine->lloyd->metric};
    refine->coreset_rows = refine_coreset_rows(job);
    refine->effort = effort_for(job);
    const struct effort effort = *refine->effort;
    breathing->most_breaths =
        (unsigned)MIN(effort.most_breaths, affordable_breaths(refine, round->seen));
    breathing->most_failures = effort.most_failures;
    breathing->depth_per_loss = effort.depth_per_loss;
    const double pull = (double)k / (double)round->seen.rows;
    breathing->least_gain =
        fmax(fmin(effort.least_gain, effort.least_gain_of_a_cluster / (double)k),
             effort.polish * pull * pull);
    const size_t deepest = MIN(MIN(divide_up(k, 2), 1 + k / 3), MOST_CENTRES - k);
    breathing->depth = MIN(LEAST_DEPTH + k / effort.centres_per_depth, deepest);
}

static bool run_lloyd(struct refine *refine, struct round *round, struct patience patience)
{
    const struct lloyd_rules rules = {patience.iterations,
                                      patience.tolerance,
                                      EMPTY_KEEP,
                                      .is_trial = true,
                                      .spreads = LLOYD__MEASURE__SPREADS__WITH_MEMBERS,
                                      .seed = breathing_seed(&refine->breathing)};
    return lloyd_begin(refine->lloyd, rules, &refine->centres, round);
}

bool refine_begin(struct refine *refine, struct table *centres, struct round *round)
{
    refine->centres = *centres;
    *centres = (struct table){0};
    plan(refine, round);
    if (refine->centres.rows == 1 || refine->breathing.most_breaths == 0)
        return true;
    refine->state = refine->coreset_rows ? REFINE_WEIGHING : REFINE_SETTLING;
    return run_lloyd(refine, round,
                     refine->coreset_rows ? (struct patience){0} : refine->effort->settling);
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
    const double half = (double)refine->coreset_rows / 2;
    const struct table rates = table_new_dense(VALUE_F64, 1, k);
    for (size_t c = 0; c < k; c++)
        ((double *)rates.values)[c] =
            refine->coreset_rows == round->seen.rows
                ? INFINITY
                : half / (double)k / binned_value(lloyd->spreads[c].weight);
    input->rates = wire_table_adopt(arena, rates);
    input->per_cost = fmin(half / exact_round(&lloyd->cost), DBL_MAX);
    input->seed = refine->breathing.seed;
    input->most = 2 * refine->coreset_rows;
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
        local_spread(local, refine->effort->spreading, &refine->centres, weights) &&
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
        if (refine->effort->polishes_each_breath && !polish(local, &refine->centres))
            return false;
        struct measurement found;
        const struct wishes wishes = {.spreads = WITH_MEMBERS, .seed = breathing_seed(breathing)};
        const bool finished =
            local_settle(local, refine->effort->settling, &refine->centres, wishes, &found);
        const bool going =
            finished &&
            breathing_judge(breathing, &refine->centres, found.spreads, exact_round(&found.cost)) &&
            !*refine->lloyd->stopped;
        measurement_free(&found);
        if (!going)
            return finished && finish(refine) &&
                   (refine->effort->polish == 0 || polish(local, &refine->centres));
        if (!breathe_once(refine, local))
            return false;
    }
}

static bool after_drawing(struct refine *refine, struct round *round, struct error *error)
{
    if (round->finished == STEP(CORESET)) {
        round_report(round, LLOYD__PROGRESS__PHASE__INIT, "coreset", 0, 1);
        refine->coreset = shortlist_new(2 * refine->coreset_rows);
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
    return !refine->start_may_be_best || run_lloyd(refine, round, on_dense_rows.settling);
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
    return run_lloyd(refine, round, refine->effort->spreading);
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
            weights[c] = binned_value(lloyd->spreads[c].weight);
        return breathing_out(breathing, weights, &refine->centres)
                   ? run_lloyd(refine, round, refine->effort->settling)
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
