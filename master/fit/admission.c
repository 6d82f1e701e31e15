#include "master/fit/admission.h"

#include <inttypes.h>

#include "common/engine/view/centres.h"
#include "common/wire/views.h"
#include "master/fit/step3.h"

/* What the survey, the column index and the tallies keep, over a few threads. */
#define BYTES_PER_COLUMN 256.0
/* Of a table as it is built, packed and unpacked. */
#define COPIES_IN_TRANSIT 3
/* A range whose square is still a normal double, with all its digits. */
#define SMALLEST_RANGE 1e-150
/* Within these, the grid of the sums leaves every weight its digits. */
#define WIDEST_WEIGHTS 1e60
#define MOST_WEIGHT 1e100

Lloyd__InitParameter admission_init_parameter(const Lloyd__Fit *request, struct shape data)
{
    static const Lloyd__Method methods[][2] = {
        [LLOYD__FIT__INIT__AUTO] = {LLOYD__METHOD__PARALLEL_PLUS_DENSE,
                                    LLOYD__METHOD__PARALLEL_PLUS_CSR},
        [LLOYD__FIT__INIT__FIRST] = {LLOYD__METHOD__DEFAULT_DENSE,
                                     LLOYD__METHOD__DETERMINISTIC_CSR},
        [LLOYD__FIT__INIT__RANDOM] = {LLOYD__METHOD__RANDOM_DENSE, LLOYD__METHOD__RANDOM_CSR},
        [LLOYD__FIT__INIT__PLUSPLUS] = {LLOYD__METHOD__PLUS_PLUS_DENSE,
                                        LLOYD__METHOD__PLUS_PLUS_CSR},
        [LLOYD__FIT__INIT__PARALLEL] = {LLOYD__METHOD__PARALLEL_PLUS_DENSE,
                                        LLOYD__METHOD__PARALLEL_PLUS_CSR},
    };
    Lloyd__InitParameter parameter = LLOYD__INIT_PARAMETER__INIT;
    parameter.method = methods[request->init][data.sparse];
    parameter.n_clusters = request->k;
    parameter.n_rows_total = data.rows;
    parameter.oversampling_factor = request->oversampling;
    parameter.n_rounds = request->rounds;
    parameter.seed = request->seed;
    return parameter;
}

double admission_round_size(const Lloyd__InitParameter *parameter)
{
    return fmax(trunc(parameter->oversampling_factor * (double)parameter->n_clusters), 1);
}

static bool check_size(const char *what, double bytes, double limit, struct error *error)
{
    return bytes <= limit ||
           error_set(error, ERROR_INPUT, "%s would take %.0f MiB, and the limit here is %.0f MiB",
                     what, ceil(bytes / MIB), floor(limit / MIB));
}

static bool check_centres(const char *what, double count, struct shape data, size_t memory,
                          struct error *error)
{
    const double bytes = data.sparse ? 0 : count * (double)data.columns * sizeof(double);
    return check_size(what, bytes, (double)MIN(WIRE_MAX_BYTES, memory / COPIES_IN_TRANSIT), error);
}

static bool check_parallel(const Lloyd__Fit *request, struct shape data, size_t memory,
                           struct error *error)
{
    if (!(request->oversampling > 0))
        return error_set(error, ERROR_INPUT, "--oversampling must be above 0");
    const Lloyd__InitParameter parameter = admission_init_parameter(request, data);
    const double each = admission_round_size(&parameter), all = each * (double)request->rounds;
    if (all <= (double)request->k)
        return error_set(error, ERROR_INPUT,
                         "%" PRIu64 " rounds of %.0f candidates are too few for k = %" PRIu64
                         ": raise --rounds or --oversampling",
                         request->rounds, each, request->k);
    if (all >= (double)MOST_CENTRES || each > (double)MOST_DRAWS)
        return error_set(error, ERROR_INPUT,
                         "%" PRIu64 " rounds of %g candidates are too many: lower --rounds or "
                         "--oversampling",
                         request->rounds, each);
    return check_centres("the candidates", all, data, memory, error);
}

bool admission_check_request(const Lloyd__Fit *request, struct shape data, bool has_start,
                             size_t memory, struct error *error)
{
    if (request->k == 0)
        return error_set(error, ERROR_INPUT, "k must be at least 1");
    if (request->view && !wire_check_view(request->view, data, error))
        return false;
    data.columns = request->view ? wire_view_columns(request->view, data) : data.columns;
    if (request->predict &&
        (!has_start || request->max_iterations || request->sample || request->refine ||
         (request->view && averages_are_needed(request->view))))
        return error_set(error, ERROR_INPUT,
                         "a prediction takes centres, the means and factors that its view needs, "
                         "and no iterations");
    if (!request->predict && request->k > data.rows)
        return error_set(error, ERROR_INPUT, "k is %" PRIu64 ", but the data has only %zu rows",
                         request->k, data.rows);
    if (request->restarts > 1 && !request->refine &&
        (has_start || request->init == LLOYD__FIT__INIT__FIRST))
        return error_set(error, ERROR_INPUT,
                         "--restarts needs a start that is drawn at random, or --refine");
    if (request->sample && request->k > request->sample)
        return error_set(error, ERROR_INPUT, "k is %" PRIu64 ", but --sample is only %" PRIu64,
                         request->k, request->sample);
    if (request->k > MOST_CENTRES)
        return error_set(error, ERROR_INPUT, "k must be at most %zu", MOST_CENTRES);
    if (!(request->tolerance >= 0 && request->tolerance <= 1))
        return error_set(error, ERROR_INPUT, "--tol is a share of the rows, from 0 to 1");
    if ((unsigned)request->init > LLOYD__FIT__INIT__PARALLEL ||
        (unsigned)request->empty > LLOYD__FIT__EMPTY_RULE__DROP)
        return error_set(error, ERROR_INPUT, "the master does not know that method or rule");
    if (!check_size("so many columns", BYTES_PER_COLUMN * (double)data.columns, (double)memory,
                    error) ||
        !check_centres("the centres", (double)request->k, data, memory, error))
        return false;
    const bool parallel =
        request->init == LLOYD__FIT__INIT__AUTO || request->init == LLOYD__FIT__INIT__PARALLEL;
    return has_start || !parallel || check_parallel(request, data, memory, error);
}

bool admission_check_sums(const struct round *round, const struct grid *grid, uint64_t k,
                          size_t memory, struct error *error)
{
    if (grid_cells(grid) > UINT32_MAX)
        return error_set(error, ERROR_INPUT, "the data has too many columns for its range");
    const double bytes =
        round->shape.sparse ? 0 : (double)k * (double)grid_cells(grid) * sizeof(int64_t);
    const size_t share = memory / (COPIES_IN_TRANSIT * (round->part_count + 1));
    return check_size("each worker's sums", bytes, (double)MIN(WIRE_MAX_BYTES, share), error);
}

bool admission_check_weights(const struct table *weights, struct error *error)
{
    const double least = survey_at(weights, SURVEY_LEAST, 0),
                 most = survey_at(weights, SURVEY_MOST, 0);
    if (most > MOST_WEIGHT || (most > 0 && most < 1 / MOST_WEIGHT))
        return error_set(error, ERROR_INPUT,
                         "the largest weight is %g: scale it to between %g and %g", most,
                         1 / MOST_WEIGHT, MOST_WEIGHT);
    if (most > least * WIDEST_WEIGHTS)
        return error_set(error, ERROR_INPUT,
                         "the weights run from %g to %g: set those below %g to 0, since they are "
                         "too small to count",
                         least, most, most / WIDEST_WEIGHTS);
    return true;
}

struct extent {
    double widest, largest; /* of any column's range, and of any value */
};

static struct extent measured_extent(const struct table *survey, struct lens scaling)
{
    struct extent extent = {0};
    for (size_t j = 0; j < survey->columns; j++) {
        const double shift = scaling.shifts ? scaling.shifts[j] : 0;
        const double factor = scaling.factors ? fabs(scaling.factors[j]) : 1;
        const double least = (survey_at(survey, SURVEY_LEAST, j) - shift) * factor;
        const double most = (survey_at(survey, SURVEY_MOST, j) - shift) * factor;
        extent.widest = MAX(most - least, extent.widest);
        extent.largest = MAX(MAX(most, -least), extent.largest);
    }
    return extent;
}

bool admission_check_rows(const Lloyd__Fit *request, const struct sight *sight,
                          const struct round *round, struct error *error)
{
    const struct lens scaling = sight_treatment(sight, round).lens;
    const double heaviest = fmax(survey_at(&sight->weights, SURVEY_MOST, 0), 1);
    const double lightest = fmin(survey_at(&sight->weights, SURVEY_LEAST, 0), 1);
    const double largest = measured_extent(&sight->survey_of_all, scaling).largest;
    const double widest = measured_extent(&sight->survey, scaling).widest;
    if (largest * sqrt(heaviest) > survey_limit(round->shape.rows, round->seen.columns))
        return error_set(
            error, ERROR_INPUT,
            "once scaled and weighted, the values are too large: the cost could overflow");
    if (request->predict)
        return true;
    if (request->k > sight->counting)
        return error_set(error, ERROR_INPUT,
                         "k is %" PRIu64 ", but only %" PRIu64 " rows are left: %" PRIu64
                         " were skipped, and %" PRIu64 " have weight 0",
                         request->k, sight->counting, round->shape.rows - sight->labelled,
                         sight->labelled - sight->counting);
    if (widest > 0 && widest * sqrt(lightest) < SMALLEST_RANGE)
        return error_set(error, ERROR_INPUT,
                         "the differences between the rows are too small: their squares would "
                         "underflow, so scale the data up");
    return true;
}

bool admission_refuse_value(struct bad_value bad, struct shape data, struct error *error)
{
    if (bad.found == FLAW_WEIGHT)
        return error_set(error, ERROR_INPUT,
                         "a weight must be a number that is not negative, not %g", bad.value);
    if (bad.found == FLAW_NO_DIRECTION)
        return error_set(error, ERROR_INPUT,
                         "a row of zeros has no direction to compare by cosine; --missing skip "
                         "leaves such rows out");
    if (isnan(bad.value))
        return error_set(error, ERROR_INPUT,
                         "NaN is not a number that can be clustered; see --missing");
    return error_set(error, ERROR_INPUT,
                     "%g is too large: beyond %.1e, the squared distances could overflow",
                     bad.value, survey_limit(data.rows, data.columns));
}
