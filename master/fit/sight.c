#include "master/fit/sight.h"

#include "common/engine/seeding.h"
#include "common/wire/views.h"
#include "master/fit/admission.h"

#define RESULT(name) LLOYD__SURVEY__RESULT__##name

void sight_init(struct sight *sight, const Lloyd__View *view)
{
    *sight = (struct sight){.wire = LLOYD__SIGHT__INIT, .training = LLOYD__SIGHT__TRAINING__INIT};
    sight->view =
        view ? wire_copy(&sight->arena, view) : wire_new(&sight->arena, &lloyd__view__descriptor);
}

void sight_free(struct sight *sight)
{
    averages_free(&sight->averages);
    table_free(&sight->survey);
    table_free(&sight->survey_of_all);
    table_free(&sight->weights);
    arena_free(&sight->arena);
}

static void change(struct sight *sight, Lloyd__Sight__Terms terms, Lloyd__Sight__Training *training)
{
    sight->wire.version++;
    sight->wire.terms = terms;
    sight->wire.training = training;
    sight->is_new = true;
}

static void show_values(struct sight *sight, Lloyd__Sight__Training *training)
{
    change(sight, LLOYD__SIGHT__TERMS__VALUES, training);
}

void sight_reopen(struct sight *sight, struct round *round)
{
    round->seen = round->shape;
    round->seen.columns = wire_view_columns(sight->view, round->shape);
    round->shape.columns = MAX(round->seen.columns, round->shape.columns);
    round->seen.has_weights |= sight->view->weights_column != 0;
    show_values(sight, NULL);
}

bool sight_begin(struct sight *sight, struct round *round)
{
    sight_reopen(sight, round);
    return round_ask(round, STEP(SURVEY));
}

/* --- The survey --- */

static bool take_part(struct sight *sight, const struct round *round, size_t part,
                      struct error *error)
{
    struct table extremes, place, value, weights, counts;
    const struct shape shape =
        dense_shape(VALUE_F64, sight->without_values ? 0 : SURVEY_ROWS, round->seen.columns);
    if (!round_result(round, part, RESULT(EXTREMES), shape, &extremes, error) ||
        !round_result(round, part, RESULT(BAD_PLACE), dense_shape(VALUE_I64, ANY_SIZE, 3), &place,
                      error) ||
        !round_result(round, part, RESULT(BAD_VALUE), dense_shape(VALUE_F64, place.rows, 1), &value,
                      error) ||
        !round_result(round, part, RESULT(WEIGHTS), table_shape(&sight->weights), &weights,
                      error) ||
        !round_result(round, part, RESULT(COUNTS), dense_shape(VALUE_I64, 1, 2), &counts, error))
        return false;
    survey_merge(&sight->survey, &extremes);
    survey_merge(&sight->weights, &weights);
    const uint64_t *gaps_and_stored = counts.values;
    sight->gaps += gaps_and_stored[0];
    sight->stored += gaps_and_stored[1];
    const uint64_t *at = place.values;
    if (place.rows)
        survey_keep_first(&sight->bad, (struct bad_value){(enum flaw)at[2], at[0], at[1],
                                                          *(double *)value.values});
    return true;
}

static bool take_counts(struct sight *sight, const struct round *round, struct error *error)
{
    Lloyd__Sight__Training *training = &sight->training;
    training->n_shards = training->n_rows = round->shard_count;
    training->shards = arena_alloc(&sight->arena, round->shard_count, sizeof *training->shards);
    training->rows = arena_alloc(&sight->arena, round->shard_count, sizeof *training->rows);
    for (size_t s = 0; s < round->shard_count; s++) {
        const struct placed_shard *shard = &round->shards[s];
        struct table counts;
        if (!wire_read_table(
                wire_keyed_item(round->parts[shard->part].output->by_shard, shard->offset),
                dense_shape(VALUE_I64, 1, 2), &counts, error))
            return false;
        const uint64_t *labelled_and_counting = counts.values;
        sight->labelled += MIN(labelled_and_counting[0], shard->rows);
        sight->counting += training->rows[s] = MIN(labelled_and_counting[1], shard->rows);
        training->shards[s] = shard->offset;
    }
    return true;
}

static bool refuse_bad_value(struct sight *sight, const struct round *round, struct error *error)
{
    const Lloyd__View *view = sight->view;
    struct bad_value *bad = &sight->bad;
    if (bad->found == FLAW_VALUE)
        bad->column = bad->column < view->n_columns ? view->columns[bad->column] : bad->column;
    else
        bad->column = bad->found == FLAW_WEIGHT && view->weights_column ? view->weights_column - 1
                                                                        : UINT64_MAX;
    if (bad->found == FLAW_VALUE && view->n_factors &&
        fabs(bad->value) <= survey_limit(round->shape.rows, round->seen.columns))
        return error_set(error, ERROR_INPUT, "%g is too large once it is standardized", bad->value);
    admission_refuse_value(
        *bad, (struct shape){.rows = round->shape.rows, .columns = round->seen.columns}, error);
    return bad->found == FLAW_NO_DIRECTION && view->standardize &&
           error_prefix(error, "once standardized");
}

static bool take_survey(struct sight *sight, struct round *round, struct error *error)
{
    table_free(&sight->survey);
    table_free(&sight->weights);
    sight->survey = survey_new(sight->without_values ? 0 : round->seen.columns);
    sight->weights = survey_new(1);
    sight->labelled = sight->counting = sight->gaps = sight->stored = 0;
    for (size_t p = 0; p < round->part_count; p++)
        if (!take_part(sight, round, p, error))
            return false;
    if (sight->bad.found)
        return refuse_bad_value(sight, round, error);
    if (!take_counts(sight, round, error) || !admission_check_weights(&sight->weights, error))
        return false;
    if (!sight->wire.training) {
        table_free(&sight->survey_of_all);
        sight->survey_of_all = table_copy(&sight->survey);
    }
    round->seen.rows = sight->labelled;
    sight->weight_span = survey_span(&sight->weights, 0);
    round_report(round, LLOYD__PROGRESS__PHASE__SURVEY, "survey", 1, 1);
    return true;
}

/* --- The averages --- */

static bool fills_gaps(const struct sight *sight)
{
    return sight->gaps && sight->view->missing == LLOYD__VIEW__MISSING__MEAN;
}

static bool after_averages(struct sight *sight, struct round *round)
{
    if (sight->wire.training || round->finished == STEP(TOTAL))
        show_values(sight, NULL);
    if (metric_numbered(sight->view->metric)->unit)
        return round_ask(round, STEP(SURVEY));
    for (size_t j = 0; fills_gaps(sight) && j < MIN(sight->view->n_means, sight->survey.columns);
         j++)
        survey_include(&sight->survey, j, sight->view->means[j]);
    return true;
}

bool sight_advance(struct sight *sight, struct round *round, struct error *error)
{
    if (round->finished == STEP(TOTAL)) {
        round_report(round, LLOYD__PROGRESS__PHASE__SURVEY, "total", 1, 1);
        if (!averages_advance(&sight->averages, round, error))
            return false;
        if (round->next == NO_STEP)
            return after_averages(sight, round);
        change(sight, sight->averages.terms, sight->wire.training);
        return true;
    }
    if (!take_survey(sight, round, error))
        return false;
    if (!averages_are_needed(sight->view) && metric_numbered(sight->view->metric)->unit)
        return true;
    /* Rows of weight 0 must not cost the others their precision. */
    if (!sight->wire.training && sight->counting < sight->labelled) {
        show_values(sight, &sight->training);
        return round_ask(round, STEP(SURVEY));
    }
    if (!averages_are_needed(sight->view))
        return after_averages(sight, round);
    sight->averages = (struct averages){sight->view, &sight->arena, &sight->survey,
                                        round->seen.has_weights ? &sight->weight_span : NULL,
                                        .has_gaps = fills_gaps(sight)};
    averages_begin(&sight->averages, round);
    change(sight, sight->averages.terms, sight->wire.training);
    return true;
}

/* --- Afterwards --- */

void sight_train(struct sight *sight, struct round *round, uint64_t sample, uint64_t seed)
{
    sight->training.sample = sample < sight->counting ? sample : 0;
    sight->training.seed = seed;
    round->seen.rows = sight->training.sample ? sample : sight->counting;
    if (round->seen.rows < round->shape.rows)
        show_values(sight, &sight->training);
}

void sight_label(struct sight *sight, struct round *round)
{
    if (round->seen.rows < sight->labelled)
        show_values(sight, NULL);
    round->seen.rows = sight->labelled;
}

void sight_request(const struct sight *sight, const struct round *round, bool whole,
                   Lloyd__StepInput *input, struct arena *arena)
{
    input->sight = wire_new(arena, &lloyd__sight__descriptor);
    input->sight->version = sight->wire.version;
    if (round->next == STEP(SURVEY)) {
        input->survey->n_rows_total = round->shape.rows;
        input->survey->without_values = sight->without_values;
    }
    if (round->next == STEP(TOTAL))
        input->total->grid = wire_grid(arena, &sight->averages.grid);
    if (!whole)
        return;
    *input->sight = sight->wire;
    Lloyd__View *view = input->sight->view = wire_new(arena, &lloyd__view__descriptor);
    *view = *sight->view;
    /* Rows are made unit rows last, so not while the averages are unknown. */
    if (round->next == STEP(TOTAL) || averages_are_needed(view))
        view->metric = LLOYD__VIEW__METRIC__EUCLIDEAN;
}

struct grid sight_grid(const struct sight *sight, const struct round *round)
{
    return survey_grid(&sight->survey, round->shape.rows,
                       round->seen.has_weights ? &sight->weight_span : NULL);
}

struct treatment sight_treatment(const struct sight *sight, const struct round *round)
{
    const Lloyd__View *view = sight->view;
    struct treatment treatment = {.metric = metric_numbered(view->metric)};
    if (view->n_factors && !treatment.metric->unit) {
        treatment.lens.shifts = round->seen.sparse ? NULL : view->means;
        treatment.lens.factors = view->factors;
    }
    return treatment;
}

bool sight_weights_differ(const struct sight *sight)
{
    return survey_at(&sight->weights, SURVEY_LEAST, 0) < survey_at(&sight->weights, SURVEY_MOST, 0);
}

double sight_rating_unit(const struct sight *sight)
{
    const double most = survey_at(&sight->weights, SURVEY_MOST, 0);
    if (!sight_weights_differ(sight))
        return most > 0 ? most : 1;
    const int coarsest = sight->weight_span.high + bit_length(sight->counting) - ilogb(MOST_RATING);
    return ldexp(1, MAX(coarsest, sight->weight_span.low));
}
