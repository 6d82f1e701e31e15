#include "master/jobs/followers.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/base/clients.h"
#include "master/data/datasets.h"

#define PROGRESS_SECONDS 0.05

Lloyd__JobInfo job_describe(const struct job *job)
{
    Lloyd__JobInfo info = *job_info(job);
    info.note = job->note && !job_is_finished(job) ? job->note : "";
    if (info.state == JOB_STATE(RUNNING) && job->progress.step)
        info.progress = (Lloyd__Progress *)&job->progress;
    return info;
}

static void read_then(struct master *master, Lloyd__RecordKind kind, const struct job *job,
                      entry_done_fn *done, struct caller caller)
{
    struct entry *entry = entry_new(done, job_info(job)->job, caller);
    entry_put(entry, kind, entry->subject, NULL);
    entry->reads = true;
    journal_add(master, entry);
}

/* Returns NULL after telling the caller what went wrong. */
static const struct job *subject_of(struct master *master, const struct entry *entry,
                                    const struct error *error)
{
    struct error gone;
    const struct job *job = error ? NULL : job_find(master, entry->subject, &gone);
    if (!job)
        reply_failure(master, entry->caller, error ? error : &gone);
    return job;
}

static void show_with(struct master *master, struct caller caller, const struct job *job,
                      Lloyd__Schema *schema)
{
    Lloyd__JobInfo info = job_describe(job);
    info.schema = schema;
    reply_with(master, caller, LLOYD__CLIENT_REPLY__KIND_JOB, &info, NULL);
}

static void on_schema_read(struct master *master, const struct entry *entry,
                           const struct error *error)
{
    const struct job *job = subject_of(master, entry, error);
    struct arena arena = {0};
    if (job)
        show_with(master, entry->caller, job,
                  wire_unpack_own(&arena, &lloyd__schema__descriptor, entry->records[0].value,
                                  &(struct error){0}));
    arena_free(&arena);
}

void job_show(struct master *master, struct caller caller, const struct job *job)
{
    const struct dataset *dataset = dataset_by_id(master, job_info(job)->fit->dataset);
    if (dataset)
        show_with(master, caller, job, dataset->schema);
    else
        read_then(master, LLOYD__RECORD_KIND__RECORD_SCHEMA, job, on_schema_read, caller);
}

void job_answer(struct master *master, const struct entry *entry, const struct error *error)
{
    const struct job *job = subject_of(master, entry, error);
    if (job && !is_nobody(entry->caller))
        job_show(master, entry->caller, job);
}

void job_follow(struct master *master, struct caller caller, const struct job *job, bool every_step,
                bool wants_result)
{
    struct client *client = client_greet(master, caller.peer);
    client->job = job_info(job)->job;
    client->request = caller.request;
    client->every_step = every_step;
    client->wants_result = wants_result;
}

void job_tell_note(struct master *master, const struct job *job)
{
    Lloyd__Progress progress = LLOYD__PROGRESS__INIT;
    progress.note = job->note;
    TAILQ_FOREACH_SAFE (client, &master->clients)
        if (job->note && client->job == job_info(job)->job)
            reply_with(master, client_caller(client), LLOYD__CLIENT_REPLY__KIND_PROGRESS, &progress,
                       NULL);
}

bool job_set_note(struct master *master, struct job *job, const char *note)
{
    if (note && job->note && strcmp(note, job->note) == 0)
        return false;
    free(job->note);
    job->note = note ? alloc_printf("%s", note) : NULL;
    job_tell_note(master, job);
    return note != NULL;
}

void job_tell_progress(struct master *master, const struct job *job, const Lloyd__Progress *report)
{
    TAILQ_FOREACH_SAFE (client, &master->clients)
        if (client->job == job_info(job)->job &&
            (client->every_step || master->now >= client->last_progress + PROGRESS_SECONDS)) {
            client->last_progress = master->now;
            reply_with(master, client_caller(client), LLOYD__CLIENT_REPLY__KIND_PROGRESS, report,
                       NULL);
        }
}

bool job_is_followed(const struct master *master, const struct job *job)
{
    TAILQ_FOREACH_SAFE (client, &master->clients)
        if (client->job == job_info(job)->job)
            return true;
    return false;
}

static void on_result_read(struct master *master, const struct entry *entry,
                           const struct error *error)
{
    const struct job *job = subject_of(master, entry, error);
    if (job)
        reply_with(master, entry->caller, LLOYD__CLIENT_REPLY__KIND_FIT_DONE, job_info(job)->result,
                   entry->records[0].value);
}

void job_tell_outcome(struct master *master, const struct job *job, struct caller caller,
                      struct buffer *tables)
{
    const Lloyd__JobInfo *info = job_info(job);
    if (info->state != JOB_STATE(DONE))
        reply_with(master, caller, LLOYD__CLIENT_REPLY__KIND_FAILURE, info->failure, NULL);
    else if (tables)
        reply_with(master, caller, LLOYD__CLIENT_REPLY__KIND_FIT_DONE, info->result, tables);
    else
        read_then(master, LLOYD__RECORD_KIND__RECORD_RESULT, job, on_result_read, caller);
}

void job_tell_end(struct master *master, const struct job *job, struct buffer *tables)
{
    master->counts.jobs_ended[job_info(job)->state - JOB_STATE(DONE)]++;
    TAILQ_FOREACH_SAFE (client, &master->clients) {
        if (client->job != job_info(job)->job)
            continue;
        if (client->wants_result)
            job_tell_outcome(master, job, client_caller(client), tables);
        client->job = 0;
    }
}
