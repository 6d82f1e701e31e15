#include "common/engine/view/survey.h"

#include <float.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

struct thread_survey {
    struct table table; /* made on first use, and as wide as the view's stride */
    size_t *stored;     /* per column of sparse rows */
    size_t rows;
    struct bad_value bad;
};

struct surveying {
    const struct view *view;
    double limit;
    struct thread_survey *threads;
};

static struct extremes extremes_of(const struct table *survey)
{
    double *values = survey->values;
    return (struct extremes){.least = values + SURVEY_LEAST * survey->columns,
                             .most = values + SURVEY_MOST * survey->columns,
                             .grain = values + SURVEY_GRAIN * survey->columns};
}

struct table survey_new(size_t columns)
{
    const struct table survey = table_new_dense(VALUE_F64, SURVEY_ROWS, columns);
    const struct extremes extremes = extremes_of(&survey);
    for (size_t j = 0; j < columns; j++) {
        extremes.least[j] = extremes.grain[j] = INFINITY;
        extremes.most[j] = -INFINITY;
    }
    return survey;
}

static void include(struct extremes extremes, size_t j, double least, double most, double grain)
{
    extremes.least[j] = MIN(least, extremes.least[j]);
    extremes.most[j] = MAX(most, extremes.most[j]);
    extremes.grain[j] = MIN(grain, extremes.grain[j]);
}

void survey_merge(struct table *survey, const struct table *other)
{
    const struct extremes ours = extremes_of(survey), theirs = extremes_of(other);
    for (size_t j = 0; j < survey->columns; j++)
        include(ours, j, theirs.least[j], theirs.most[j], theirs.grain[j]);
}

static double grain_of(double value)
{
    const int64_t size = double_to_bits(value) & INT64_MAX;
    return size ? double_from_bits(size) - double_from_bits(size & (size - 1)) : INFINITY;
}

void survey_include(struct table *survey, size_t column, double value)
{
    include(extremes_of(survey), column, value, value, grain_of(value));
}

struct table survey_of_unit_rows(size_t columns)
{
    const struct table survey = survey_new(columns);
    for (size_t j = 0; j < columns; j++)
        include(extremes_of(&survey), j, -1, 1, ldexp(1, UNIT_LOWEST_BIT));
    return survey;
}

static bool survey_sparse(const struct block *block, double limit, struct thread_survey *own)
{
    const struct table *rows = &block->addends;
    const struct extremes extremes = extremes_of(&own->table);
    const size_t end = rows->offsets[rows->rows];
    bool within = true;
    for (size_t i = rows->offsets[0]; i < end; i++) {
        const double value = real_at(rows->type, rows->values, i);
        const uint32_t column = rows->indices[i];
        include(extremes, column, value, value, grain_of(value));
        own->stored[column]++;
        within &= fabs(value) <= limit;
    }
    return within;
}

void survey_keep_first(struct bad_value *first, struct bad_value other)
{
    if (other.found && (!first->found || other.row < first->row))
        *first = other;
}

/* Every table of centres is checked on its way, so this is written for the compiler to vectorise.
 */
static bool doubles_are_within(const double *values, size_t count, double limit)
{
    int64_t beyond = 0;
    for (size_t i = 0; i < count; i++)
        beyond |= double_to_bits(limit) - (double_to_bits(values[i]) & INT64_MAX);
    return beyond >= 0;
}

struct bad_value survey_first_bad(const struct table *table, double limit)
{
    if (table->type == VALUE_F64 && table->rows &&
        doubles_are_within(table_row(table, 0).values, table_stored(table), limit))
        return (struct bad_value){0};
    for (size_t r = 0; r < table->rows; r++) {
        const struct row row = table_row(table, r);
        for (size_t i = 0; i < row.count; i++) {
            const double value = value_at(table->type, row.values, i);
            if (!islessequal(fabs(value), limit))
                return (struct bad_value){FLAW_VALUE, r, row.indices ? row.indices[i] : i, value};
        }
    }
    return (struct bad_value){0};
}

static struct bad_value survey_first_bad_in(const struct view *view, const struct block *block,
                                            double limit)
{
    struct bad_value bad = {0};
    for (uint64_t row = block->offset; !bad.found && row < block->offset + block->count; row++) {
        struct table values = view_copy_rows(view, &row, 1);
        bad = survey_first_bad(&values, limit);
        bad.row = row;
        table_free(&values);
    }
    return bad;
}

static void survey_block(void *context, const struct block *block, unsigned thread)
{
    const struct surveying *surveying = context;
    const struct view *view = surveying->view;
    struct thread_survey *own = &surveying->threads[thread];
    if (own->rows == 0) {
        own->table = survey_new(view->stride);
        own->stored = view->sparse ? alloc_zeroed(view->columns, sizeof *own->stored) : NULL;
    }
    own->rows += block->count;

    const bool within =
        view->sparse ? survey_sparse(block, surveying->limit, own)
                     : view->engine.kernel->survey(block_addends(block, NULL, block->count),
                                                   surveying->limit, extremes_of(&own->table));
    if (!within && !(own->bad.found && own->bad.row < block->offset))
        own->bad = survey_first_bad_in(view, block, surveying->limit);
}

bool survey_run(const struct view *view, double limit, struct table *survey, struct bad_value *bad)
{
    struct surveying surveying = {view, limit,
                                  alloc_zeroed(view->threads, sizeof *surveying.threads)};
    const bool finished = view_for_blocks(view, survey_block, &surveying);

    *survey = survey_new(view->columns);
    *bad = (struct bad_value){0};
    for (struct thread_survey *own = surveying.threads; own < surveying.threads + view->threads;
         own++) {
        if (own->rows)
            survey_merge(survey, &own->table);
        for (size_t j = 0; own->stored && j < view->columns; j++)
            if (own->stored[j] < own->rows)
                include(extremes_of(survey), j, 0, 0, INFINITY);
        survey_keep_first(bad, own->bad);
        table_free(&own->table);
        free(own->stored);
    }
    free(surveying.threads);
    return finished;
}

double survey_limit(uint64_t rows, size_t columns)
{
    /* A difference is at most twice the limit. The last factor of 2 is for rounding. */
    return sqrt(DBL_MAX / (8 * (double)rows * (double)columns));
}

struct bit_span survey_span(const struct table *survey, size_t column)
{
    const struct extremes extremes = extremes_of(survey);
    const double largest = MAX(extremes.most[column], -extremes.least[column]);
    const double grain = extremes.grain[column];
    if (grain > 0 && grain <= largest && isfinite(largest))
        return (struct bit_span){ilogb(grain), ilogb(largest) + 1};
    return (struct bit_span){0};
}

struct grid survey_grid(const struct table *survey, uint64_t rows, const struct bit_span *weights)
{
    struct bit_span *spans = alloc_array(survey->columns, sizeof *spans);
    for (size_t j = 0; j < survey->columns; j++)
        spans[j] = survey_span(survey, j);
    const struct grid grid = grid_for(rows, spans, survey->columns, weights);
    free(spans);
    return grid;
}
