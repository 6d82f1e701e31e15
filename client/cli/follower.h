/* Follows a job to its end, writes its outputs and reports on it. `lloyd fit` and `lloyd job wait`
 * differ only in how they come by the job and fill in `data`. */
#pragma once

#include "client/cli/fit_outputs.h"

/* It starts zeroed, and must not move until follower_free(). */
struct follower {
    struct fit_outputs outputs;
    struct pool *pool; /* for reading and writing */
    struct input data; /* read from files, or the outline of a dataset */
    struct string_list warnings;
    const Lloyd__JobInfo *job;
    struct fit_result result;
};

/* Opens the trace, if there is one. Call it before progress can arrive. */
bool follower_listen(struct follower *follower, struct call *call, struct error *error);

/* Fetches the job's result, and writes its labels if they are wanted. */
bool follower_wait(struct follower *follower, struct call *call, struct error *error);

/* Writes the other outputs, and puts them all in place. */
bool follower_write(struct follower *follower, struct error *error);

void follower_report(struct follower *follower, const struct call *call, double load_seconds,
                     double total_seconds);

void follower_free(struct follower *follower);
