/* What becomes of a job once it is queued: what its run reports, and how it ends. */
#pragma once

#include "master/jobs/jobs.h"

/* `note` says for what, or is NULL when the wait is over. */
void job_on_waiting(struct master *master, struct job *job, const char *note);
void job_on_progress(struct master *master, struct job *job, const Lloyd__Progress *report);

/* Takes over the checkpoint. */
void job_on_checkpoint(struct master *master, const struct job *job, struct buffer *checkpoint);
void job_on_result(struct master *master, struct job *job, Lloyd__FitDone *done,
                   struct buffer *tables);

/* Ends the run. A job that has its result keeps it. `place` may be NULL. */
void job_on_failure(struct master *master, struct job *job, const struct error *error,
                    Lloyd__Failure__Place *place);

/* For one that has no result, even on its way. The caller saves it. */
void job_on_cancel(struct master *master, struct job *job);

/* Ends the run, and queues the job again with no checkpoint. */
void job_start_over(struct master *master, struct job *job);
