/* How a command that fits comes by its rows, and brings them to a cluster. */
#pragma once

#include "client/cli/job/fit_arguments.h"
#include "client/cli/job/follower.h"

/* Reads the files or looks up @NAME, into the follower's data, and completes the view. The
 * model is the one to start from, and may be empty. */
bool fit_rows_find(struct fit_arguments *arguments, const struct model *model,
                   struct follower *follower, struct call *call, struct error *error);

/* Lends or uploads them, unless they are there already, and sets the fit's dataset. */
bool fit_rows_bring(struct fit_arguments *arguments, const struct input *data, struct call *call,
                    struct error *error);
