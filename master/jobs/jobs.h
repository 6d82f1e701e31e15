/* The jobs on record: keeping them in the store, what they hold on to, and their retention.
 *
 * queue.h admits and starts them, outcomes.h ends them, followers.h tells clients of them, and
 * job_requests.h serves the other requests about them. */
#pragma once

#include "master/base/journal.h"

#define JOB_STATE(name) LLOYD__JOB_INFO__STATE__##name

struct job {
    struct arena arena;
    Lloyd__JobRecord *record;    /* in the arena; its state may be ahead of the store's */
    Lloyd__JobRecord *finishing; /* the next, with its result, while that is being committed */
    bool removing;               /* its removal is being committed */
    bool starting_over;          /* the removal of its checkpoint is being committed */
    bool durable;                /* its submit is stored: until then it runs, but stores nothing */
    struct buffer *start;        /* until then, its starting centres, if it has any */
    bool unsaved;     /* the store lacks a change to its record, and will be offered it */
    bool interrupted; /* by a restart, so it may have a checkpoint from an earlier run */
    bool released;
    char *note;
    Lloyd__Progress progress; /* zeroed until its first step; the texts are static */
    struct run *run;
    unsigned waited_ticks; /* for a worker, before it has a run */
    unsigned idle_ticks;   /* since it finished, or its labels were last read */
    TAILQ_ENTRY(job) link;
};

static inline Lloyd__JobInfo *job_info(const struct job *job)
{
    return job->record->info;
}

static inline bool job_is_finished(const struct job *job)
{
    return job_info(job)->state >= JOB_STATE(DONE);
}

/* `error` may be NULL. */
struct job *job_find(const struct master *master, uint64_t id, struct error *error);

/* With a view of its own, whose arrays it shares. */
Lloyd__Fit *fit_shallow_copy(const Lloyd__Fit *fit, struct arena *arena);

/* Copies the record. */
struct job *job_add(struct master *master, const Lloyd__JobRecord *record);
record_fn job_load;

/* Adds the record to the entry, and for a finished job deletes what only a run needs. */
void entry_put_job(struct entry *entry, const Lloyd__JobRecord *record);

/* Commits its record, again and again if need be. The caller, if any, hears how the first try went.
 */
void job_save(struct master *master, struct job *job, struct caller caller);

/* It stays on record unless the store lets it go. */
void job_remove(struct master *master, struct job *job, struct caller caller);

/* Does nothing if it has none. */
void job_end_run(struct master *master, const struct job *job);

/* --- Datasets --- */

/* The id of a job that has yet to finish on the dataset, or 0. */
uint64_t job_unfinished_on(const struct master *master, uint64_t dataset);
bool jobs_need_dataset(const struct master *master, uint64_t dataset);

/* Ends the runs that serve labels from it. */
void jobs_let_go_of(struct master *master, uint64_t dataset);

/* --- Housekeeping --- */

void jobs_tick(struct master *master);

/* Ends every run. The jobs go on after a restart. */
void jobs_shut_down(struct master *master);
void job_free(struct master *master, struct job *job);
void jobs_free(struct master *master);
