/* Why shadows give lower bounds.
 *
 * Let A be any matrix that lengthens no vector, and R the root of I - A'A. Then x -> (Ax, Rx) keeps
 * distances, and |Rx|^2 = |x|^2 - |Ax|^2. So |p - q|^2 >= |Ap - Aq|^2 + (|Rp| - |Rq|)^2. The axes
 * need not be exact or even good: they are rounded to int16, and then scaled down by Gershgorin's
 * bound on their Gram matrix.
 *
 * They shrink by SHRINKAGE more, which keeps |Rx| above |x| / 33. The kernel's floats get |Rx|^2 to
 * within (MOST_AXES + 8) 2^-24 |x|^2, so |Rx| is then good to 2.4 units. Rounding moves each
 * coordinate by less than 1. */
#include "common/engine/search/screen/shadows.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/search/screen/axes.h"

#define MOST_AXES 64
#define SHRINKAGE (1 - 0x1p-11)
#define FLOAT_ERROR 3
/* For each axis, there must be this many columns and centres, and so many rows to pay for it. */
#define COLUMNS_PER_AXIS 3
#define ROWS_PER_AXIS 128
#define SAMPLED_CENTRES 256

struct shadows {
    struct axes axes;
    struct points centres; /* doubled */
    struct points *rows;   /* for each thread */
    unsigned threads;
    int16_t error; /* of a distance */
};

/* The caller frees them. */
static double *sample_centres(const struct roster *roster, size_t count)
{
    const struct view *view = roster->lattice->view;
    double *sample = alloc_cleared(count, view->stride * sizeof *sample);
    for (size_t i = 0; i < count; i++) {
        const int16_t *point = points_from(roster->points, i * roster->count / count).values;
        for (size_t j = 0; j < view->columns; j++)
            sample[i * view->stride + j] = point[j];
    }
    return sample;
}

static double gershgorin_bound(const struct kernel *kernel, const double *rows, size_t count,
                               size_t stride)
{
    double bound = 0;
    for (size_t a = 0; a < count; a++) {
        double sum = 0;
        for (size_t b = 0; b < count; b++)
            sum += fabs(kernel->dot(rows + a * stride, rows + b * stride, stride));
        bound = MAX(sum, bound);
    }
    return bound;
}

/* From one fewer unit vectors than `count`, which it rounds in place. */
static struct axes round_axes(const struct lattice *lattice, double *directions, size_t count)
{
    const struct view *view = lattice->view;
    struct axes axes = {points_new(count, lattice->words, 0), count, 0};
    for (size_t a = 0; a + 1 < count; a++)
        for (size_t j = 0; j < view->columns; j++) {
            double *value = &directions[a * view->stride + j];
            *value = points_from(axes.directions, a).values[j] = (int16_t)rint(*value * INT16_MAX);
        }
    const double bound = gershgorin_bound(view->engine.kernel, directions, count - 1, view->stride);
    axes.scale = (float)(SHRINKAGE / sqrt(bound));
    return axes;
}

static struct points cast_centres(const struct roster *roster, struct axes axes)
{
    const size_t k = roster->count, words = roster->points.words;
    const struct swept room = {.places = round_up(k, KERNEL_ROW_STEP),
                               .lookahead = no_lookahead(roster),
                               .scratch =
                                   alloc_array(sweep_scratch(words, 0, 0), sizeof *room.scratch)};
    const struct points cast = points_new(room.places, axes.count / 2, 0);
    roster->lattice->view->engine.kernel->cast_shadows(roster->points, axes, cast, room);
    for (size_t i = 0; i < k * axes.count; i++)
        cast.values[i] = (int16_t)(-2 * cast.values[i]);
    for (size_t slot = k; slot < room.places; slot++)
        cast.norms[slot] = SCORE_EXCLUDED;
    free(room.scratch);
    return cast;
}

struct shadows *shadows_new(const struct roster *roster)
{
    const struct view *view = roster->lattice->view;
    const size_t affordable =
        MIN(MIN(view->columns, roster->count) / COLUMNS_PER_AXIS, view->rows / ROWS_PER_AXIS);
    const size_t most = MIN(affordable, MOST_AXES) / SHADOW_STEP * SHADOW_STEP;
    if (most == 0)
        return NULL;
    const size_t sampled = MIN(roster->count, SAMPLED_CENTRES);
    double *sample = sample_centres(roster, sampled);
    double *directions = alloc_cleared(most, view->stride * sizeof *directions);
    const size_t count = axes_find(view, sample, sampled, most, directions);
    struct shadows *shadows = count ? alloc_zeroed(1, sizeof *shadows) : NULL;
    if (shadows) {
        shadows->axes = round_axes(roster->lattice, directions, count);
        shadows->centres = cast_centres(roster, shadows->axes);
        shadows->error = (int16_t)(2 * (sqrt((double)count) + FLOAT_ERROR) + 1);
        shadows->threads = view->threads;
        shadows->rows = alloc_array(view->threads, sizeof *shadows->rows);
        for (unsigned t = 0; t < view->threads; t++)
            shadows->rows[t] = points_new(view->block_rows, count / 2, 0);
    }
    free(sample);
    free(directions);
    return shadows;
}

void shadows_free(struct shadows *shadows)
{
    if (!shadows)
        return;
    points_free(shadows->axes.directions);
    points_free(shadows->centres);
    for (unsigned t = 0; t < shadows->threads; t++)
        points_free(shadows->rows[t]);
    free(shadows->rows);
    free(shadows);
}

size_t shadows_axes(const struct shadows *shadows)
{
    return shadows->axes.count;
}

void shadows_sweep(const struct shadows *shadows, const struct contest *contest)
{
    const struct kernel *kernel = contest->kernel;
    const struct points rows = shadows->rows[contest->thread];
    struct swept casting = contest->swept, found = casting;
    /* Each fetches half of the next block. */
    found.lookahead.next += (found.lookahead.end - found.lookahead.next) / 2;
    casting.lookahead.end = found.lookahead.next;
    kernel->cast_shadows(contest->rounded->points, shadows->axes, rows, casting);
    kernel->sweep(rows, shadows->centres, contest->roster->count, found);
    int16_t *unused = contest->least;
    kernel->loosen(found.nearest, shadows->error, found.places, unused);
    kernel->loosen(found.second, shadows->error, found.places, unused);
    for (size_t group = 0; group < contest->roster->groups; group++)
        kernel->loosen(found.groups + group * found.places, shadows->error, found.places, unused);
}
