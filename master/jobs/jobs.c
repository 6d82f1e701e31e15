#include "master/jobs/jobs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/jobs/followers.h"
#include "master/jobs/runs.h"

/* Finished jobs are kept this long, and only the newest of them. */
#define RETENTION_SECONDS (7L * 24 * 3600)
#define MOST_FINISHED 1000
#define TICKS_FOR_LABELS 60

struct job *job_find(const struct master *master, uint64_t id, struct error *error)
{
    struct job *job = NULL;
    TAILQ_FOREACH_REVERSE (job, &master->jobs, job_list, link)
        if (job_info(job)->job == id)
            return job;
    if (error)
        error_set(error, ERROR_INPUT, "there is no job %" PRIu64, id);
    return NULL;
}

void job_end_run(struct master *master, const struct job *job)
{
    if (job->run)
        run_end(master, job->run);
    master->due.datasets = true;
}

/* --- Records --- */

Lloyd__Fit *fit_shallow_copy(const Lloyd__Fit *fit, struct arena *arena)
{
    Lloyd__Fit *copy = arena_adopt(arena, alloc_copy(fit, 1, sizeof *fit));
    if (fit->view)
        copy->view = arena_adopt(arena, alloc_copy(fit->view, 1, sizeof *fit->view));
    return copy;
}

struct job *job_add(struct master *master, const Lloyd__JobRecord *record)
{
    struct job *job = alloc_zeroed(1, sizeof *job);
    job->record = wire_copy(&job->arena, record);
    TAILQ_INSERT_TAIL(&master->jobs, job, link);
    return job;
}

bool job_load(void *master, const struct record *record, struct error *error)
{
    struct arena arena = {0};
    const Lloyd__JobRecord *stored =
        wire_unpack_own(&arena, &lloyd__job_record__descriptor, record->value, error);
    const bool whole = stored && stored->info && stored->info->fit && stored->info->shape;
    struct job *job = whole ? job_add(master, stored) : NULL;
    arena_free(&arena);
    if (!job)
        return error_set(error, ERROR_FAILED, "the record of job %" PRIu64 " is damaged",
                         record->id);
    job->durable = true;
    job->interrupted = !job_is_finished(job);
    if (job->interrupted)
        job_info(job)->state = JOB_STATE(QUEUED);
    return true;
}

static void delete_what_runs_need(struct entry *entry, uint64_t id)
{
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_START, id, NULL);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_CHECKPOINT, id, NULL);
}

void entry_put_job(struct entry *entry, const Lloyd__JobRecord *record)
{
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_JOB, record->info->job, wire_pack(record));
    if (record->info->state >= JOB_STATE(DONE))
        delete_what_runs_need(entry, record->info->job);
}

/* One at a time, since they will all fail for as long as the first does. */
static void save_one_again(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job->unsaved && !job->finishing && !job->removing) {
            job_save(master, job, NOBODY);
            return;
        }
}

static void on_saved(struct master *master, const struct entry *entry, const struct error *error)
{
    struct job *job = job_find(master, entry->subject, NULL);
    if (job && job->unsaved && !entry->count) {
        job_save(master, job, entry->caller);
        return;
    }
    const bool caught_up = job && job->unsaved && !error;
    if (job && entry->count)
        job->unsaved = error != NULL;
    job_answer(master, entry, error);
    if (caught_up)
        save_one_again(master);
}

void job_save(struct master *master, struct job *job, struct caller caller)
{
    struct entry *entry = entry_new(on_saved, job_info(job)->job, caller);
    job->unsaved |= !job->durable;
    /* It must not outlive a submit that the store refuses, nor undo a result or a removal that is
     * on its way there. Then it only waits for those. */
    if (job->durable && !job->finishing && !job->removing)
        entry_put_job(entry, job->record);
    journal_add(master, entry);
}

static void on_removed(struct master *master, const struct entry *entry, const struct error *error)
{
    struct job *job = job_find(master, entry->subject, NULL);
    entry_answer(master, entry, error);
    if (job && error) {
        job->removing = false;
    } else if (job) {
        job_end_run(master, job);
        job_free(master, job);
    }
}

void job_remove(struct master *master, struct job *job, struct caller caller)
{
    const uint64_t id = job_info(job)->job;
    struct entry *entry = entry_new(on_removed, id, caller);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_JOB, id, NULL);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_SCHEMA, id, NULL);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_RESULT, id, NULL);
    delete_what_runs_need(entry, id);
    job->removing = true;
    journal_add(master, entry);
}

/* --- Datasets --- */

uint64_t job_unfinished_on(const struct master *master, uint64_t dataset)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job_info(job)->fit->dataset == dataset && !job_is_finished(job))
            return job_info(job)->job;
    return 0;
}

bool jobs_need_dataset(const struct master *master, uint64_t dataset)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        const bool labels_wanted =
            job->record->detached || (!job->released && job->idle_ticks < TICKS_FOR_LABELS);
        if (job_info(job)->fit->dataset == dataset &&
            (!job_is_finished(job) || (job_info(job)->state == JOB_STATE(DONE) && labels_wanted)))
            return true;
    }
    return false;
}

void jobs_let_go_of(struct master *master, uint64_t dataset)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job_info(job)->fit->dataset == dataset)
            job_end_run(master, job);
}

/* --- Housekeeping --- */

static struct job *first_to_finish(const struct master *master, size_t *finished)
{
    struct job *first = NULL;
    *finished = 0;
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job_is_finished(job) && !job->removing &&
            (++*finished == 1 || job_info(job)->finished < job_info(first)->finished))
            first = job;
    return first;
}

static void remove_expired(struct master *master)
{
    size_t finished = 0;
    for (struct job *job; (job = first_to_finish(master, &finished));) {
        const bool expired =
            finished > MOST_FINISHED || master->date - job_info(job)->finished > RETENTION_SECONDS;
        if (!expired || (job->idle_ticks < TICKS_FOR_LABELS && !job->released))
            break;
        job_remove(master, job, NOBODY);
    }
}

void jobs_tick(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        job->waited_ticks = job_info(job)->state == JOB_STATE(WAITING) ? job->waited_ticks + 1 : 0;
        if (job_is_finished(job) && ++job->idle_ticks >= TICKS_FOR_LABELS && job->run)
            job_end_run(master, job);
    }
    if (TAILQ_EMPTY(&master->journal))
        save_one_again(master);
    remove_expired(master);
}

void jobs_shut_down(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        job_end_run(master, job);
}

void job_free(struct master *master, struct job *job)
{
    TAILQ_REMOVE(&master->jobs, job, link);
    arena_free(&job->arena);
    buffer_release(job->start);
    free(job->note);
    free(job);
}

void jobs_free(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        job_free(master, job);
}
