/* Seeded data of the kinds that break k-means programs. */
#pragma once

#include "common/table/table.h"

/* Any value is a valid state. */
typedef uint64_t dice_t;

uint64_t roll(dice_t *dice, uint64_t sides);
double roll_unit(dice_t *dice); /* in [0, 1) */

/* Of a random kind, scale, offset, type and width, with up to `most_rows`. */
struct table awkward_rows(dice_t *dice, size_t most_rows, bool sparse);

/* Doubles in the rows' layout: mostly rows of the data, some repeated and some far away. */
struct table awkward_centres(dice_t *dice, const struct table *rows, size_t count);

bool tables_equal(const struct table *a, const struct table *b);
