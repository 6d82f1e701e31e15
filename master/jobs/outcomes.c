#include "master/jobs/outcomes.h"

#include <inttypes.h>

#include "master/jobs/followers.h"

void job_on_waiting(struct master *master, struct job *job, const char *note)
{
    if (job_is_finished(job))
        return;
    job_info(job)->state = note ? JOB_STATE(WAITING) : JOB_STATE(RUNNING);
    if (job_set_note(master, job, note))
        outbox_log(master->outbox, "job %" PRIu64 " is waiting: %s", job_info(job)->job, note);
}

void job_on_progress(struct master *master, struct job *job, const Lloyd__Progress *report)
{
    if (report->phase == LLOYD__PROGRESS__PHASE__LLOYD)
        job_info(job)->iterations = report->done;
    job->progress = *report;
    job_tell_progress(master, job, report);
}

void job_on_checkpoint(struct master *master, const struct job *job, struct buffer *checkpoint)
{
    /* It only saves time, so it is not worth queueing behind anything. */
    if (!TAILQ_EMPTY(&master->journal)) {
        buffer_release(checkpoint);
        return;
    }
    struct entry *entry = entry_new(NULL, 0, NOBODY);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_CHECKPOINT, job_info(job)->job, checkpoint);
    journal_add(master, entry);
}

static void end_without_result(struct master *master, struct job *job, Lloyd__JobInfo__State state,
                               const Lloyd__Failure *failure)
{
    Lloyd__JobInfo *info = job_info(job);
    outbox_log(master->outbox, "job %" PRIu64 " ended: %s", info->job, failure->message);
    info->state = state;
    info->failure = wire_copy(&job->arena, failure);
    info->finished = master->date;
    job_end_run(master, job);
    job_tell_end(master, job, NULL);
}

void job_on_failure(struct master *master, struct job *job, const struct error *error,
                    Lloyd__Failure__Place *place)
{
    if (job_is_finished(job) || job->finishing) {
        job_end_run(master, job);
        return;
    }
    struct arena arena = {0};
    Lloyd__Failure *failure = wire_failure(&arena, error);
    failure->place = place;
    end_without_result(master, job, JOB_STATE(FAILED), failure);
    job_save(master, job, NOBODY);
    arena_free(&arena);
}

void job_on_cancel(struct master *master, struct job *job)
{
    Lloyd__Failure failure = LLOYD__FAILURE__INIT;
    failure.kind = LLOYD__FAILURE__KIND__FAILED;
    failure.message = "the job was cancelled";
    end_without_result(master, job, JOB_STATE(CANCELLED), &failure);
}

static void on_result_stored(struct master *master, const struct entry *entry,
                             const struct error *error)
{
    struct job *job = job_find(master, entry->subject, NULL);
    job->record = error ? job->record : job->finishing;
    job->finishing = NULL;
    if (error) {
        job_on_failure(master, job, error, NULL);
        return;
    }
    const Lloyd__FitDone *done = job_info(job)->result;
    outbox_log(master->outbox, "job %" PRIu64 " done: %" PRIu64 " iterations, cost %g, %.3f s",
               done->job, done->iterations, done->cost, done->init_seconds + done->lloyd_seconds);
    /* The run has the labels at hand, which would otherwise cost another pass. */
    const bool labels_expected = !job->record->detached || job_is_followed(master, job);
    job_tell_end(master, job, entry->records[0].value);
    if (!labels_expected)
        job_end_run(master, job);
    master->due.schedule = true;
}

void job_on_result(struct master *master, struct job *job, Lloyd__FitDone *done,
                   struct buffer *tables)
{
    Lloyd__JobRecord record = *job->record;
    Lloyd__JobInfo info = *record.info;
    record.info = &info;
    done->job = info.job;
    info.state = JOB_STATE(DONE);
    info.result = done;
    info.iterations = done->iterations;
    info.finished = master->date;
    job->finishing = wire_copy(&job->arena, &record);
    struct entry *entry = entry_new(on_result_stored, info.job, NOBODY);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_RESULT, info.job, buffer_retain(tables));
    entry_put_job(entry, &record);
    journal_add(master, entry);
}

static void on_checkpoint_dropped(struct master *master, const struct entry *entry,
                                  const struct error *error)
{
    struct job *job = job_find(master, entry->subject, NULL);
    if (!job)
        return;
    job->starting_over = false;
    master->due.schedule = true;
    if (error)
        job_on_failure(master, job, error, NULL);
}

void job_start_over(struct master *master, struct job *job)
{
    Lloyd__JobInfo *info = job_info(job);
    outbox_log(master->outbox, "job %" PRIu64 " starts over, since a shard was damaged", info->job);
    job_end_run(master, job);
    info->state = JOB_STATE(QUEUED);
    info->iterations = 0;
    job->interrupted = false;
    job->starting_over = true;
    struct entry *entry = entry_new(on_checkpoint_dropped, info->job, NOBODY);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_CHECKPOINT, info->job, NULL);
    journal_add(master, entry);
}
