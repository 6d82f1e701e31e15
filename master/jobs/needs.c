#include "master/jobs/needs.h"

#include "common/base/numbers.h"
#include "common/engine/search/search.h"
#include "common/engine/spread.h"
#include "common/exact/bits.h"
#include "master/fit/effort.h"
#include "master/fit/examples.h"

/* Bytes for each row: */
#define SEEDING_BYTES 14     /* its nearest seed, the distance, and a bound on that */
#define LABEL_BYTES 6        /* and a bound */
#define SPARSE_LEAD_BYTES 16 /* its lead and its norm */
#define SPARSE_MOVE_BYTES 48 /* out of a cluster and into another, as noted and as sorted */
#define DRAWN_BYTES 48       /* its score, number, cluster and weight, on the way to the master */
#define SCRATCH_BYTES 128    /* until each thread has its fill */
#define BYTES_PER_THREAD (2 * MIB)
/* For each value of a centre: */
#define CENTRE_BYTES 18 /* the double, and the search's forms of it */
#define SEED_BYTES 4    /* its point, with room to grow */
/* For each centre: */
#define CLUSTER_BYTES 512 /* its place in the search and the update, its distances and counts */
#define GAP_BYTES 256     /* from a seed to the groups of newer ones */
/* For each column. Each thread surveys and tallies in arrays of its own. */
#define BYTES_PER_SPARSE_COLUMN 128
#define BYTES_PER_THREAD_COLUMN 48

/* In ordinary data: the bits from a column's largest value down to its finest, and how many of a
 * cluster's sparse rows have the same column. */
#define FLOAT_SPAN 54
#define DOUBLE_SPAN 78
#define USUAL_SHARING 3

/* A fit's sizes. They are doubles, since a request's numbers can be anything. */
struct sizes {
    const Lloyd__Fit *fit;
    const Lloyd__View *view;
    struct shape shape;
    double columns, row_values; /* as seen; the second on average */
    double value;               /* the bytes of a double, with its index if it is sparse */
};

/* A worker's bytes in one stage of a fit, and the master's. */
struct stage {
    double worker, master;
};

static struct sizes sizes_of(const struct dataset *dataset, const Lloyd__Fit *fit)
{
    static const Lloyd__View as_stored = LLOYD__VIEW__INIT;
    const Lloyd__View *view = fit->view ? fit->view : &as_stored;
    const struct shape shape = dataset->shape;
    if (!shape.sparse) {
        const double columns = (double)(view->n_columns ? view->n_columns : shape.columns);
        return (struct sizes){fit, view, shape, columns, columns, sizeof(double)};
    }
    return (struct sizes){fit,
                          view,
                          shape,
                          (double)MAX(shape.columns, view->width),
                          (double)dataset_stored(dataset) / (double)MAX(shape.rows, 1),
                          sizeof(double) + sizeof(uint32_t)};
}

static struct shape seen_shape(const struct sizes *sizes)
{
    const size_t rows = sizes->shape.rows, sample = sizes->fit->sample;
    return bare_shape(VALUE_F64, sample ? MIN(sample, rows) : rows, (size_t)sizes->columns,
                      sizes->shape.sparse);
}

static bool is_weighted(const struct sizes *sizes)
{
    return sizes->shape.has_weights || sizes->view->weights_column;
}

/* What the view keeps for a row throughout, and a daemon for the offsets of sparse rows and ids. */
static double row_bytes(const struct sizes *sizes, struct load load)
{
    const Lloyd__View *view = sizes->view;
    const struct shape shape = sizes->shape;
    const bool unit = view->metric == LLOYD__VIEW__METRIC__COSINE;
    const bool chosen =
        is_weighted(sizes) || sizes->fit->sample || view->missing == LLOYD__VIEW__MISSING__SKIP;
    const int offsets = load.with_master ? 0 : shape.sparse + shape.has_ids;
    const int words = unit + chosen + is_weighted(sizes) + (view->weights_column > 0) + offsets;
    const double dense = 8 * words + (view->missing != LLOYD__VIEW__MISSING__REFUSE);
    const int copies = (unit || chosen || view->missing == LLOYD__VIEW__MISSING__MEAN ||
                        value_is_narrow(shape.type)) +
                       view->standardize;
    return shape.sparse
               ? dense + SPARSE_LEAD_BYTES + copies * (8 + sizes->value * sizes->row_values)
               : dense;
}

/* The bytes of a cluster's sum for each of its values. Only the survey will tell the range. */
static double sum_bytes(const struct sizes *sizes)
{
    const bool has_doubles =
        sizes->shape.type == VALUE_F64 && sizes->view->metric != LLOYD__VIEW__METRIC__COSINE;
    const int bits = (has_doubles ? DOUBLE_SPAN : FLOAT_SPAN) + is_weighted(sizes) * DOUBLE_SPAN;
    const int limb_bits = MAX(62 - bit_length(sizes->shape.rows), 1);
    return sizes->fit->predict ? 0 : sizes->value * fmax(ceil((double)bits / limb_bits), 2);
}

/* Sparse centres have no more values than their rows, and a cluster's rows mostly share columns. */
static double centre_values(const struct sizes *sizes, double k, double rows, struct load load)
{
    const double stored = rows * sizes->row_values / (load.at_worst ? 1 : USUAL_SHARING);
    return fmin(k * sizes->columns, sizes->shape.sparse ? stored : INFINITY);
}

/* A worker has the centres, and again as packed and unpacked. The master has the current, previous
 * and moved centres, and a request. */
static struct stage measuring(const struct sizes *sizes, double k, double rows, struct load load)
{
    const double values = centre_values(sizes, k, (double)sizes->shape.rows, load);
    const double spreads = k * (double)sizeof(struct spread);
    return (struct stage){rows * LABEL_BYTES + values * (CENTRE_BYTES + 2 * sizes->value) +
                              k * CLUSTER_BYTES + spreads * (load.threads + 3),
                          values * sizes->value * (sizes->fit->restarts > 1 ? 8 : 4) +
                              (double)load.parts * 2 * spreads};
}

/* Lloyd's passes add the master's totals, and a worker's sums as kept, read and packed. Sparse ones
 * are not kept, but moved rows count in two clusters' gains. */
static struct stage passes(const struct sizes *sizes, double k, double rows, struct load load)
{
    struct stage stage = measuring(sizes, k, rows, load);
    stage.worker += 3 * centre_values(sizes, k, rows, load) * sum_bytes(sizes) +
                    (sizes->shape.sparse ? rows * SPARSE_MOVE_BYTES : 0);
    stage.master += centre_values(sizes, k, (double)sizes->shape.rows, load) * sum_bytes(sizes) +
                    k * (double)sizeof(struct table);
    return stage;
}

/* Lloyd on so many weighted rows that the master holds. */
static double on_the_master(const struct sizes *sizes, double k, double rows, struct load load)
{
    const double values = centre_values(sizes, k, rows, load);
    return rows * (sizes->value * sizes->row_values + DRAWN_BYTES + SEEDING_BYTES) +
           values * (CENTRE_BYTES + 2 * sizes->value + 3 * 2 * sizes->value) + k * CLUSTER_BYTES +
           k * (double)sizeof(struct spread) * load.threads;
}

static struct stage seeding(const struct sizes *sizes, struct load load)
{
    const Lloyd__Fit *fit = sizes->fit;
    const double k = (double)fit->k, each = fmax(fit->oversampling * k, 1);
    const double rows = (double)load.rows * SEEDING_BYTES, row = sizes->row_values;
    if (fit->init == LLOYD__FIT__INIT__PLUSPLUS)
        return (struct stage){rows + k * row * SEED_BYTES, k * row * sizes->value};
    const double candidates = each * (double)fit->rounds;
    return (struct stage){rows + each * row * CENTRE_BYTES +
                              candidates * (row * SEED_BYTES + GAP_BYTES),
                          on_the_master(sizes, k, candidates, load)};
}

/* The workers have only measured the start, and keep no sums. The polish takes Lloyd's place. */
static struct stage on_a_coreset(const struct sizes *sizes, struct effort effort,
                                 double most_centres, struct load load)
{
    const double k = (double)sizes->fit->k, drawn = (double)effort.coreset_rows;
    const double fetched = drawn * (sizes->value * sizes->row_values + DRAWN_BYTES);
    const double polish = effort.polish ? (k + KERNEL_LANES) * sizes->columns * sizeof(double) : 0;
    struct stage stage = measuring(sizes, k, (double)load.rows, load);
    stage.worker += fetched / (double)load.parts * 2;
    stage.master +=
        fetched + fmax(on_the_master(sizes, most_centres, drawn, load), fetched + polish);
    return stage;
}

static double total(struct stage stage, struct load load)
{
    return stage.worker + (load.with_master ? stage.master / (double)load.parts : 0);
}

static double largest_stage(const struct sizes *sizes, bool has_start, struct load load)
{
    const Lloyd__Fit *fit = sizes->fit;
    const double k = (double)fit->k, rows = (double)load.rows;
    const bool is_auto = !has_start && fit->init == LLOYD__FIT__INIT__AUTO;
    double most = total(passes(sizes, k, rows, load), load);
    if (is_auto || (!has_start && fit->init >= LLOYD__FIT__INIT__PLUSPLUS))
        most = fmax(total(seeding(sizes, load), load), most);
    if (!is_auto && !fit->refine)
        return most;

    const struct shape seen = seen_shape(sizes);
    const struct effort effort = effort_for((struct effort_basis){
        fit->k, seen, sizes->row_values, .metric = metric_numbered(sizes->view->metric)});
    const double more = k * (seen.sparse ? 1.5 : 1.125); /* in a breath */
    return fmax(total(effort.coreset_rows ? on_a_coreset(sizes, effort, more, load)
                                          : passes(sizes, more, rows, load),
                      load),
                most);
}

uint64_t needs_of_worker(const struct dataset *dataset, const Lloyd__JobRecord *job,
                         struct load load)
{
    const Lloyd__Fit *fit = job->info->fit;
    const struct sizes sizes = sizes_of(dataset, fit);
    const double rows = (double)load.rows;
    const double per_column =
        BYTES_PER_THREAD_COLUMN * load.threads + (sizes.shape.sparse ? BYTES_PER_SPARSE_COLUMN : 0);
    const double examples =
        (double)examples_count(fit->explain, seen_shape(&sizes)) * sizes.row_values * sizes.value;
    const struct stage throughout = {
        rows * row_bytes(&sizes, load) + sizes.columns * per_column +
            fmin(rows * SCRATCH_BYTES, (double)(BYTES_PER_THREAD * load.threads)),
        examples};
    return (uint64_t)fmin(total(throughout, load) + largest_stage(&sizes, job->has_start, load),
                          0x1p62);
}

uint64_t wants_of_worker(const struct dataset *dataset, const Lloyd__JobRecord *job, uint64_t rows)
{
    const size_t columns = (size_t)sizes_of(dataset, job->info->fit).columns;
    return search_default_memory(rows, dataset->shape.sparse ? 0 : rows * columns);
}
