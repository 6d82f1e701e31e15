/* Lloyd's algorithm as docs/algorithms.md states it: slow, plain, in rational arithmetic, and
 * sharing no code with the engine. */
#pragma once

#include <gmp.h>

#include "tests/sim/cluster.h"

/* The centres come back dense. */
struct outcome oracle_lloyd(const struct table *rows, const struct table *start,
                            const Lloyd__Fit *request);

double oracle_nearest_double(const mpq_t value);

/* Adds weight x value. */
void oracle_add(mpq_t sum, double weight, double value);
