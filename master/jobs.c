#include "master/jobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "master/clients.h"
#include "master/fit/admission.h"
#include "master/runs.h"

#define MOST_UNFINISHED 10000
/* Finished jobs are kept this long, and only the newest of them. */
#define RETENTION_SECONDS (7L * 24 * 3600)
#define MOST_FINISHED 1000
/* Small jobs have places of their own, so that they are never stuck behind large ones. */
#define RUNNING_PER_SIZE 4
#define SMALL_JOB_WORK 1e10
#define TICKS_FOR_LABELS 60
#define PROGRESS_SECONDS 0.05

#define STATE(name) LLOYD__JOB_INFO__STATE__##name

static Lloyd__JobInfo *info_of(const struct job *job)
{
    return job->record->info;
}

static bool is_finished(const struct job *job)
{
    return info_of(job)->state >= STATE(DONE);
}

static struct job *find_job(const struct master *master, uint64_t id, struct error *error)
{
    struct job *job = NULL;
    TAILQ_FOREACH_REVERSE (job, &master->jobs, job_list, link)
        if (info_of(job)->job == id)
            return job;
    if (error)
        error_set(error, ERROR_INPUT, "there is no job %" PRIu64, id);
    return NULL;
}

/* --- Records --- */

static bool set_record(struct job *job, const struct buffer *packed, struct error *error)
{
    struct arena arena = {0};
    Lloyd__JobRecord *record = wire_unpack(&arena, &lloyd__job_record__descriptor, packed, error);
    if (!record || !record->info || !record->info->fit) {
        arena_free(&arena);
        return error_set(error, ERROR_FAILED, "a job's record is damaged");
    }
    arena_free(&job->arena);
    job->arena = arena;
    job->record = record;
    return true;
}

static struct job *add_job(struct master *master, const struct buffer *packed, struct error *error)
{
    struct job *job = alloc_zeroed(1, sizeof *job);
    if (!set_record(job, packed, error)) {
        free(job);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&master->jobs, job, link);
    return job;
}

static void free_job(struct master *master, struct job *job)
{
    TAILQ_REMOVE(&master->jobs, job, link);
    arena_free(&job->arena);
    free(job->note);
    free(job);
}

bool job_load(void *master, const struct record *record, struct error *error)
{
    struct job *job = add_job(master, record->value, error);
    if (job && !is_finished(job))
        info_of(job)->state = STATE(QUEUED);
    return job && (job->durable = true);
}

/* A finished job has no more use for these. */
static void put_final_record(struct entry *entry, uint64_t id, struct buffer *record)
{
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_JOB, id, record);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_START, id, NULL);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_CHECKPOINT, id, NULL);
}

static void end_run(struct master *master, const struct job *job)
{
    if (job->run)
        run_end(master, job->run);
    master->due.datasets = true;
}

static void remove_job(struct master *master, struct job *job, struct entry *entry)
{
    const uint64_t id = info_of(job)->job;
    put_final_record(entry, id, NULL);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_RESULT, id, NULL);
    journal_add(master, entry);
    end_run(master, job);
    free_job(master, job);
}

/* --- Telling clients --- */

static Lloyd__JobInfo describe(const struct job *job)
{
    Lloyd__JobInfo info = *info_of(job);
    info.note = job->note && !is_finished(job) ? job->note : "";
    return info;
}

static void answer_with_job(struct master *master, const struct entry *entry,
                            const struct error *error)
{
    struct error gone;
    const struct job *job = find_job(master, entry->subject, &gone);
    if (error || !job) {
        reply_failure(master, entry->caller, error ? error : &gone);
        return;
    }
    Lloyd__JobInfo info = describe(job);
    const struct dataset *dataset = dataset_by_id(master, info.fit->dataset);
    info.schema = dataset ? dataset->schema : NULL;
    reply_with(master, entry->caller, LLOYD__CLIENT_REPLY__KIND_JOB, &info, NULL);
}

static void answer_with_result(struct master *master, const struct entry *entry,
                               const struct error *error)
{
    struct error gone;
    const struct job *job = find_job(master, entry->subject, &gone);
    if (error || !job)
        reply_failure(master, entry->caller, error ? error : &gone);
    else
        reply_with(master, entry->caller, LLOYD__CLIENT_REPLY__KIND_FIT_DONE, info_of(job)->result,
                   entry->records[0].value);
}

/* `tables` are the result's, if they are at hand. */
static void tell_outcome(struct master *master, const struct job *job, struct caller caller,
                         struct buffer *tables)
{
    const Lloyd__JobInfo *info = info_of(job);
    if (info->state != STATE(DONE)) {
        reply_with(master, caller, LLOYD__CLIENT_REPLY__KIND_FAILURE, info->failure, NULL);
    } else if (tables) {
        reply_with(master, caller, LLOYD__CLIENT_REPLY__KIND_FIT_DONE, info->result, tables);
    } else {
        struct entry *entry = entry_new(answer_with_result, info->job, caller);
        entry_put(entry, LLOYD__RECORD_KIND__RECORD_RESULT, info->job, NULL);
        entry->reads = true;
        journal_add(master, entry);
    }
}

static void tell_followers(struct master *master, const struct job *job, struct buffer *tables)
{
    master->counts.jobs_ended[info_of(job)->state - STATE(DONE)]++;
    TAILQ_FOREACH_SAFE (client, &master->clients) {
        if (client->job != info_of(job)->job)
            continue;
        if (client->wants_result)
            tell_outcome(master, job, client_caller(client), tables);
        client->job = 0;
    }
}

static void follow(struct master *master, struct caller caller, const struct job *job,
                   bool every_step, bool wants_result)
{
    struct client *client = client_greet(master, caller.peer);
    client->job = info_of(job)->job;
    client->request = caller.request;
    client->every_step = every_step;
    client->wants_result = wants_result;
}

static void tell_note(struct master *master, const struct job *job)
{
    Lloyd__Progress progress = LLOYD__PROGRESS__INIT;
    progress.note = job->note;
    TAILQ_FOREACH_SAFE (client, &master->clients)
        if (job->note && client->job == info_of(job)->job)
            reply_with(master, client_caller(client), LLOYD__CLIENT_REPLY__KIND_PROGRESS, &progress,
                       NULL);
}

/* Returns whether it is new. */
static bool set_note(struct master *master, struct job *job, const char *note)
{
    if (note && job->note && strcmp(note, job->note) == 0)
        return false;
    free(job->note);
    job->note = note ? alloc_printf("%s", note) : NULL;
    tell_note(master, job);
    return note != NULL;
}

/* --- From its run --- */

void job_on_waiting(struct master *master, struct job *job, const char *note)
{
    if (is_finished(job))
        return;
    info_of(job)->state = note ? STATE(WAITING) : STATE(RUNNING);
    if (set_note(master, job, note))
        outbox_log(master->outbox, "job %" PRIu64 " is waiting: %s", info_of(job)->job, note);
}

void job_on_progress(struct master *master, struct job *job, const Lloyd__Progress *report)
{
    if (report->phase == LLOYD__PROGRESS__PHASE__LLOYD)
        info_of(job)->iterations = report->done;
    TAILQ_FOREACH_SAFE (client, &master->clients)
        if (client->job == info_of(job)->job &&
            (client->every_step || master->now >= client->last_progress + PROGRESS_SECONDS)) {
            client->last_progress = master->now;
            reply_with(master, client_caller(client), LLOYD__CLIENT_REPLY__KIND_PROGRESS, report,
                       NULL);
        }
}

void job_on_checkpoint(struct master *master, const struct job *job, struct buffer *checkpoint)
{
    /* It only saves time, so it is not worth queueing behind anything. */
    if (!TAILQ_EMPTY(&master->journal)) {
        buffer_release(checkpoint);
        return;
    }
    struct entry *entry = entry_new(NULL, 0, (struct caller){0});
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_CHECKPOINT, info_of(job)->job, checkpoint);
    journal_add(master, entry);
}

static void end_without_result(struct master *master, struct job *job, Lloyd__JobInfo__State state,
                               const Lloyd__Failure *failure, struct entry *entry)
{
    Lloyd__JobInfo *info = info_of(job);
    outbox_log(master->outbox, "job %" PRIu64 " ended: %s", info->job, failure->message);
    info->state = state;
    info->failure = wire_copy(&job->arena, failure);
    info->finished = master->date;
    put_final_record(entry, info->job, wire_pack(job->record));
    journal_add(master, entry);
    end_run(master, job);
    tell_followers(master, job, NULL);
}

void job_on_failure(struct master *master, struct job *job, const struct error *error,
                    Lloyd__Failure__Place *place)
{
    if (is_finished(job) || job->finishing) {
        end_run(master, job);
        return;
    }
    struct arena arena = {0};
    Lloyd__Failure *failure = wire_failure(&arena, error);
    failure->place = place;
    end_without_result(master, job, STATE(FAILED), failure, entry_new(NULL, 0, (struct caller){0}));
    arena_free(&arena);
}

static void on_result_stored(struct master *master, const struct entry *entry,
                             const struct error *error)
{
    struct job *job = find_job(master, entry->subject, NULL);
    job->finishing = false;
    if (error) {
        job_on_failure(master, job, error, NULL);
        return;
    }
    set_record(job, entry->records[1].value, &(struct error){0});
    const Lloyd__FitDone *done = info_of(job)->result;
    outbox_log(master->outbox, "job %" PRIu64 " done: %" PRIu64 " iterations, cost %g, %.3f s",
               done->job, done->iterations, done->cost, done->init_seconds + done->lloyd_seconds);
    tell_followers(master, job, entry->records[0].value);
    if (job->record->detached)
        end_run(master, job);
    master->due.schedule = true;
}

void job_on_result(struct master *master, struct job *job, Lloyd__FitDone *done,
                   struct buffer *tables)
{
    Lloyd__JobRecord record = *job->record;
    Lloyd__JobInfo info = *record.info;
    record.info = &info;
    done->job = info.job;
    info.state = STATE(DONE);
    info.result = done;
    info.iterations = done->iterations;
    info.finished = master->date;
    job->finishing = true;
    struct entry *entry = entry_new(on_result_stored, info.job, (struct caller){0});
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_RESULT, info.job, buffer_retain(tables));
    put_final_record(entry, info.job, wire_pack(&record));
    journal_add(master, entry);
}

/* --- Submitting --- */

static void on_submitted(struct master *master, const struct entry *entry,
                         const struct error *error)
{
    struct job *job = find_job(master, entry->subject, NULL);
    answer_with_job(master, entry, error);
    if (job && error)
        free_job(master, job);
    else if (job)
        job->durable = master->due.schedule = true;
}

static const struct dataset *admit(const struct master *master, const Lloyd__Submit *request,
                                   bool has_start, struct error *error)
{
    size_t unfinished = 0;
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        unfinished += !is_finished(job);
    if (!request->fit || !request->token) {
        error_set(error, ERROR_INPUT, "a submit needs a fit and a token");
        return NULL;
    }
    if (unfinished >= MOST_UNFINISHED) {
        error_set(error, ERROR_FAILED, "the queue is full, with %d jobs", MOST_UNFINISHED);
        return NULL;
    }
    const struct dataset *dataset = dataset_to_use(master, request->fit->dataset, error);
    const bool admitted = dataset &&
                          admission_check_request(request->fit, dataset->shape, has_start,
                                                  master->options.memory, error) &&
                          plan_could_fit(master, dataset, request->fit->k, error);
    return admitted ? dataset : NULL;
}

static struct job *enqueue(struct master *master, struct caller caller,
                           const Lloyd__Submit *request, const struct dataset *dataset,
                           struct buffer *start)
{
    struct arena arena = {0};
    Lloyd__JobInfo info = LLOYD__JOB_INFO__INIT;
    info.job = ++master->cluster.last_job;
    Lloyd__Fit fit = *request->fit;
    fit.base =
        (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&lloyd__fit__descriptor); /* no unknown fields */
    info.fit = &fit;
    info.dataset = dataset->name;
    info.shape = wire_shape(&arena, dataset->shape);
    info.submitted = master->date;
    Lloyd__JobRecord record = LLOYD__JOB_RECORD__INIT;
    record.info = &info;
    record.token = request->token;
    record.detached = request->detached;

    struct entry *entry = entry_new(on_submitted, info.job, caller);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_JOB, info.job, wire_pack(&record));
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_START, info.job, buffer_retain(start));
    entry_put_counters(entry, master);
    struct job *job = add_job(master, entry->records[0].value, &(struct error){0});
    journal_add(master, entry);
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
        journal_add(master, entry_new(answer_with_job, info_of(job)->job, caller));
    } else {
        const struct dataset *dataset = admit(master, request, start != NULL, error);
        if (!dataset)
            return false;
        job = enqueue(master, caller, request, dataset, start);
    }
    const struct client *client = client_find(master, caller.peer);
    if (!request->detached && client->job != info_of(job)->job)
        follow(master, caller, job, request->every_step, false);
    return true;
}

/* --- The queue --- */

static bool is_small(const struct job *job)
{
    const Lloyd__JobInfo *info = info_of(job);
    return (double)info->shape->rows * (double)(info->shape->sparse ? 1 : info->shape->columns) *
               (double)info->fit->k <
           SMALL_JOB_WORK;
}

/* Runs that only keep a finished job's labels at hand give way to jobs that need their memory. */
static void end_idle_runs(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job->run && is_finished(job) && job->idle_ticks > 1)
            end_run(master, job);
}

static void try_to_start(struct master *master, struct job *job)
{
    Lloyd__JobInfo *info = info_of(job);
    struct error obstacle;
    struct plan plan;
    const struct dataset *dataset = dataset_to_use(master, info->fit->dataset, &obstacle);
    const enum prospect prospect =
        dataset ? plan_make(&plan, master, dataset, info->fit->k, &obstacle) : PLAN_IMPOSSIBLE;
    if (prospect == PLAN_READY) {
        outbox_log(master->outbox, "job %" PRIu64 " started: %zu x %zu, k = %" PRIu64, info->job,
                   dataset->shape.rows, dataset->shape.columns, info->fit->k);
        run_start(master, job, &plan);
    } else if (!plan_is_worth_waiting(master, prospect, &job->waited_ticks, &obstacle)) {
        job_on_failure(master, job, &obstacle, NULL);
    } else if (prospect == PLAN_LACKS_WORKER) {
        job_on_waiting(master, job, obstacle.message);
    } else {
        info->state = STATE(QUEUED);
        set_note(master, job, obstacle.message);
        end_idle_runs(master);
    }
}

void jobs_schedule(struct master *master)
{
    runs_review(master);
    size_t running[2] = {0};
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        running[is_small(job)] += info_of(job)->state == STATE(RUNNING);
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        if (is_finished(job) || job->run || job->finishing || !job->durable)
            continue;
        if (running[is_small(job)] < RUNNING_PER_SIZE) {
            try_to_start(master, job);
        } else {
            info_of(job)->state = STATE(QUEUED);
            set_note(master, job, "the jobs ahead of it");
        }
        running[is_small(job)] += job->run != NULL;
    }
}

static void on_checkpoint_dropped(struct master *master, const struct entry *entry,
                                  const struct error *error)
{
    struct job *job = find_job(master, entry->subject, NULL);
    if (job && error)
        job_on_failure(master, job, error, NULL);
    else if (job)
        job->durable = master->due.schedule = true;
}

void job_start_over(struct master *master, struct job *job)
{
    Lloyd__JobInfo *info = info_of(job);
    outbox_log(master->outbox, "job %" PRIu64 " starts over, since a shard was damaged", info->job);
    end_run(master, job);
    info->state = STATE(QUEUED);
    info->iterations = 0;
    job->durable = false;
    struct entry *entry = entry_new(on_checkpoint_dropped, info->job, (struct caller){0});
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_CHECKPOINT, info->job, NULL);
    journal_add(master, entry);
}

/* --- Other requests --- */

bool job_wait(struct master *master, struct caller caller, const Lloyd__Wait *request,
              struct error *error)
{
    struct job *job = find_job(master, request->job, error);
    if (job && is_finished(job)) {
        job->idle_ticks = 0;
        tell_outcome(master, job, caller, NULL);
    } else if (job) {
        follow(master, caller, job, request->every_step, true);
        tell_note(master, job);
    }
    return job != NULL;
}

bool job_read_labels(struct master *master, struct caller caller, const Lloyd__ReadLabels *request,
                     struct error *error)
{
    struct job *job = find_job(master, request->job, error);
    if (!job)
        return false;
    if (info_of(job)->state != STATE(DONE))
        return error_set(error, ERROR_INPUT, "job %" PRIu64 " has no result", request->job);
    if (!dataset_to_use(master, info_of(job)->fit->dataset, error))
        return error_set(error, ERROR_FAILED,
                         "job %" PRIu64 " has no labels, since its rows are gone", request->job);
    job->idle_ticks = 0;
    if (!job->run)
        run_start(master, job, NULL);
    return run_read_labels(master, job->run, caller, request, error);
}

void jobs_list(struct master *master, struct caller caller)
{
    struct draft draft;
    Lloyd__JobList *list = reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_JOBS);
    size_t capacity = 0;
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        list->jobs =
            alloc_reserve(list->jobs, &capacity, list->n_jobs + 1, sizeof(Lloyd__JobInfo *));
        Lloyd__JobInfo *info = list->jobs[list->n_jobs++] =
            arena_alloc(&draft.arena, 1, sizeof *info);
        *info = describe(job);
    }
    arena_adopt(&draft.arena, list->jobs);
    reply_send(master, caller, &draft, NULL);
}

static void stop(struct master *master, struct job *job, struct entry *entry)
{
    info_of(job)->stopped = true;
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_JOB, info_of(job)->job, wire_pack(job->record));
    journal_add(master, entry);
    if (job->run)
        run_stop(job->run);
}

static void cancel(struct master *master, struct job *job, struct entry *entry)
{
    Lloyd__Failure failure = LLOYD__FAILURE__INIT;
    failure.kind = LLOYD__FAILURE__KIND__FAILED;
    failure.message = "the job was cancelled";
    end_without_result(master, job, STATE(CANCELLED), &failure, entry);
}

bool job_command(struct master *master, struct caller caller, Lloyd__ClientRequest__KindCase kind,
                 uint64_t id, struct error *error)
{
    struct job *job = find_job(master, id, error);
    if (!job)
        return false;
    const bool over = is_finished(job) || job->finishing;
    if (kind == LLOYD__CLIENT_REQUEST__KIND_SHOW_JOB) {
        answer_with_job(master, &(struct entry){.subject = id, .caller = caller}, NULL);
    } else if (kind == LLOYD__CLIENT_REQUEST__KIND_RELEASE_JOB) {
        job->released = is_finished(job);
        if (job->released)
            end_run(master, job);
        reply_done(master, caller);
    } else if (kind == LLOYD__CLIENT_REQUEST__KIND_REMOVE_JOB) {
        if (!is_finished(job))
            return error_set(error, ERROR_INPUT,
                             "job %" PRIu64 " has not finished: cancel it first", id);
        remove_job(master, job, entry_new(entry_answer, id, caller));
    } else {
        struct entry *entry = entry_new(answer_with_job, id, caller);
        if (over)
            journal_add(master, entry);
        else
            (kind == LLOYD__CLIENT_REQUEST__KIND_STOP_JOB ? stop : cancel)(master, job, entry);
    }
    return true;
}

/* --- Datasets --- */

uint64_t job_unfinished_on(const struct master *master, uint64_t dataset)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (info_of(job)->fit->dataset == dataset && !is_finished(job))
            return info_of(job)->job;
    return 0;
}

bool jobs_need_dataset(const struct master *master, uint64_t dataset)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        const bool labels_wanted =
            job->record->detached || (!job->released && job->idle_ticks < TICKS_FOR_LABELS);
        if (info_of(job)->fit->dataset == dataset &&
            (!is_finished(job) || (info_of(job)->state == STATE(DONE) && labels_wanted)))
            return true;
    }
    return false;
}

void jobs_let_go_of(struct master *master, uint64_t dataset)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (info_of(job)->fit->dataset == dataset)
            end_run(master, job);
}

/* --- Housekeeping --- */

static struct job *first_to_finish(const struct master *master, size_t *finished)
{
    struct job *first = NULL;
    *finished = 0;
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (is_finished(job) &&
            (++*finished == 1 || info_of(job)->finished < info_of(first)->finished))
            first = job;
    return first;
}

void jobs_tick(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs) {
        job->waited_ticks = info_of(job)->state == STATE(WAITING) ? job->waited_ticks + 1 : 0;
        if (is_finished(job) && ++job->idle_ticks >= TICKS_FOR_LABELS && job->run)
            end_run(master, job);
    }
    size_t finished = 0;
    for (struct job *job; (job = first_to_finish(master, &finished));) {
        const bool expired =
            finished > MOST_FINISHED || master->date - info_of(job)->finished > RETENTION_SECONDS;
        if (!expired || (job->idle_ticks < TICKS_FOR_LABELS && !job->released))
            break;
        remove_job(master, job, entry_new(NULL, 0, (struct caller){0}));
    }
}

void jobs_shut_down(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        end_run(master, job);
}

void jobs_free(struct master *master)
{
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        free_job(master, job);
}
