#include "master/jobs/job_requests.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "master/base/clients.h"
#include "master/jobs/followers.h"
#include "master/jobs/outcomes.h"
#include "master/jobs/runs.h"

/* A model's view has values for each column, which would soon outgrow a list. */
static Lloyd__Fit *abridge(const Lloyd__Fit *fit, struct arena *arena)
{
    Lloyd__Fit *copy = fit_shallow_copy(fit, arena);
    if (copy->view)
        copy->view->n_means = copy->view->n_factors = 0;
    return copy;
}

static void list_jobs(struct master *master, struct caller caller)
{
    struct draft draft;
    Lloyd__JobList *list = reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_JOBS);
    size_t capacity = 0;
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        if (!job->durable)
            continue;
        list->jobs =
            alloc_reserve(list->jobs, &capacity, list->n_jobs + 1, sizeof(Lloyd__JobInfo *));
        Lloyd__JobInfo *info = list->jobs[list->n_jobs++] =
            arena_alloc(&draft.arena, 1, sizeof *info);
        *info = job_describe(job);
        info->fit = abridge(info->fit, &draft.arena);
    }
    arena_adopt(&draft.arena, list->jobs);
    reply_send(master, caller, &draft, NULL);
}

static void on_list_settled(struct master *master, const struct entry *entry,
                            const struct error *error)
{
    (void)error;
    list_jobs(master, entry->caller);
}

/* Whoever asked for a removal may not have waited for it, and a crash would give the id of a job
 * that is not stored yet to another. */
void serve_list_jobs(struct master *master, struct caller caller)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job->removing || !job->durable) {
            journal_add(master, entry_new(on_list_settled, 0, caller));
            return;
        }
    list_jobs(master, caller);
}

bool serve_wait(struct master *master, struct caller caller, const Lloyd__Wait *request,
                struct error *error)
{
    struct job *job = job_find(master, request->job, error);
    if (job && job_is_finished(job)) {
        job->idle_ticks = 0;
        job_tell_outcome(master, job, caller, NULL);
    } else if (job) {
        job_follow(master, caller, job, request->every_step, true);
        job_tell_note(master, job);
    }
    return job != NULL;
}

bool serve_read_labels(struct master *master, struct caller caller,
                       const Lloyd__ReadLabels *request, struct error *error)
{
    struct job *job = job_find(master, request->job, error);
    if (!job)
        return false;
    if (job_info(job)->state != JOB_STATE(DONE))
        return error_set(error, ERROR_INPUT, "job %" PRIu64 " has no result", request->job);
    if (!dataset_to_use(master, job_info(job)->fit->dataset, error))
        return error_set(error, ERROR_FAILED,
                         "job %" PRIu64 " has no labels, since its rows are gone", request->job);
    job->idle_ticks = 0;
    if (!job->run)
        run_start(master, job, NULL);
    return run_read_labels(master, job->run, caller, request, error);
}

bool serve_show_job(struct master *master, struct caller caller, uint64_t id, struct error *error)
{
    const struct job *job = job_find(master, id, error);
    if (!job)
        return false;
    if (job->durable)
        job_show(master, caller, job);
    else
        journal_add(master, entry_new(job_answer, id, caller));
    return true;
}

bool serve_release_job(struct master *master, struct caller caller, uint64_t id,
                       struct error *error)
{
    struct job *job = job_find(master, id, error);
    if (!job)
        return false;
    job->released = job_is_finished(job);
    if (job->released)
        job_end_run(master, job);
    reply_done(master, caller);
    return true;
}

static bool is_under_way(const struct job *job)
{
    return !job_is_finished(job) && !job->finishing;
}

bool serve_stop_job(struct master *master, struct caller caller, uint64_t id, struct error *error)
{
    struct job *job = job_find(master, id, error);
    if (!job)
        return false;
    if (is_under_way(job))
        job_info(job)->stopped = true;
    if (is_under_way(job) && job->run)
        run_stop(job->run);
    job_save(master, job, caller);
    return true;
}

bool serve_cancel_job(struct master *master, struct caller caller, uint64_t id, struct error *error)
{
    struct job *job = job_find(master, id, error);
    if (!job)
        return false;
    if (is_under_way(job))
        job_on_cancel(master, job);
    job_save(master, job, caller);
    return true;
}

bool serve_remove_job(struct master *master, struct caller caller, uint64_t id, struct error *error)
{
    struct job *job = job_find(master, id, error);
    if (!job)
        return false;
    if (!job_is_finished(job))
        return error_set(error, ERROR_INPUT, "job %" PRIu64 " has not finished: cancel it first",
                         id);
    job_remove(master, job, caller);
    return true;
}
