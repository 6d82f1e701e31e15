#include "tests/sim/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/exact/bits.h"

struct oracle {
    size_t n, d, k;
    bool sparse;
    const double *rows;
    double *centres, *distances;
    int32_t *labels;
    size_t *sizes;
};

void oracle_add(mpq_t sum, double weight, double value)
{
    mpq_t term, factor;
    mpq_inits(term, factor, NULL);
    mpq_set_d(term, value);
    mpq_set_d(factor, weight);
    mpq_mul(term, term, factor);
    mpq_add(sum, sum, term);
    mpq_clears(term, factor, NULL);
}

double oracle_nearest_double(const mpq_t value)
{
    const double inner = mpq_get_d(value), outer = nextafter(inner, mpq_sgn(value) * INFINITY);
    if (mpq_sgn(value) == 0)
        return 0;
    mpq_t middle;
    mpq_init(middle);
    oracle_add(middle, 0.5, inner);
    oracle_add(middle, 0.5, outer);
    const int beyond = mpq_cmp(value, middle) * mpq_sgn(value);
    mpq_clear(middle);
    return beyond > 0 || (beyond == 0 && double_to_bits(inner) & 1) ? outer : inner;
}

static double distance(const struct oracle *o, const double *x, const double *c)
{
    double lane[8] = {0}, direct = 0, xx = 0, cc = 0, xc = 0;
    for (size_t j = 0; j < o->d; j++) {
        lane[j % 8] += (x[j] - c[j]) * (x[j] - c[j]);
        direct += (x[j] - c[j]) * (x[j] - c[j]);
        xx += x[j] * x[j];
        cc += c[j] * c[j];
        xc += x[j] * c[j];
    }
    if (o->sparse)
        return (xx + cc) - 2 * xc < (xx + cc) / 4096 ? direct : (xx + cc) - 2 * xc;
    return ((lane[0] + lane[4]) + (lane[2] + lane[6])) +
           ((lane[1] + lane[5]) + (lane[3] + lane[7]));
}

static size_t assign(const struct oracle *o)
{
    size_t changed = 0;
    memset(o->sizes, 0, o->k * sizeof *o->sizes);
    for (size_t r = 0; r < o->n; r++) {
        int32_t best = 0;
        o->distances[r] = INFINITY;
        for (size_t c = 0; c < o->k; c++) {
            const double candidate = distance(o, o->rows + r * o->d, o->centres + c * o->d);
            if (candidate < o->distances[r]) {
                o->distances[r] = candidate;
                best = (int32_t)c;
            }
        }
        changed += o->labels[r] != best;
        o->labels[r] = best;
        o->sizes[best]++;
    }
    return changed;
}

static bool refill(const struct oracle *o, int32_t *members)
{
    bool refilled = false;
    for (size_t c = 0; c < o->k; c++) {
        size_t far = o->n;
        for (size_t r = 0; o->sizes[c] == 0 && r < o->n; r++)
            if (o->distances[r] > (far < o->n ? o->distances[far] : 0) && o->sizes[members[r]] > 1)
                far = r;
        if (far < o->n) {
            o->sizes[members[far]]--;
            o->sizes[c]++;
            members[far] = (int32_t)c;
            refilled = true;
        }
    }
    return refilled;
}

static void set_mean(const struct oracle *o, const int32_t *members, size_t cluster, double *mean)
{
    mpq_t sum, term, size;
    mpq_inits(sum, term, size, NULL);
    mpq_set_ui(size, o->sizes[cluster], 1);
    for (size_t j = 0; j < o->d; j++) {
        mpq_set_ui(sum, 0, 1);
        for (size_t r = 0; r < o->n; r++)
            if (members[r] == (int32_t)cluster) {
                mpq_set_d(term, o->rows[r * o->d + j]);
                mpq_add(sum, sum, term);
            }
        mpq_div(sum, sum, size);
        mean[j] = oracle_nearest_double(sum);
    }
    mpq_clears(sum, term, size, NULL);
}

/* Also removes the empty clusters, and renumbers the labels to match. */
static void update(struct oracle *o, const int32_t *members)
{
    size_t kept = 0;
    for (size_t c = 0; c < o->k; c++) {
        if (o->sizes[c] == 0)
            continue;
        set_mean(o, members, c, o->centres + kept * o->d);
        for (size_t r = 0; r < o->n; r++)
            o->labels[r] = o->labels[r] == (int32_t)c ? (int32_t)kept : o->labels[r];
        kept++;
    }
    o->k = kept;
}

struct outcome oracle_lloyd(const struct table *rows, const struct table *start,
                            const Lloyd__Fit *request)
{
    struct table dense = table_convert(rows, VALUE_F64, false);
    struct outcome outcome = {.centres = table_convert(start, VALUE_F64, false),
                              .labels = table_new_dense(VALUE_I32, rows->rows, 1)};
    struct oracle o = {.n = rows->rows,
                       .d = rows->columns,
                       .k = start->rows,
                       .sparse = table_is_sparse(rows),
                       .rows = dense.values,
                       .centres = outcome.centres.values,
                       .distances = alloc_array(rows->rows, sizeof(double)),
                       .labels = memset(outcome.labels.values, -1, rows->rows * sizeof(int32_t)),
                       .sizes = alloc_array(start->rows, sizeof(size_t))};
    while (!outcome.converged && outcome.iterations < request->max_iterations) {
        const size_t changed = assign(&o);
        int32_t *members = alloc_copy(o.labels, o.n, sizeof *members);
        const bool refilled =
            request->empty == LLOYD__FIT__EMPTY_RULE__RELOCATE && refill(&o, members);
        update(&o, members);
        free(members);
        outcome.iterations++;
        outcome.converged = !refilled && (double)changed <= request->tolerance * (double)o.n;
    }
    assign(&o);

    mpq_t cost;
    mpq_init(cost);
    for (size_t r = 0; r < o.n; r++)
        oracle_add(cost, 1, o.distances[r]);
    outcome.cost = oracle_nearest_double(cost);
    outcome.centres.rows = o.k;
    mpq_clear(cost);
    free(o.distances);
    free(o.sizes);
    table_free(&dense);
    return outcome;
}
