#include "master/fit/lloyd.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/wire/views.h"
#include "proto/records.pb-c.h"

static Lloyd__Progress *report(const struct lloyd *lloyd, struct round *round, const char *step)
{
    return round_report(
        round, lloyd->rules.is_trial ? LLOYD__PROGRESS__PHASE__INIT : LLOYD__PROGRESS__PHASE__LLOYD,
        step, lloyd->iterations, lloyd->rules.max_iterations);
}

/* Another pass, or the last assignment, which also gives the sizes and the cost. */
static bool go_on(struct lloyd *lloyd, struct round *round)
{
    lloyd->ending = lloyd->converged || lloyd->cycling ||
                    lloyd->iterations == lloyd->rules.max_iterations || *lloyd->stopped;
    return round_ask(round, lloyd->ending ? STEP(MEASURE) : STEP(LLOYD_PASS));
}

bool lloyd_begin(struct lloyd *lloyd, struct lloyd_rules rules, struct table *centres,
                 struct round *round)
{
    lloyd_free(lloyd);
    lloyd->rules = rules;
    lloyd->centres = *centres;
    *centres = (struct table){0};
    lloyd->version++;
    return go_on(lloyd, round);
}

bool lloyd_conclude(struct lloyd *lloyd, Lloyd__Measure__Spreads spreads, uint64_t version,
                    struct round *round)
{
    lloyd->rules.is_last = true;
    lloyd->rules.spreads = spreads;
    lloyd->version = version + 1;
    lloyd->since = 0;
    return round_ask(round, STEP(MEASURE));
}

static bool copy_centres(Lloyd__Table *wire, const struct round *round, size_t rows,
                         struct table *centres, struct error *error)
{
    struct table stored;
    if (!wire_read_table(wire, round_centres_shape(round, rows), &stored, error))
        return error_prefix(error, "the job's stored centres");
    *centres = table_copy(&stored);
    return true;
}

bool lloyd_resume(struct lloyd *lloyd, struct lloyd_rules rules, const struct buffer *checkpoint,
                  struct round *round, struct error *error)
{
    const Lloyd__Checkpoint *saved =
        wire_unpack(&round->arena, &lloyd__checkpoint__descriptor, checkpoint, error);
    if (!saved || !copy_centres(saved->centres, round, ANY_SIZE, &lloyd->centres, error) ||
        !copy_centres(saved->previous, round, lloyd->centres.rows, &lloyd->previous, error))
        return false;
    lloyd->rules = rules;
    lloyd->iterations = saved->iterations;
    for (size_t i = 0; i < MIN(saved->n_changed, MOST_HISTORY); i++)
        lloyd->history[i] = saved->changed[i];
    lloyd->version = 1;
    report(lloyd, round, "resume");
    return go_on(lloyd, round);
}

/* A mean lowers only a sum of squares. */
static bool can_cycle(const struct lloyd *lloyd)
{
    return lloyd->metric->fold != FOLD_SQUARES;
}

/* Brent's method: the landmark moves on at each power of two. */
static bool has_cycled(struct lloyd *lloyd)
{
    bool same = lloyd->landmark.rows == lloyd->centres.rows && lloyd->moved.ids.rows > 0;
    for (size_t c = 0; same && c < lloyd->centres.rows; c++)
        same = rows_equal(VALUE_F64, table_row(&lloyd->landmark, c), table_row(&lloyd->centres, c));
    if ((lloyd->iterations & (lloyd->iterations - 1)) == 0) {
        table_free(&lloyd->landmark);
        lloyd->landmark = table_copy(&lloyd->centres);
    }
    return same;
}

struct buffer *lloyd_checkpoint(const struct lloyd *lloyd, const struct round *round)
{
    if (round->next != STEP(LLOYD_PASS) || lloyd->iterations == 0 || !lloyd->rules.is_last ||
        can_cycle(lloyd))
        return NULL;
    struct arena arena = {0};
    Lloyd__Checkpoint saved = LLOYD__CHECKPOINT__INIT;
    saved.iterations = lloyd->iterations;
    saved.changed = (uint64_t *)lloyd->history;
    saved.n_changed = MIN(lloyd->iterations, MOST_HISTORY);
    saved.centres = wire_table(&arena, &lloyd->centres);
    saved.previous = wire_table(&arena, &lloyd->previous);
    struct buffer *packed = wire_pack_if_fits(&saved, &(struct error){0});
    arena_free(&arena);
    return packed;
}

static bool read_gains(struct lloyd *lloyd, const struct round *round, size_t part,
                       struct cluster_rows *gains, struct error *error)
{
    struct table changed;
    if (!round_result(round, part, LLOYD__LLOYD_PASS__RESULT__CHANGED, dense_shape(VALUE_I64, 1, 1),
                      &changed, error) ||
        !wire_read_ids(
            wire_item(round->parts[part].output->results, LLOYD__LLOYD_PASS__RESULT__CLUSTERS),
            lloyd->centres.rows, &gains->ids, error))
        return false;
    lloyd->changed += *(const uint64_t *)changed.values;
    const struct shape shape =
        bare_shape(VALUE_I64, gains->ids.rows, grid_cells(lloyd->grid), round->shape.sparse);
    return round_result(round, part, LLOYD__LLOYD_PASS__RESULT__GAINS, shape, &gains->rows, error);
}

static bool take_gains(struct lloyd *lloyd, struct round *round, struct error *error)
{
    struct cluster_rows *gains = arena_alloc(&round->arena, round->part_count, sizeof *gains);
    lloyd->changed = 0;
    for (size_t p = 0; p < round->part_count; p++)
        if (!read_gains(lloyd, round, p, &gains[p], error))
            return false;
    if (!lloyd->update)
        lloyd->update = update_new(lloyd->pool, lloyd->grid, lloyd->metric, round->shape.sparse,
                                   lloyd->centres.rows);
    update_add(lloyd->update, gains, round->part_count);
    return true;
}

static void keep_rows_of(struct table *table, const int64_t *sizes)
{
    struct row *rows = alloc_array(table->rows, sizeof *rows);
    size_t kept = 0;
    for (size_t c = 0; c < table->rows; c++)
        if (sizes[c] > 0)
            rows[kept++] = table_row(table, c);
    const struct table rest = table_from_rows(table, rows, kept);
    free(rows);
    table_free(table);
    *table = rest;
}

size_t lloyd_empty_clusters(const struct lloyd *lloyd)
{
    size_t empty = 0;
    for (size_t c = 0; c < lloyd->centres.rows; c++)
        empty += ((const int64_t *)lloyd->sizes.values)[c] <= 0;
    return empty;
}

/* They had no rows in this pass, so without them it gives the same labels, renumbered. The workers
 * rebuild their state from that. */
static void remove_empty_clusters(struct lloyd *lloyd)
{
    keep_rows_of(&lloyd->centres, lloyd->sizes.values);
    keep_rows_of(&lloyd->previous, lloyd->sizes.values);
    update_free(lloyd->update);
    lloyd->update = NULL;
    lloyd->since = 0;
}

/* Only a dense table in which some centres stay is worth patching. */
static bool is_worth_patching(const struct table *centres, const struct cluster_rows *moved)
{
    return !table_is_sparse(centres) && moved->ids.rows < centres->rows;
}

/* Leaves `previous` equal to the centres, or empty. */
static void forget_last_move(struct lloyd *lloyd)
{
    if (lloyd->previous.rows && is_worth_patching(&lloyd->centres, &lloyd->moved))
        table_replace_rows(&lloyd->previous, lloyd->moved.ids.values, &lloyd->moved.rows);
    else
        table_free(&lloyd->previous);
    cluster_rows_free(&lloyd->moved);
}

/* The centres of the pass just made become the previous ones. */
static void move_centres(struct lloyd *lloyd)
{
    struct cluster_rows *moved = &lloyd->moved;
    forget_last_move(lloyd);
    *moved = update_centres(lloyd->update, &lloyd->plan.refills, &lloyd->centres);
    if (!is_worth_patching(&lloyd->centres, moved)) {
        table_free(&lloyd->previous);
        lloyd->previous = lloyd->centres;
        lloyd->centres = table_bare(&lloyd->previous);
    } else if (!lloyd->previous.rows) {
        lloyd->previous = table_copy(&lloyd->centres);
    }
    if (moved->ids.rows == lloyd->centres.rows) {
        lloyd->centres = moved->rows;
        moved->rows = table_bare(&lloyd->centres);
    } else {
        table_replace_rows(&lloyd->centres, moved->ids.values, &moved->rows);
    }
}

static bool finish_iteration(struct lloyd *lloyd, struct round *round)
{
    move_centres(lloyd);
    lloyd->since = lloyd->version++;
    if (lloyd->rules.empty != EMPTY_KEEP && lloyd_empty_clusters(lloyd))
        remove_empty_clusters(lloyd);
    lloyd->converged = lloyd->plan.count == 0 &&
                       (double)lloyd->changed <= lloyd->rules.tolerance * (double)round->seen.rows;
    lloyd->cycling = !lloyd->converged && can_cycle(lloyd) && has_cycled(lloyd);
    refill_plan_free(&lloyd->plan);
    return go_on(lloyd, round);
}

static bool after_pass(struct lloyd *lloyd, struct round *round, struct error *error)
{
    const size_t k = lloyd->centres.rows;
    if (!take_gains(lloyd, round, error))
        return false;
    if (lloyd->iterations < MOST_HISTORY)
        lloyd->history[lloyd->iterations] = lloyd->changed;
    lloyd->iterations++;
    report(lloyd, round, "lloydPass")->changed = (int64_t)lloyd->changed;

    /* From here on the workers have the current centres, and no changes are left to count. */
    if (!lloyd->since)
        table_free(&lloyd->previous);
    lloyd->since = lloyd->version;

    table_free(&lloyd->sizes);
    lloyd->sizes = table_new_dense(VALUE_I64, 1, k);
    for (size_t c = 0; c < k; c++)
        ((int64_t *)lloyd->sizes.values)[c] = update_size(lloyd->update, c);
    const size_t empty = lloyd_empty_clusters(lloyd);
    if (empty == k)
        return error_set(error, ERROR_FAILED, "the workers assigned no rows");
    if (empty && lloyd->rules.empty == EMPTY_RELOCATE)
        return round_ask(round, STEP(MEASURE));
    return finish_iteration(lloyd, round);
}

static bool take_cost(struct lloyd *lloyd, struct round *round, struct error *error)
{
    struct exact total = {0}, cost;
    for (size_t p = 0; p < round->part_count; p++) {
        if (!round_read_exact(
                wire_item(round->parts[p].output->results, LLOYD__MEASURE__RESULT__COST), &cost,
                error))
            return false;
        exact_merge(&total, &cost);
    }
    lloyd->cost = total;
    report(lloyd, round, "measure")->cost = exact_round(&total);
    return true;
}

static bool take_spreads(struct lloyd *lloyd, const struct round *round, struct error *error)
{
    const size_t k = lloyd->centres.rows;
    free(lloyd->spreads);
    lloyd->spreads = alloc_zeroed(k, sizeof *lloyd->spreads);
    for (size_t p = 0; p < round->part_count; p++) {
        struct table spreads;
        if (!round_result(round, p, LLOYD__MEASURE__RESULT__SPREADS,
                          dense_shape(VALUE_I64, k, SPREAD_CELLS), &spreads, error))
            return false;
        for (size_t c = 0; c < k; c++)
            spread_merge(&lloyd->spreads[c], table_row(&spreads, c).values);
    }
    return true;
}

static bool after_measure(struct lloyd *lloyd, struct round *round, struct error *error)
{
    const size_t k = lloyd->centres.rows;
    table_free(&lloyd->sizes);
    lloyd->since = lloyd->version;
    for (size_t p = 0; lloyd->rules.unsurveyed && p < round->part_count; p++) {
        struct table cost;
        if (!round_result(round, p, LLOYD__MEASURE__RESULT__COST,
                          dense_shape(VALUE_I64, ANY_SIZE, EXACT_DIGITS), &cost, error))
            return false;
        lloyd->needs_survey |= cost.rows == 0;
    }
    if (lloyd->needs_survey)
        return true;
    if (!take_cost(lloyd, round, error) ||
        !round_add_counts(round, LLOYD__MEASURE__RESULT__SIZES, k, 0, &lloyd->sizes, error))
        return false;
    if (lloyd->ending)
        return !lloyd->rules.spreads || take_spreads(lloyd, round, error);
    return refill_plan(round, lloyd->sizes.values, k, &lloyd->plan, error) &&
           (lloyd->plan.count ? round_ask(round, STEP(FETCH_ROWS))
                              : finish_iteration(lloyd, round));
}

bool lloyd_advance(struct lloyd *lloyd, struct round *round, struct error *error)
{
    if (round->finished == STEP(LLOYD_PASS))
        return after_pass(lloyd, round, error);
    if (round->finished == STEP(MEASURE))
        return after_measure(lloyd, round, error);
    report(lloyd, round, "fetchRows");
    return round_gather_rows(round, lloyd->plan.count, &lloyd->plan.refills.rows,
                             lloyd->plan.refills.weights, error) &&
           finish_iteration(lloyd, round);
}

Lloyd__Centres *lloyd_wire_centres(const struct lloyd *lloyd, bool whole, struct arena *arena)
{
    Lloyd__Centres *wire = wire_new(arena, &lloyd__centres__descriptor);
    wire->version = lloyd->version;
    wire->since = whole ? 0 : lloyd->since;
    if (wire->since == 0) {
        wire->rows = wire_table(arena, &lloyd->centres);
    } else if (wire->since != wire->version) {
        wire->ids = wire_table(arena, &lloyd->moved.ids);
        wire->rows = wire_table(arena, &lloyd->moved.rows);
    }
    return wire;
}

static void request_pass(const struct lloyd *lloyd, bool whole, Lloyd__LloydPass *input,
                         struct arena *arena)
{
    input->centres = lloyd_wire_centres(lloyd, whole, arena);
    if (input->centres->since)
        return;
    input->centres->previous = lloyd->iterations ? wire_table(arena, &lloyd->previous) : NULL;
    input->grid = wire_grid(arena, lloyd->grid);
    input->from_nothing = !lloyd->update;
}

void lloyd_request(const struct lloyd *lloyd, const struct round *round, bool whole, void *input,
                   struct arena *arena)
{
    if (round->next == STEP(LLOYD_PASS)) {
        request_pass(lloyd, whole, input, arena);
    } else if (round->next == STEP(MEASURE)) {
        Lloyd__Measure *measure = input;
        measure->centres = lloyd_wire_centres(lloyd, whole, arena);
        measure->farthest = lloyd->ending ? 0 : lloyd->centres.rows;
        measure->spreads = lloyd->ending ? lloyd->rules.spreads : LLOYD__MEASURE__SPREADS__NONE;
        measure->unsurveyed = lloyd->rules.unsurveyed;
        measure->seed = lloyd->rules.seed;
        measure->last = lloyd->ending && lloyd->rules.is_last;
    } else {
        Lloyd__FetchRows *fetch = input;
        fetch->rows = lloyd->plan.rows;
        fetch->n_rows = lloyd->plan.count;
    }
}

void lloyd_free(struct lloyd *lloyd)
{
    table_free(&lloyd->centres);
    table_free(&lloyd->sizes);
    table_free(&lloyd->landmark);
    table_free(&lloyd->previous);
    cluster_rows_free(&lloyd->moved);
    update_free(lloyd->update);
    refill_plan_free(&lloyd->plan);
    free(lloyd->spreads);
    *lloyd = (struct lloyd){lloyd->grid, lloyd->metric, lloyd->pool, lloyd->stopped,
                            .version = lloyd->version};
}
