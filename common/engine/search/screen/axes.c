/* Lanczos' method: its vectors soon span the principal axes, at one pass over the points each. */
#include "common/engine/search/screen/axes.h"

#include <math.h>
#include <string.h>

#include "common/base/numbers.h"

/* Shares of the points' squared lengths: what may be left off the axes, and what one must add. */
#define MOST_LEFT 0.1
#define LEAST_GAIN 0.0025
/* The gain from one axis to the next is uneven, so it is averaged. */
#define GAINS_AVERAGED 4

struct lanczos {
    const struct kernel *kernel;
    const double *points;
    size_t count, stride;
    double *axes;
};

/* Makes an axis a unit vector square to those before it, or zeros if next to nothing is left. */
static void square_up(const struct lanczos *lanczos, size_t number)
{
    const struct kernel *kernel = lanczos->kernel;
    const size_t stride = lanczos->stride;
    double *axis = lanczos->axes + number * stride;
    const double before = kernel->dot(axis, axis, stride);
    for (const double *other = lanczos->axes; other < axis; other += stride)
        kernel->add_scaled(axis, other, -kernel->dot(axis, other, stride), stride);
    const double after = kernel->dot(axis, axis, stride);
    const double factor = after > before * 0x1p-40 ? 1 / sqrt(after) : 0;
    for (size_t j = 0; j < stride; j++)
        axis[j] *= factor;
}

/* Starts the next axis. Returns the points' squared lengths along this one. */
static double follow(const struct lanczos *lanczos, size_t number)
{
    const size_t stride = lanczos->stride;
    double *axis = lanczos->axes + number * stride, along = 0;
    for (size_t i = 0; i < lanczos->count; i++) {
        const double *point = lanczos->points + i * stride;
        const double product = lanczos->kernel->dot(point, axis, stride);
        lanczos->kernel->add_scaled(axis + stride, point, product, stride);
        along += product * product;
    }
    return along;
}

size_t axes_find(const struct view *view, const double *points, size_t count, size_t most,
                 double *axes)
{
    const struct lanczos lanczos = {view->engine.kernel, points, count, view->stride, axes};
    const size_t stride = view->stride;
    const double total = lanczos.kernel->dot(points, points, count * stride);
    /* Any mixture will do to start from, but for the mean, which may be the origin. */
    for (size_t i = 0; i < count; i++)
        lanczos.kernel->add_scaled(axes, points + i * stride, (double)(i * i % 7) - 1, stride);

    double left = 1;
    for (size_t found = 0, step = SHADOW_STEP; total > 0; step += SHADOW_STEP) {
        double gain = 0;
        for (; found + 1 < step; found++) {
            square_up(&lanczos, found);
            const double share = follow(&lanczos, found) / total;
            left -= share;
            gain += found + GAINS_AVERAGED + 1 >= step ? share / GAINS_AVERAGED : 0;
        }
        if (left - gain * (double)(most - step) > MOST_LEFT)
            break;
        if (step == most || (left <= MOST_LEFT && gain < LEAST_GAIN))
            return step;
    }
    return 0;
}
