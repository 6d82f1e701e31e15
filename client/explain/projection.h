/* Where the sample and the centres lie on a plane.
 *
 * One or two columns are shown as they are. More are projected on the two directions in which the
 * centres differ most, which keeps clusters further apart than the sample's own principal
 * components would. Those only decide what the centres leave open, as with k below 3. */
#pragma once

#include "client/explain/traits.h"

#define AXIS_COLUMNS 3

struct projection_axis {
    enum {
        AXIS_UNUSED, /* the rows have no second direction */
        AXIS_COLUMN, /* the first of `columns`, in its own units */
        AXIS_MIXED,  /* mostly of `columns` */
    } kind;
    struct leaders columns;
    double *rows, *centres; /* their coordinates */
};

struct projection {
    struct projection_axis x, y;
};

struct projection projection_new(const struct clustering *clustering);
void projection_free(struct projection *projection);
