#include "master/fit/admission.h"

#include <inttypes.h>

#include "common/engine/centres.h"
#include "common/engine/survey.h"
#include "master/fit/step3.h"

/* What the survey, the column index and the tallies keep, over a few threads. */
#define BYTES_PER_COLUMN 256.0
/* Of a table as it is built, packed and unpacked. */
#define COPIES_IN_TRANSIT 3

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
    if (request->k > data.rows)
        return error_set(error, ERROR_INPUT, "k is %" PRIu64 ", but the data has only %zu rows",
                         request->k, data.rows);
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

bool admission_refuse_value(double value, struct shape data, struct error *error)
{
    if (isnan(value))
        return error_set(error, ERROR_INPUT, "NaN is not a number that can be clustered");
    return error_set(error, ERROR_INPUT,
                     "%g is too large: beyond %.1e, the squared distances could overflow", value,
                     survey_limit(data.rows, data.columns));
}

static bool check_start(Lloyd__Table *wire, struct shape data, uint64_t k, struct table *given,
                        struct error *error)
{
    struct shape shape;
    if (!wire || !wire_read_data_shape(wire->shape, &shape, error) ||
        !wire_read_table(wire, shape, given, error))
        return false;
    if (shape.columns != data.columns)
        return error_set(error, ERROR_INPUT, "they have %zu columns, but the data has %zu",
                         shape.columns, data.columns);
    if (shape.rows != k)
        return error_set(error, ERROR_INPUT, "there are %zu, but k is %" PRIu64, shape.rows, k);
    return true;
}

bool admission_read_start(const struct buffer *packed, const struct round *round, uint64_t k,
                          struct table *start, struct error *error)
{
    const struct shape data = round->shape;
    struct arena arena = {0};
    struct table given;
    bool valid = check_start(wire_unpack(&arena, &lloyd__table__descriptor, packed, error), data, k,
                             &given, error);
    if (valid) {
        *start = table_convert(&given, VALUE_F64, data.sparse);
        const struct bad_value bad = survey_first_bad(start, survey_limit(data.rows, data.columns));
        valid =
            !bad.found || admission_refuse_value(bad.value, data, error) ||
            error_prefix(error, "row %" PRIu64 ", column %" PRIu64, bad.row + 1, bad.column + 1);
    }
    arena_free(&arena);
    return valid || error_prefix(error, "the starting centres");
}
