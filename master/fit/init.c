#include "master/fit/init.h"

#include "common/engine/seeding.h"
#include "master/fit/admission.h"
#include "master/fit/step5.h"

static bool rows_as_drawn(struct init *init, struct round *round, struct error *error);
static bool plus_plus(struct init *init, struct round *round, struct error *error);
static bool parallel_plus(struct init *init, struct round *round, struct error *error);

static const struct {
    const char *name;
    bool (*advance)(struct init *init, struct round *round, struct error *error);
} methods[] = {
    [LLOYD__METHOD__DEFAULT_DENSE] = {"defaultDense", rows_as_drawn},
    [LLOYD__METHOD__RANDOM_DENSE] = {"randomDense", rows_as_drawn},
    [LLOYD__METHOD__PLUS_PLUS_DENSE] = {"plusPlusDense", plus_plus},
    [LLOYD__METHOD__PARALLEL_PLUS_DENSE] = {"parallelPlusDense", parallel_plus},
    [LLOYD__METHOD__DETERMINISTIC_CSR] = {"deterministicCSR", rows_as_drawn},
    [LLOYD__METHOD__RANDOM_CSR] = {"randomCSR", rows_as_drawn},
    [LLOYD__METHOD__PLUS_PLUS_CSR] = {"plusPlusCSR", plus_plus},
    [LLOYD__METHOD__PARALLEL_PLUS_CSR] = {"parallelPlusCSR", parallel_plus},
};

const char *init_method_name(const struct init *init)
{
    return methods[init->parameter.method].name;
}

static Lloyd__Progress *report(const struct init *init, struct round *round, const char *step)
{
    const Lloyd__InitParameter *parameter = &init->parameter;
    const bool in_rounds = methods[parameter->method].advance == parallel_plus;
    Lloyd__Progress *progress = round_report(
        round, LLOYD__PROGRESS__PHASE__INIT, step, in_rounds ? init->rounds : init->centres.rows,
        in_rounds ? MAX(parameter->n_rounds, init->rounds) : parameter->n_clusters);
    progress->method = (char *)init_method_name(init);
    return progress;
}

/* --- The steps --- */

/* Adds the rows that step1Local or step4Local returned. */
static bool take_rows(struct init *init, struct round *round, size_t count, struct error *error)
{
    struct table rows;
    if (!round_gather_rows(round, count, &rows, NULL, error))
        return false;
    table_append(&init->centres, &rows);
    table_free(&rows);
    report(init, round, round->finished == STEP(STEP1_LOCAL) ? "step1Local" : "step4Local");
    return true;
}

static bool take_drawn_rows(struct init *init, struct round *round, struct error *error)
{
    return take_rows(init, round, MAX(init->draws.table.rows, 1), error);
}

static bool take_errors(struct init *init, struct round *round, struct shard_errors *errors,
                        struct error *error)
{
    if (!step3_read_errors(round, errors, error))
        return false;
    init->seen = init->centres.rows;
    report(init, round, "step2Local")->cost = errors->total;
    return true;
}

static bool draw(struct init *init, struct round *round, const struct shard_errors *errors,
                 size_t count)
{
    draws_free(&init->draws);
    init->draws = step3_master(round, errors, init->parameter.seed, init->centres.rows, count);
    init->rounds++;
    report(init, round, "step3Master");
    return true;
}

static bool reduce(struct init *init, struct round *round, const struct table *ratings,
                   struct error *error)
{
    struct table candidates = init->centres;
    init->centres = (struct table){0};
    const struct treatment treatment = sight_treatment(init->sight, round);
    const bool finished = step5_master(init->engine, &treatment, &candidates, ratings->values,
                                       init->parameter.n_clusters, init->parameter.seed,
                                       &round->meter, &init->centres);
    table_free(&candidates);
    report(init, round, "step5Master");
    return finished || error_set(error, ERROR_FAILED, "step5Master was abandoned");
}

/* --- The methods --- */

/* step1Local, step2Master. */
static bool rows_as_drawn(struct init *init, struct round *round, struct error *error)
{
    return take_rows(init, round, init->parameter.n_clusters, error) &&
           report(init, round, "step2Master");
}

/* step1Local, then k - 1 times step2Local, step3Master, step4Local. */
static bool plus_plus(struct init *init, struct round *round, struct error *error)
{
    if (round->finished != STEP(STEP2_LOCAL))
        return take_drawn_rows(init, round, error) &&
               (init->centres.rows == init->parameter.n_clusters ||
                round_ask(round, STEP(STEP2_LOCAL)));

    /* With no error left, every distinct row is a centre. */
    struct shard_errors errors;
    return take_errors(init, round, &errors, error) &&
           (errors.total == 0 || draw(init, round, &errors, 1));
}

static size_t count_rated(const struct table *ratings)
{
    size_t rated = 0;
    for (size_t c = 0; c < ratings->columns; c++)
        rated += ((const int64_t *)ratings->values)[c] > 0;
    return rated;
}

/* step1Local, then nRounds times step2Local, step3Master, step4Local, and more rounds while there
 * are too few distinct candidates. Last, step2Local for the ratings and step5Master. */
static bool parallel_plus(struct init *init, struct round *round, struct error *error)
{
    if (round->finished != STEP(STEP2_LOCAL)) {
        init->wants_ratings = init->rounds >= init->parameter.n_rounds;
        return take_drawn_rows(init, round, error) && round_ask(round, STEP(STEP2_LOCAL));
    }

    const size_t round_size = (size_t)admission_round_size(&init->parameter);
    struct shard_errors errors;
    if (!take_errors(init, round, &errors, error))
        return false;
    if (!init->wants_ratings) {
        init->wants_ratings = errors.total == 0;
        return errors.total > 0 ? draw(init, round, &errors, round_size)
                                : round_ask(round, STEP(STEP2_LOCAL));
    }

    struct table ratings;
    bool going = round_add_counts(
        round, LLOYD__STEP2_LOCAL__RESULT__OUTPUT_OF_STEP2_FOR_STEP5, init->centres.rows,
        sight_weights_differ(init->sight) ? (uint64_t)MOST_RATING : 0, &ratings, error);
    if (going && errors.total > 0 && count_rated(&ratings) < init->parameter.n_clusters)
        going = draw(init, round, &errors, round_size);
    else if (going)
        going = reduce(init, round, &ratings, error);
    table_free(&ratings);
    return going;
}

static size_t first_draws(const struct init *init)
{
    return methods[init->parameter.method].advance == rows_as_drawn ? init->parameter.n_clusters
                                                                    : 1;
}

bool init_begin(const struct init *init, struct round *round)
{
    const bool draws = init->parameter.method != LLOYD__METHOD__DEFAULT_DENSE &&
                       init->parameter.method != LLOYD__METHOD__DETERMINISTIC_CSR;
    return round_ask(round, draws && sight_weights_differ(init->sight) ? STEP(LOTTERY)
                                                                       : STEP(STEP1_LOCAL));
}

bool init_advance(struct init *init, struct round *round, struct error *error)
{
    if (round->finished != STEP(LOTTERY))
        return methods[init->parameter.method].advance(init, round, error);
    report(init, round, "lottery");
    init->winners = shortlist_new(first_draws(init));
    return round_gather_shortlist(round, LLOYD__LOTTERY__RESULT__ROWS, 1, &init->winners, error) &&
           round_ask(round, STEP(STEP1_LOCAL));
}

/* --- The requests --- */

static void request_step1(struct init *init, Lloyd__Step1Local *input, struct arena *arena)
{
    input->parameter = &init->parameter;
    input->drawn = shortlist_numbers(&init->winners, arena);
    input->n_drawn = init->winners.count;
}

static void request_step2(const struct init *init, bool whole, Lloyd__Step2Local *input,
                          struct arena *arena)
{
    input->centres_seen = whole ? 0 : init->seen;
    input->first_iteration = input->centres_seen == 0;
    input->output_for_step5_required = init->wants_ratings;
    input->rating_unit = sight_rating_unit(init->sight);
    const struct table unseen =
        table_slice(&init->centres, input->centres_seen, init->centres.rows - input->centres_seen);
    input->input_of_step2 = wire_table(arena, &unseen);
}

static void request_step4(const struct init *init, const struct round *round, bool whole,
                          Lloyd__Step4Local *input, struct arena *arena)
{
    input->input_of_step4_from_step3 = step3_output(round, &init->draws, arena);
    input->centres_seen = init->seen;
    input->all_centres = whole ? wire_table(arena, &init->centres) : NULL;
}

void init_request(struct init *init, const struct round *round, bool whole, void *input,
                  struct arena *arena)
{
    if (round->next == STEP(LOTTERY)) {
        ((Lloyd__Lottery *)input)->count = first_draws(init);
        ((Lloyd__Lottery *)input)->seed = init->parameter.seed;
    } else if (round->next == STEP(STEP1_LOCAL)) {
        request_step1(init, input, arena);
    } else if (round->next == STEP(STEP2_LOCAL)) {
        request_step2(init, whole, input, arena);
    } else {
        request_step4(init, round, whole, input, arena);
    }
}

void init_free(struct init *init)
{
    table_free(&init->centres);
    draws_free(&init->draws);
    shortlist_free(&init->winners);
}
