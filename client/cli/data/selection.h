/* Which of the data's columns a job uses. The lists that these make live in the arena. */
#pragma once

#include "client/cli/data/reading.h"
#include "client/lib/model.h"

/* Applies --columns, --exclude and --weights to a dataset. For files, the readers do that. */
bool selection_choose(Lloyd__View *view, const struct input *dataset,
                      const struct reading_options *options, struct arena *arena,
                      struct error *error);

/* Narrows the view to the model's columns, in the model's order: by name, or else as they come if
 * there are as many and their names cannot or, by --columns, need not decide. */
bool selection_match(Lloyd__View *view, const struct input *data, const struct model *model,
                     const struct reading_options *options, struct arena *arena,
                     struct error *error);

/* Refuses data that was read in another currency or unit than the model's. The view is matched. */
bool selection_check_dresses(const Lloyd__View *view, const struct input *data,
                             const struct model *model, struct arena *arena, struct error *error);

/* The data with the view's columns, and all that were excluded left out for this `reason`. It
 * borrows from `data`, and serves only to describe it. */
struct input selection_outline(const struct input *data, const Lloyd__View *view,
                               const char *reason, struct arena *arena);
