/* Jobs: their records, the queue, and the clients that follow them. */
#pragma once

#include "master/journal.h"

struct job {
    struct arena arena;
    Lloyd__JobRecord *record; /* in the arena; its state may be ahead of the store's */
    bool durable;             /* the store has what a run would start from */
    bool finishing;           /* its result is being committed */
    bool released;
    char *note;
    struct run *run;
    unsigned waited_ticks; /* for a worker, before it has a run */
    unsigned idle_ticks;   /* since it finished, or its labels were last read */
    TAILQ_ENTRY(job) link;
};

/* --- Requests --- */

bool job_submit(struct master *master, struct caller caller, const Lloyd__Submit *request,
                struct buffer *start, struct error *error);
bool job_read_labels(struct master *master, struct caller caller, const Lloyd__ReadLabels *request,
                     struct error *error);
bool job_wait(struct master *master, struct caller caller, const Lloyd__Wait *request,
              struct error *error);
void jobs_list(struct master *master, struct caller caller);

/* Serves any of the requests that name only a job. */
bool job_command(struct master *master, struct caller caller, Lloyd__ClientRequest__KindCase kind,
                 uint64_t id, struct error *error);

/* --- From its run --- */

/* `note` says for what, or is NULL when the wait is over. */
void job_on_waiting(struct master *master, struct job *job, const char *note);
void job_on_progress(struct master *master, struct job *job, const Lloyd__Progress *report);

/* Takes over the checkpoint. */
void job_on_checkpoint(struct master *master, const struct job *job, struct buffer *checkpoint);
void job_on_result(struct master *master, struct job *job, Lloyd__FitDone *done,
                   struct buffer *tables);

/* Ends the run, and queues the job again with no checkpoint. */
void job_start_over(struct master *master, struct job *job);

/* Ends the run. A job that has its result keeps it. `place` may be NULL. */
void job_on_failure(struct master *master, struct job *job, const struct error *error,
                    Lloyd__Failure__Place *place);

/* --- Datasets --- */

/* The id of a job that has yet to finish on the dataset, or 0. */
uint64_t job_unfinished_on(const struct master *master, uint64_t dataset);
bool jobs_need_dataset(const struct master *master, uint64_t dataset);

/* Ends the runs that serve labels from it. */
void jobs_let_go_of(struct master *master, uint64_t dataset);

/* --- Housekeeping --- */

void jobs_schedule(struct master *master);
void jobs_tick(struct master *master);

/* Ends every run. The jobs go on after a restart. */
void jobs_shut_down(struct master *master);
record_fn job_load;
void jobs_free(struct master *master);
