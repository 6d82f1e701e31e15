/* A small view's rows in floats, which tell most rows' nearest centres in a quarter of the time
 * that doubles take. */
#pragma once

#include "common/engine/view/centres.h"

struct floats;

/* From all of the view's rows, with each block's places abreast, from its first times the stride.
 */
struct floats *floats_new(const struct view *view, double *abreast);
void floats_free(struct floats *floats);

/* Returns false if floats cannot tell such centres apart. */
bool floats_aim(struct floats *floats, const struct centres *centres);

/* Negative for a row that is in doubt. There is room for the block's places. */
void floats_nearest(const struct floats *floats, const struct block *block, int32_t *nearest);
