#include "master/fit/examples.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/exact/random.h"

#define MOST_ROWS (64 * KIB)
/* The sample is stored with the result, for as long as the job is kept. */
#define MOST_DENSE_VALUES (512 * KIB)

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

size_t examples_count(size_t wanted, struct shape seen)
{
    const size_t most =
        seen.sparse ? MOST_ROWS : clamp_size(MOST_DENSE_VALUES / seen.columns, 2, MOST_ROWS);
    return MIN(MIN(wanted, most), seen.rows);
}

bool examples_begin(struct examples *examples, size_t wanted, uint64_t seed, struct round *round)
{
    if (wanted == 0)
        return true;
    examples->count = examples_count(wanted, round->seen);
    examples->numbers = alloc_array(examples->count, sizeof *examples->numbers);
    random_distinct((struct random_stream){seed, RANDOM_EXPLAINED_ROWS}, round->seen.rows,
                    examples->count, examples->numbers);
    qsort(examples->numbers, examples->count, sizeof *examples->numbers, ascending);
    return round_ask(round, STEP(FETCH_ROWS));
}

void examples_request(const struct examples *examples, Lloyd__FetchRows *input)
{
    input->rows = examples->numbers;
    input->n_rows = examples->count;
}

bool examples_take(struct examples *examples, struct round *round, struct error *error)
{
    double *weights =
        round->seen.has_weights ? alloc_array(examples->count, sizeof *weights) : NULL;
    if (!round_gather_rows(round, examples->count, &examples->rows, weights, error)) {
        free(weights);
        return false;
    }
    examples->rows.weights = weights;
    round_report(round, LLOYD__PROGRESS__PHASE__SURVEY, "fetchRows", 1, 1);
    return true;
}

bool examples_label(struct examples *examples, const struct engine *engine,
                    const struct treatment *treatment, const struct table *centres,
                    struct error *error)
{
    if (examples->count == 0)
        return true;
    struct local local = local_new(engine, treatment, &examples->rows);
    const bool finished = local_label(&local, centres, &examples->labels);
    local_free(&local);
    return finished || error_set(error, ERROR_FAILED, "the labelling was abandoned");
}

void examples_free(struct examples *examples)
{
    free(examples->numbers);
    table_free(&examples->rows);
    table_free(&examples->labels);
}
