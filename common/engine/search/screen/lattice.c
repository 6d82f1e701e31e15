#include "common/engine/search/screen/lattice.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/view/survey.h"
#include "common/exact/random.h"

#define SAMPLE_VALUES (256 * KIB)
#define ROWS_PER_SAMPLED 128
#define LEAST_SAMPLE_ROWS 256
#define MOST_SAMPLE_ROWS 2048
#define ROWS_PER_TASK 64
#define FEWER_FOR_ONE_PASS 4 /* where a few more far rows cost less than the sample would */
/* The ball takes in the sample but for its few farthest rows, and then this share of the way from
 * the median row to the farthest again. */
#define HEADROOM 0.5
#define SAMPLE_OUTLIERS 2
/* But it is no more than this many times as wide as all but an eighth of the sample. Beyond that
 * lie such things as codes for missing values, which would cost every other row its resolution. */
#define WIDEST_BALL 48
/* Keeps one lattice unit, squared, far above the range where reference distances underflow. */
#define LARGEST_SCALE 1e140

struct sample {
    const struct view *view;
    double *rows, *distances, *sorted;
    size_t count;
};

static void take_rows(void *context, size_t task, unsigned thread)
{
    (void)thread;
    const struct sample *sample = context;
    const struct view *view = sample->view;
    const size_t from = task * ROWS_PER_TASK, to = MIN(from + ROWS_PER_TASK, sample->count);
    const struct block *block = view->blocks;
    for (size_t i = from, passed = 0; i < to; i++) {
        /* One from each stretch, but not at a fixed place, which periodic rows would fool. */
        const size_t first = i * view->rows / sample->count,
                     end = (i + 1) * view->rows / sample->count;
        const size_t row =
            first + random_below((struct random_stream){0, RANDOM_SAMPLE}, i, end - first);
        for (; row >= passed + block->count; block++)
            passed += block->count;
        const pick_t pick = (pick_t)(row - passed);
        view->engine.kernel->widen(block_rows(block, &pick, 1), sample->rows + i * view->stride);
    }
    /* A prediction goes ahead of its survey. */
    const double limit = survey_limit(view->rows, view->columns);
    for (size_t i = from * view->stride; i < to * view->stride; i++)
        sample->rows[i] = fabs(sample->rows[i]) <= limit ? sample->rows[i] : 0;
}

static struct sample take_sample(const struct view *view, bool for_one_pass)
{
    const size_t wanted =
        clamp_size(MIN(SAMPLE_VALUES / view->stride, view->rows / ROWS_PER_SAMPLED),
                   LEAST_SAMPLE_ROWS, MOST_SAMPLE_ROWS) /
        (for_one_pass ? FEWER_FOR_ONE_PASS : 1);
    struct sample sample = {.view = view, .count = MIN(wanted, view->rows)};
    sample.rows = alloc_array(sample.count, view->stride * sizeof(double));
    sample.distances = alloc_zeroed(sample.count, sizeof(double));
    sample.sorted = alloc_array(sample.count, sizeof(double));
    /* The rows of a mapped file may each cost a fault. */
    pool_for(view->engine.pool, divide_up(sample.count, ROWS_PER_TASK), take_rows, &sample);
    return sample;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Moves the origin to the mean of the sample rows within `reach` of it, and measures them anew. */
static void recentre(const struct sample *sample, double reach, double *origin)
{
    const struct kernel *kernel = sample->view->engine.kernel;
    const size_t stride = sample->view->stride;
    double within = 0;
    memset(origin, 0, stride * sizeof *origin);
    for (size_t i = 0; i < sample->count; i++)
        if (sample->distances[i] <= reach) {
            kernel->add_scaled(origin, sample->rows + i * stride, 1, stride);
            within++;
        }
    for (size_t j = 0; j < stride; j++)
        origin[j] /= within;
    kernel->distances_to_all(origin, stride, FOLD_SQUARES, sample->rows, sample->count,
                             sample->distances);
    memcpy(sample->sorted, sample->distances, sample->count * sizeof(double));
    qsort(sample->sorted, sample->count, sizeof(double), ascending);
}

/* Repeats count once, or a heap of equal rows would pass for all of the data. */
static double radius_of_the_bulk(const struct sample *sample)
{
    size_t distinct = 1;
    for (size_t i = 1; i < sample->count; i++)
        if (sample->sorted[i] > sample->sorted[distinct - 1])
            sample->sorted[distinct++] = sample->sorted[i];
    return sqrt(sample->sorted[distinct - 1 - distinct / 8]);
}

/* Returns the radius that the ball should have, in the data's units. */
static double place_ball(const struct view *view, bool for_one_pass, double *origin)
{
    const struct sample sample = take_sample(view, for_one_pass);
    recentre(&sample, INFINITY, origin);
    recentre(&sample, sample.sorted[sample.count - 1 - sample.count / 8], origin);
    const size_t outliers = sample.count >= LEAST_SAMPLE_ROWS ? SAMPLE_OUTLIERS : 0;
    const double farthest = sqrt(sample.sorted[sample.count - 1 - outliers]);
    const double radius =
        farthest * 1.01 + HEADROOM * (farthest - sqrt(sample.sorted[sample.count / 2]));
    const double widest = WIDEST_BALL * radius_of_the_bulk(&sample);
    free(sample.rows);
    free(sample.distances);
    free(sample.sorted);
    return MIN(radius, widest);
}

double lattice_worst_error(const struct lattice *lattice)
{
    return sqrt((double)lattice->view->columns) / 2 + SCALING_ERROR;
}

static size_t next_far(const int32_t *norms, size_t first, size_t end)
{
    _Static_assert(sizeof(wchar_t) == sizeof *norms, "libc searches for them a vector at a time");
    const wchar_t *far = wmemchr((const wchar_t *)norms + first, (wchar_t)-1, end - first);
    return far ? (size_t)((const int32_t *)far - norms) : end;
}

static void round_block(const struct lattice *lattice, const struct block *block,
                        struct lattice_block *rounded)
{
    const struct view *view = lattice->view;
    const struct points points = rounded->points;
    const size_t rows = block->count, length = 2 * points.words;
    const double limit = lattice->radius - lattice_worst_error(lattice);
    const struct rounding rounding = {lattice->origin, lattice->float_origin, lattice->scale,
                                      (uint32_t)(limit * limit)};
    rounded->error = view->engine.kernel->quantise(block_rows(block, NULL, rows), rounding, points);
    rounded->rounded = block->index < lattice->stored;
    memset(points_from(points, rows).values, 0,
           (block_places(block) - rows) * length * sizeof *points.values);
    memset(points.norms + rows, 0, (block_places(block) - rows) * sizeof *points.norms);

    rounded->far_count = 0;
    for (size_t row = 0, capacity = 0; (row = next_far(points.norms, row, rows)) < rows; row++) {
        rounded->far_rows =
            alloc_reserve(rounded->far_rows, &capacity, rounded->far_count + 1, sizeof(pick_t));
        rounded->far_rows[rounded->far_count++] = (pick_t)row;
        points.norms[row] = 0;
        memset(points.values + row * length, 0, length * sizeof *points.values);
    }
}

static void move_to_floats(struct lattice *lattice)
{
    const size_t stride = lattice->view->stride;
    lattice->float_origin = alloc_array(stride, sizeof *lattice->float_origin);
    for (size_t j = 0; j < stride; j++)
        lattice->origin[j] = lattice->float_origin[j] = (float)lattice->origin[j];
    lattice->scale = (float)MAX(MIN(lattice->scale, FLT_MAX), FLT_TRUE_MIN);
}

static bool has_plain_floats(const struct view *view)
{
    for (size_t b = 0; b < view->block_count; b++)
        if (rows_are_plain_floats(view->blocks[b].dense))
            return true;
    return false;
}

static size_t point_bytes(const struct view *view)
{
    return (divide_up(view->columns, 2) + 1) * sizeof(int32_t);
}

size_t lattice_blocks_within(const struct view *view, size_t memory)
{
    return view_blocks_within(view, memory / point_bytes(view));
}

static size_t scratch_blocks(const struct lattice *lattice)
{
    return lattice->stored < lattice->view->block_count ? lattice->view->threads : 0;
}

void lattice_init(struct lattice *lattice, const struct view *view, size_t memory)
{
    *lattice = (struct lattice){.view = view, .words = divide_up(view->columns, 2)};
    lattice->origin = alloc_array(view->stride, sizeof *lattice->origin);
    lattice->radius = POINT_RADIUS - lattice_worst_error(lattice);
    const double scale = (lattice->radius - 2 * lattice_worst_error(lattice)) /
                         place_ball(view, memory == 0, lattice->origin);
    lattice->scale = scale > 0 ? MIN(scale, LARGEST_SCALE) : 1;
    if (has_plain_floats(view))
        move_to_floats(lattice);

    const size_t length = 2 * lattice->words;
    const size_t stored = lattice->stored = lattice_blocks_within(view, memory);
    const size_t blocks = stored + scratch_blocks(lattice);
    const size_t places =
        view_places_before(view, stored) + scratch_blocks(lattice) * view->block_rows;
    lattice->bytes = places * point_bytes(view);
    lattice->points.values = alloc_array(places * length + blocks * KERNEL_SPARE, sizeof(int16_t));
    lattice->points.norms = alloc_array(places, sizeof(int32_t));
    lattice->blocks = alloc_zeroed(blocks, sizeof *lattice->blocks);
    for (size_t b = 0, first = 0; b < blocks; b++) {
        lattice->blocks[b].points =
            (struct points){lattice->points.values + first * length + b * KERNEL_SPARE,
                            lattice->points.norms + first, lattice->words};
        first += b < stored ? block_places(&view->blocks[b]) : view->block_rows;
    }
}

void lattice_free(struct lattice *lattice)
{
    if (!lattice->view)
        return;
    for (size_t b = 0; b < lattice->stored + scratch_blocks(lattice); b++)
        free(lattice->blocks[b].far_rows);
    free(lattice->blocks);
    free(lattice->points.values);
    free(lattice->points.norms);
    free(lattice->origin);
    free(lattice->float_origin);
}

const struct lattice_block *lattice_block(const struct lattice *lattice, const struct block *block,
                                          unsigned thread)
{
    struct lattice_block *rounded =
        &lattice->blocks[block->index < lattice->stored ? block->index : lattice->stored + thread];
    if (!rounded->rounded)
        round_block(lattice, block, rounded);
    return rounded;
}

struct lookahead lattice_after(const struct lattice *lattice, const struct block *block)
{
    const size_t index = block->index + 1;
    if (index == lattice->view->block_count)
        return no_lookahead(block);
    const struct block *next = &lattice->view->blocks[index];
    if (lattice->is_rounded && index < lattice->stored) {
        const struct points points = lattice->blocks[index].points;
        return (struct lookahead){(const char *)points.values,
                                  (const char *)points_from(points, next->count).values};
    }
    const struct dense_rows rows = next->dense;
    const size_t bytes = rows.kept ? 0 : next->count * rows.columns * value_size(rows.type);
    return (struct lookahead){rows.values, (const char *)rows.values + bytes};
}
