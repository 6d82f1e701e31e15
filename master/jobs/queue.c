#include "master/jobs/queue.h"

#include <inttypes.h>

#include "master/base/clients.h"
#include "master/fit/admission.h"
#include "master/jobs/followers.h"
#include "master/jobs/outcomes.h"
#include "master/jobs/runs.h"

#define MOST_UNFINISHED 10000
/* Small jobs have places of their own, so that they are never stuck behind large ones. */
#define RUNNING_PER_SIZE 4
#define SMALL_JOB_WORK 1e10

/* --- Submitting --- */

static void on_submitted(struct master *master, const struct entry *entry,
                         const struct error *error)
{
    struct job *job = job_find(master, entry->subject, NULL);
    job_answer(master, entry, error);
    if (job && error) {
        job_on_failure(master, job, error, NULL);
        job_free(master, job);
    } else if (job) {
        job->durable = master->due.schedule = true;
        buffer_release(job->start);
        job->start = NULL;
    }
}

static struct dataset *admit(const struct master *master, const Lloyd__Submit *request,
                             bool has_start, struct error *error)
{
    size_t unfinished = 0;
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        unfinished += !job_is_finished(job);
    if (!request->fit || !request->token) {
        error_set(error, ERROR_INPUT, "a submit needs a fit and a token");
        return NULL;
    }
    if (unfinished >= MOST_UNFINISHED) {
        error_set(error, ERROR_FAILED, "the queue is full, with %d jobs", MOST_UNFINISHED);
        return NULL;
    }
    struct dataset *dataset = dataset_to_use(master, request->fit->dataset, error);
    const Lloyd__JobRecord job = {.info = &(Lloyd__JobInfo){.fit = request->fit},
                                  .has_start = has_start};
    const bool admitted = dataset &&
                          admission_check_request(request->fit, dataset->shape, has_start,
                                                  master->options.memory, error) &&
                          budget_of(master)->could_fit(master, dataset, &job, error);
    return admitted ? dataset : NULL;
}

/* Those could take more memory to decode than a client allows a list of jobs. */
static Lloyd__Fit *without_unknown_fields(const Lloyd__Fit *given, struct arena *arena)
{
    Lloyd__Fit *fit = fit_shallow_copy(given, arena);
    fit->base.n_unknown_fields = 0;
    if (fit->view)
        fit->view->base.n_unknown_fields = 0;
    return fit;
}

static struct job *enqueue(struct master *master, struct caller caller,
                           const Lloyd__Submit *request, const struct dataset *dataset,
                           struct buffer *start)
{
    struct arena arena = {0};
    Lloyd__JobInfo info = LLOYD__JOB_INFO__INIT;
    info.job = ++master->cluster.last_job;
    info.fit = without_unknown_fields(request->fit, &arena);
    info.dataset = dataset->name;
    info.shape = wire_shape(&arena, dataset->shape);
    info.submitted = master->date;
    Lloyd__JobRecord record = LLOYD__JOB_RECORD__INIT;
    record.info = &info;
    record.token = request->token;
    record.detached = request->detached;
    record.has_start = start != NULL;

    struct entry *entry = entry_new(on_submitted, info.job, caller);
    entry_put_job(entry, &record);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_SCHEMA, info.job,
              dataset->schema ? wire_pack(dataset->schema) : NULL);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_START, info.job, buffer_retain(start));
    entry_put_counters(entry, master);
    struct job *job = job_add(master, &record);
    job->start = buffer_retain(start);
    journal_add(master, entry);
    master->due.schedule = true;
    arena_free(&arena);
    return job;
}

bool job_submit(struct master *master, struct caller caller, const Lloyd__Submit *request,
                struct buffer *start, struct error *error)
{
    struct job *job = NULL;
    TAILQ_FOREACH_SAFE (other, &master->jobs)
        job = other->record->token == request->token ? other : job;
    if (job) {
        journal_add(master, entry_new(job_answer, job_info(job)->job, caller));
    } else {
        struct dataset *dataset = admit(master, request, start != NULL, error);
        if (!dataset)
            return false;
        dataset_claim(dataset, caller);
        job = enqueue(master, caller, request, dataset, start);
    }
    const struct client *client = client_find(master, caller.peer);
    if (!request->detached && client->job != job_info(job)->job)
        job_follow(master, caller, job, request->every_step, false);
    return true;
}

/* --- Starting --- */

static bool is_small(const struct job *job)
{
    const Lloyd__JobInfo *info = job_info(job);
    return (double)info->shape->rows * (double)(info->shape->sparse ? 1 : info->shape->columns) *
               (double)info->fit->k <
           SMALL_JOB_WORK;
}

/* Runs that only keep a finished job's labels at hand give way to others that need their memory. */
static void end_idle_runs(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job->run && job_is_finished(job) && job->idle_ticks > 1)
            job_end_run(master, job);
}

static void try_to_start(struct master *master, struct job *job)
{
    Lloyd__JobInfo *info = job_info(job);
    struct error obstacle;
    struct plan plan;
    const struct dataset *dataset = dataset_to_use(master, info->fit->dataset, &obstacle);
    const enum prospect prospect =
        dataset ? plan_make(&plan, master, dataset, job->record, &obstacle) : PLAN_IMPOSSIBLE;
    if (prospect == PLAN_READY) {
        outbox_log(master->outbox, "job %" PRIu64 " started: %zu x %zu, k = %" PRIu64, info->job,
                   dataset->shape.rows, dataset->shape.columns, info->fit->k);
        run_start(master, job, &plan);
    } else if (!plan_is_worth_waiting(master, prospect, &job->waited_ticks, &obstacle)) {
        job_on_failure(master, job, &obstacle, NULL);
    } else if (prospect == PLAN_LACKS_WORKER) {
        job_on_waiting(master, job, obstacle.message);
    } else {
        info->state = JOB_STATE(QUEUED);
        job_set_note(master, job, obstacle.message);
        end_idle_runs(master);
    }
}

void jobs_schedule(struct master *master)
{
    if (runs_review(master))
        end_idle_runs(master);
    size_t running[2] = {0};
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        running[is_small(job)] += job_info(job)->state == JOB_STATE(RUNNING);
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        if (job_is_finished(job) || job->run || job->finishing || job->starting_over)
            continue;
        if (running[is_small(job)] < RUNNING_PER_SIZE) {
            try_to_start(master, job);
        } else {
            job_info(job)->state = JOB_STATE(QUEUED);
            job_set_note(master, job, "the jobs ahead of it");
        }
        running[is_small(job)] += job->run != NULL;
    }
}
