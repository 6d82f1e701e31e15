/* Telling clients of a job: those that ask, and those that follow it. A client follows one at most.
 */
#pragma once

#include "master/jobs/jobs.h"

/* Without its schema. It borrows from the job. */
Lloyd__JobInfo job_describe(const struct job *job);

/* With its schema, which outlasts its dataset. */
void job_show(struct master *master, struct caller caller, const struct job *job);

/* Shows the entry's subject to its caller, or the failure. */
entry_done_fn job_answer;

void job_follow(struct master *master, struct caller caller, const struct job *job, bool every_step,
                bool wants_result);

/* What it is queued or waiting for, or NULL. Returns whether that is news. */
bool job_set_note(struct master *master, struct job *job, const char *note);
void job_tell_note(struct master *master, const struct job *job);
void job_tell_progress(struct master *master, const struct job *job, const Lloyd__Progress *report);

bool job_is_followed(const struct master *master, const struct job *job);

/* For a finished job. `tables` are the result's, if they are at hand. The second tells its
 * followers, and lets them go. */
void job_tell_outcome(struct master *master, const struct job *job, struct caller caller,
                      struct buffer *tables);
void job_tell_end(struct master *master, const struct job *job, struct buffer *tables);
