/* Finds the few directions that some points lie along, if there are such. Any answer would give the
 * same results. */
#pragma once

#include "common/engine/view/view.h"

/* The points and `axes` are rows of the view's stride, and the latter start as zeros. Returns a
 * multiple of SHADOW_STEP up to `most`, having set one fewer axes to unit vectors or to zeros.
 * Returns 0 if so few would not do. */
size_t axes_find(const struct view *view, const double *points, size_t count, size_t most,
                 double *axes);
