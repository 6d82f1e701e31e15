#include "master/fit/ends.h"

#include <inttypes.h>

#include "master/fit/admission.h"

#define RESULT(name) LLOYD__FIT_DONE__RESULT__##name

static bool centres_are_scaled(const Lloyd__View *view)
{
    return view->n_factors && metric_numbered(view->metric)->unit;
}

static struct table rescale(const struct table *centres, const Lloyd__View *view, bool back)
{
    const struct table scaled = table_copy(centres);
    for (size_t r = 0; r < scaled.rows; r++) {
        const struct row row = table_row(&scaled, r);
        double *values = (double *)row.values;
        for (size_t i = 0; i < row.count; i++) {
            const size_t j = row.indices ? row.indices[i] : i;
            const double shift = row.indices ? 0 : view->means[j];
            values[i] = back ? values[i] / view->factors[j] + shift
                             : (values[i] - shift) * view->factors[j];
        }
    }
    return scaled;
}

static bool check_shape(Lloyd__Table *wire, size_t columns, uint64_t k, struct table *given,
                        struct error *error)
{
    struct shape shape;
    if (!wire || !wire_read_data_shape(wire->shape, &shape, error) ||
        !wire_read_table(wire, shape, given, error))
        return false;
    if (shape.columns != columns)
        return error_set(error, ERROR_INPUT, "they have %zu columns, but the data has %zu",
                         shape.columns, columns);
    if (shape.rows != k)
        return error_set(error, ERROR_INPUT, "there are %zu, but k is %" PRIu64, shape.rows, k);
    return true;
}

static bool check_values(const struct table *centres, const struct round *round,
                         struct bad_value *bad, struct error *error)
{
    const struct shape data = {.rows = round->shape.rows, .columns = centres->columns};
    *bad = survey_first_bad(centres, survey_limit(data.rows, data.columns));
    return !bad->found || admission_refuse_value(*bad, data, error);
}

static bool make_unit_centres(struct table *centres, struct bad_value *bad, struct error *error)
{
    for (size_t c = 0; c < centres->rows; c++) {
        const struct row centre = table_row(centres, c);
        if (!make_unit((double *)centre.values, centre.count)) {
            *bad = (struct bad_value){FLAW_NO_DIRECTION, c, .column = UINT64_MAX};
            return error_set(error, ERROR_INPUT, "it is all zeros, so it has no direction");
        }
    }
    return true;
}

static bool bring_into_view(struct table *start, bool in_view, const Lloyd__View *view,
                            const struct round *round, struct bad_value *bad, struct error *error)
{
    if (!check_values(start, round, bad, error))
        return false;
    if (view->n_factors && !(in_view && centres_are_scaled(view))) {
        struct table scaled = rescale(start, view, false);
        const bool within = check_values(&scaled, round, bad, error);
        if (centres_are_scaled(view))
            memcpy(start->values, scaled.values, table_stored(start) * sizeof(double));
        table_free(&scaled);
        if (!within)
            return error_prefix(error, "once standardized");
    }
    return !metric_numbered(view->metric)->unit || make_unit_centres(start, bad, error);
}

bool ends_read_start(const struct buffer *packed, const Lloyd__Fit *request, struct sight *sight,
                     const struct round *round, struct table *start, struct bad_value *bad,
                     struct error *error)
{
    struct arena brief = {0}, *arena = request->predict ? &sight->arena : &brief;
    struct table given;
    bool valid = check_shape(wire_unpack(arena, &lloyd__table__descriptor, packed, error),
                             round->seen.columns, request->k, &given, error);
    if (valid) {
        const bool is_ready =
            given.type == VALUE_F64 && table_is_sparse(&given) == round->seen.sparse;
        *start = request->predict && is_ready
                     ? table_bare(&given)
                     : table_convert(&given, VALUE_F64, round->seen.sparse);
        valid = bring_into_view(start, request->start_in_view, sight->view, round, bad, error);
    }
    arena_free(&brief);
    return valid || (!bad->found && error_prefix(error, "the starting centres"));
}

static struct table table_of_spreads(const struct lloyd *lloyd)
{
    const struct table table =
        table_new_dense(VALUE_F64, lloyd->spreads ? lloyd->centres.rows : 0, 3);
    double *values = table.values;
    for (size_t c = 0; lloyd->spreads && c < table.rows; c++) {
        *values++ = binned_value(lloyd->spreads[c].weight);
        *values++ = binned_value(lloyd->spreads[c].cost);
        *values++ = binned_value(lloyd->spreads[c].distance);
    }
    return table;
}

struct buffer *ends_pack_result(const struct lloyd *lloyd, const struct examples *examples,
                                const Lloyd__View *view, struct error *error)
{
    const struct table *centres = &lloyd->centres;
    const size_t columns = centres->columns;
    const bool scaled = centres_are_scaled(view);
    struct table tables[] = {
        [RESULT(CENTROIDS)] =
            scaled ? rescale(centres, view, true) : table_slice(centres, 0, centres->rows),
        [RESULT(SIZES)] = table_slice(&lloyd->sizes, 0, 1),
        [RESULT(CENTRES)] = table_slice(centres, 0, scaled ? centres->rows : 0),
        [RESULT(MEANS)] = table_over(VALUE_F64, view->n_means > 0, columns, view->means),
        [RESULT(FACTORS)] = table_over(VALUE_F64, view->n_factors > 0, columns, view->factors),
        [RESULT(SPREADS)] = table_of_spreads(lloyd),
        [RESULT(SAMPLE)] =
            table_slice(examples->count ? &examples->rows : centres, 0, examples->count),
        [RESULT(SAMPLE_LABELS)] =
            table_over(VALUE_I32, examples->count, 1, examples->labels.values),
    };
    struct buffer *packed = wire_pack_collection(tables, COUNT_OF(tables), error);
    for (size_t t = 0; t < COUNT_OF(tables); t++)
        table_free(&tables[t]);
    return packed;
}

static bool read_averages(Lloyd__Table *wire, struct sight *sight, size_t columns, double **values,
                          size_t *count, struct error *error)
{
    struct table table;
    if (!wire_read_table(wire, dense_shape(VALUE_F64, ANY_SIZE, columns), &table, error))
        return false;
    *count = table_stored(&table);
    *values = arena_adopt(&sight->arena, table_copy(&table).values);
    return true;
}

bool ends_read_result(const struct buffer *packed, struct sight *sight, struct round *round,
                      struct table *centres, struct error *error)
{
    sight_reopen(sight, round);
    Lloyd__View *view = sight->view;
    const size_t columns = round->seen.columns;
    struct arena arena = {0};
    struct table stored;
    const Lloyd__DataCollection *tables =
        wire_unpack(&arena, &lloyd__data_collection__descriptor, packed, error);
    const bool valid =
        read_averages(wire_item(tables, RESULT(MEANS)), sight, columns, &view->means,
                      &view->n_means, error) &&
        read_averages(wire_item(tables, RESULT(FACTORS)), sight, columns, &view->factors,
                      &view->n_factors, error) &&
        wire_read_table(
            wire_item(tables, centres_are_scaled(view) ? RESULT(CENTRES) : RESULT(CENTROIDS)),
            round_centres_shape(round, ANY_SIZE), &stored, error);
    if (valid)
        *centres = table_copy(&stored);
    arena_free(&arena);
    return valid || error_prefix(error, "the job's stored result");
}
