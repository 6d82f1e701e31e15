/* A model's centres as the start of a job, which may be a fit or a prediction. */
#pragma once

#include "client/cli/data/reading.h"
#include "client/lib/model.h"
#include "common/wire/tables.h"

/* The user's options, completed by the model's columns, id and rule for gaps. It borrows from both.
 * The model may be empty. */
Lloyd__Reading start_reading(const struct model *model, const struct reading_options *options);

/* The rule for gaps: the user's, or else the model's, or else the data's. */
Lloyd__View__Missing start_missing(const struct model *model, const struct reading_options *options,
                                   const struct input *data);

/* Whether the model's means and factors place rows of this layout as they placed its own. They do
 * unless it is a cosine, since only dense rows are centred. */
bool start_scaling_suits(const struct model *model, bool sparse);

/* Both give the indices of sparse rows the meaning that they have in the model. The second is for a
 * stored dataset, which cannot be changed and so may be refused. */
bool start_align_indices(const struct model *model, struct input *files, struct error *error);
bool start_check_index_base(const struct model *model, const struct input *dataset,
                            struct error *error);

/* Returns the centres for rows of this layout and width, and sets the fit's k. If the rows are
 * sparse, the centres and the fit's view are made wide enough for both sides. The result borrows
 * from the model or the arena. */
struct table start_of_model(const struct model *model, struct shape rows, Lloyd__Fit *fit,
                            struct arena *arena);
