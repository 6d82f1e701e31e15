/* A fit's two ends: the centres that a client starts it from, and the tables of its result.
 *
 * Clients' centres are in the units of the data. So are a fit's, unless its view both standardizes
 * and makes unit rows, and then they are converted here. */
#pragma once

#include "master/fit/examples.h"
#include "master/fit/lloyd.h"
#include "master/fit/sight.h"

/* Unpacks starting centres, into doubles in the data's layout. Fails with ERROR_INPUT. If a value
 * or a row is to blame, it sets `bad`, and the error has the cause alone. A prediction's, which
 * never move, may be left in the sight's arena. */
bool ends_read_start(const struct buffer *packed, const Lloyd__Fit *request, struct sight *sight,
                     const struct round *round, struct table *start, struct bad_value *bad,
                     struct error *error);

/* The body of FitDone. */
struct buffer *ends_pack_result(const struct lloyd *lloyd, const struct examples *examples,
                                const Lloyd__View *view, struct error *error);

/* From such a body: completes the sight's view, and copies the centres. */
bool ends_read_result(const struct buffer *packed, struct sight *sight, struct round *round,
                      struct table *centres, struct error *error);
