/* Follows a job to its end, writes its outputs and reports on it. The commands differ in how they
 * come by the job and fill in `data`. */
#pragma once

#include "client/cli/data/reading.h"
#include "client/cli/job/fit_outputs.h"
#include "client/cli/summary/summary.h"

/* It starts zeroed, and must not move until follower_free(). */
struct follower {
    struct fit_outputs outputs;
    struct pool *pool; /* for reading and writing */
    struct input data; /* read from files, or the outline of a dataset */
    size_t first_row;  /* of the job's, in the data */
    bool by_model;     /* a model chose the job's columns */
    const Lloyd__JobInfo *job;
    struct fit_result result;
};

/* Reads files as reading_load() does, and refuses an output that would replace one. */
bool follower_read(struct follower *follower, struct input *input, const char *const *paths,
                   size_t count, const Lloyd__Reading *reading, struct error *error);

/* Opens the trace, if there is one. Call it before progress can arrive. */
bool follower_listen(struct follower *follower, struct call *call, struct error *error);

/* Fetches the job's result, and writes its labels if they are wanted. */
bool follower_wait(struct follower *follower, struct call *call, struct error *error);

/* Describes the columns that the job used. It borrows from the follower and the call. */
struct input follower_columns(const struct follower *follower, const Lloyd__Fit *fit,
                              struct call *call);

/* Writes the other outputs, and puts them all in place. */
bool follower_write(struct follower *follower, struct call *call, struct error *error);

/* Completes the summary, whose fit and result are the job's unless they are set, and prints it. */
void follower_report(struct follower *follower, struct call *call, struct fit_summary summary);

void follower_free(struct follower *follower);
