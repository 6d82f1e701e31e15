/* Row weights, from a column or from a file of their own. */
#pragma once

#include "common/format/input.h"

/* Whether a gap among the weights would make its row one to skip. */
static inline bool weights_may_skip(const struct input_options *options)
{
    return (options->weights || options->weights_file) && options->missing == MISSING_SKIP;
}

/* NaN stands for a gap. */
bool weight_check(double weight, enum missing_rule missing, struct error *error);

/* Reads and checks the options' weights file. Free `weights` even after a failure. */
bool weights_read(struct input *weights, const struct input_options *options, struct pool *pool,
                  struct error *error);

/* Lends the rows from `first_row` on their part of `file`, unless that is NULL. Then each row whose
 * weight is a gap gets weight 0, and gaps for its values. */
bool weights_apply(struct table *rows, const struct input *file, size_t first_row,
                   struct error *error);

/* `file` may be NULL. */
bool weights_check_count(const struct input *file, size_t rows, struct error *error);
