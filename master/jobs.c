/* Jobs: carrying a fit's requests to the workers and their replies back.
 *
 * A job is always in one of three conditions: its task is out, and the fit and the round are the
 * task's; or it awaits replies; or it is idle, before its dataset is whole or after its answer. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/fit/admission.h"
#include "master/fit/fit.h"
#include "master/state.h"

#define PROGRESS_SECONDS 0.05

struct assignee {
    const struct contact *worker;
    bool awaited;
};

struct job {
    struct task task;
    uint64_t id;
    const struct contact *client;
    const struct dataset *dataset;
    struct assignee *assignees; /* for each part; NULL until it starts */
    size_t awaited;
    uint64_t step_number;
    bool task_out, answered;
    atomic_bool ended;
    double began, init_ended, last_progress;
    LIST_ENTRY(job) link;

    /* The task's: */
    struct fit fit;
    struct round round;
    enum {
        ADVANCE,
        ASK,
        ASK_WHOLE
    } duty;
    struct buffer *request, *answer;
    struct error error;
};

static void run(struct task *task)
{
    struct job *job = (struct job *)task;
    struct round *round = &job->round;
    buffer_release(job->request);
    job->request = NULL;
    if (job->duty == ADVANCE) {
        const bool advanced = round_open(round, &job->error) &&
                              fit_advance(&job->fit, round, &job->answer, &job->error);
        round_close(round);
        if (!advanced || job->answer)
            return;
    }
    job->request = fit_request(&job->fit, round, job->duty == ASK_WHOLE, &job->error);
}

static void start_task(struct master *master, struct job *job, int duty)
{
    job->duty = duty;
    job->task_out = true;
    job->task = (struct task){
        run, duty == ASK || (duty == ADVANCE && fit_is_brief_after(&job->fit, job->round.next))};
    outbox_run(master->outbox, &job->task);
}

static void end_job(struct master *master, struct job *job, const char *reason)
{
    if (!job->answered)
        outbox_log(master->outbox, "job %" PRIu64 " ended early: %s", job->id, reason);
    job->ended = true;
    master->roll_call_due = true;
}

static void fail_job(struct master *master, struct job *job, const struct error *error)
{
    Lloyd__Failure__Place place = LLOYD__FAILURE__PLACE__INIT;
    place.row = job->fit.bad.row;
    place.column = job->fit.bad.column;
    send_failure(master, job->client, error,
                 job->fit.bad.found && error->kind == ERROR_INPUT ? &place : NULL);
    end_job(master, job, error->message);
}

static struct job *find_job(const struct master *master, uint64_t id)
{
    struct job *job = NULL;
    LIST_FOREACH (job, &master->jobs, link)
        if (job->id == id && !job->ended)
            break;
    return job;
}

/* --- Starting --- */

static size_t part_of(const struct job *job, size_t part_count, const struct contact *worker)
{
    size_t part = 0;
    while (part < part_count && job->assignees[part].worker != worker)
        part++;
    return part;
}

static void start_job(struct master *master, struct job *job)
{
    const struct dataset *dataset = job->dataset;
    struct placed_shard *shards = alloc_array(dataset->shard_count, sizeof *shards);
    size_t parts = 0;
    job->assignees = alloc_zeroed(contacts_count_workers(master), sizeof *job->assignees);
    for (size_t s = 0; s < dataset->shard_count; s++) {
        const struct dataset_shard *shard = &dataset->shards[s];
        shards[s] =
            (struct placed_shard){shard->offset, shard->rows, part_of(job, parts, shard->holder)};
        if (shards[s].part == parts)
            job->assignees[parts++].worker = shard->holder;
    }
    job->round = round_new(dataset->shape, shards, dataset->shard_count, parts);
    job->began = job->init_ended = master->now;
    outbox_log(master->outbox,
               "job %" PRIu64 " started: %zu x %zu, k = %" PRIu64 ", on %zu workers", job->id,
               dataset->shape.rows, dataset->shape.columns, job->fit.request.k, parts);
    start_task(master, job, ADVANCE);
}

void jobs_start_ready(struct master *master)
{
    struct job *job = NULL;
    LIST_FOREACH (job, &master->jobs, link)
        if (!job->ended && !job->assignees && job->dataset->rows_stored == job->dataset->shape.rows)
            start_job(master, job);
}

bool job_submit(struct master *master, struct contact *client, const Lloyd__Fit *request,
                struct buffer *start, struct error *error)
{
    const struct dataset *dataset = dataset_find(master, request->dataset, client, error);
    if (!dataset || !admission_check_request(request, dataset->shape, start != NULL,
                                             master->options.memory, error))
        return false;
    struct job *job = alloc_zeroed(1, sizeof *job);
    job->id = ++master->last_job;
    job->client = client;
    job->dataset = dataset;
    struct engine engine = master->options.engine;
    engine.stop = &job->ended;
    fit_init(&job->fit, request, start, &engine, master->options.memory);
    LIST_INSERT_HEAD(&master->jobs, job, link);
    jobs_start_ready(master);
    return true;
}

bool job_read_labels(struct master *master, const struct contact *client,
                     const Lloyd__ReadLabels *request, struct error *error)
{
    struct job *job = find_job(master, request->job);
    if (!job || job->client != client)
        return error_set(error, ERROR_FAILED, "there is no job %" PRIu64, request->job);
    if (!job->answered || job->task_out || job->awaited)
        return error_set(error, ERROR_INPUT, "job %" PRIu64 " is busy", job->id);
    if (request->first_row >= job->round.shape.rows)
        return error_set(error, ERROR_INPUT, "there is no row %" PRIu64, request->first_row);
    fit_ask_labels(&job->fit, &job->round, request->first_row, request->distances);
    start_task(master, job, ASK);
    return true;
}

/* --- Steps --- */

static void send_request(struct master *master, struct job *job, size_t part)
{
    const struct round *round = &job->round;
    struct draft draft;
    Lloyd__StepRequest *head = draft_for_worker(&draft, LLOYD__MASTER_MESSAGE__KIND_STEP_REQUEST);
    head->job = job->id;
    head->number = job->step_number;
    head->dataset = job->dataset->id;
    head->brief = job->duty != ASK_WHOLE && fit_is_brief_for_workers(&job->fit, round->next);
    head->shards = arena_alloc(&draft.arena, round->shard_count, sizeof *head->shards);
    for (size_t s = 0; s < round->shard_count; s++)
        if (round->shards[s].part == part)
            head->shards[head->n_shards++] = round->shards[s].offset;
    send_draft(master, job->assignees[part].worker, &draft, job->request);
    job->assignees[part].awaited = true;
    job->awaited++;
}

void job_on_reply(struct master *master, const struct contact *worker,
                  const Lloyd__StepReply *reply, struct buffer *output)
{
    struct job *job = find_job(master, reply->job);
    if (!job || !job->awaited || reply->number != job->step_number)
        return;
    struct round *round = &job->round;
    const size_t part = part_of(job, round->part_count, worker);
    if (part == round->part_count || !job->assignees[part].awaited)
        return;

    if (reply->outcome == LLOYD__STEP_REPLY__OUTCOME__DONE && output) {
        round->parts[part].reply = buffer_retain(output);
    } else if (reply->outcome != LLOYD__STEP_REPLY__OUTCOME__NEEDS_STATE) {
        struct error error;
        wire_read_failure(reply->failure, &error);
        error_prefix(&error, "worker %s", worker->name);
        fail_job(master, job, &error);
        return;
    }
    job->assignees[part].awaited = false;
    if (--job->awaited)
        return;
    bool all_replied = true;
    for (size_t p = 0; p < round->part_count; p++)
        all_replied &= !round->parts[p].asked || round->parts[p].reply;
    start_task(master, job, all_replied ? ADVANCE : ASK_WHOLE);
}

static void send_progress(struct master *master, struct job *job)
{
    struct round *round = &job->round;
    for (const Lloyd__Progress *report = round->reports;
         report < round->reports + round->report_count; report++) {
        if (report->phase != LLOYD__PROGRESS__PHASE__LLOYD)
            job->init_ended = master->now;
        if (!job->fit.request.every_step && master->now < job->last_progress + PROGRESS_SECONDS)
            continue;
        job->last_progress = master->now;
        struct draft draft;
        Lloyd__Progress *progress = draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_PROGRESS);
        *progress = *report;
        progress->seconds = master->now - job->began;
        send_draft(master, job->client, &draft, NULL);
    }
    round->report_count = 0;
}

static void send_answer(struct master *master, struct job *job)
{
    struct draft draft;
    if (job->answered) {
        Lloyd__Labels *labels = draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_LABELS);
        labels->first_row = job->fit.labels.first_row;
    } else {
        Lloyd__FitDone *done = draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_FIT_DONE);
        fit_describe(&job->fit, &job->round, done, &draft.arena);
        done->job = job->id;
        done->init_seconds = job->init_ended - job->began;
        done->lloyd_seconds = master->now - job->init_ended;
        outbox_log(master->outbox, "job %" PRIu64 " done: %" PRIu64 " iterations, cost %g, %.3f s",
                   job->id, done->iterations, done->cost, master->now - job->began);
    }
    send_draft(master, job->client, &draft, job->answer);
    buffer_release(job->answer);
    job->answer = NULL;
    job->answered = true;
}

void job_on_task_done(struct master *master, struct task *task)
{
    struct job *job = (struct job *)task;
    job->task_out = false;
    if (job->ended)
        return;
    send_progress(master, job);
    if (job->answer) {
        send_answer(master, job);
    } else if (!job->request) {
        fail_job(master, job, &job->error);
    } else {
        job->step_number += job->duty != ASK_WHOLE;
        for (size_t p = 0; p < job->round.part_count; p++)
            if (job->round.parts[p].asked && !job->round.parts[p].reply)
                send_request(master, job, p);
    }
}

/* --- Ending --- */

void jobs_end_of_client(struct master *master, const struct contact *client)
{
    struct job *job = NULL;
    LIST_FOREACH (job, &master->jobs, link)
        if (!job->ended && job->client == client)
            end_job(master, job, "its client left");
}

void jobs_end_on_dataset(struct master *master, const struct dataset *dataset,
                         const struct error *why)
{
    struct job *job = NULL;
    LIST_FOREACH (job, &master->jobs, link) {
        if (job->ended || job->dataset != dataset)
            continue;
        if (why && job->client != dataset->owner)
            send_failure(master, job->client, why, NULL);
        end_job(master, job, why ? why->message : "its dataset was dropped");
    }
}

size_t jobs_list(const struct master *master, uint64_t *ids)
{
    size_t count = 0;
    const struct job *job = NULL;
    LIST_FOREACH (job, &master->jobs, link) {
        if (ids && !job->ended)
            ids[count] = job->id;
        count += !job->ended;
    }
    return count;
}

void jobs_reap(struct master *master)
{
    for (struct job *job = LIST_FIRST(&master->jobs), *next; job; job = next) {
        next = LIST_NEXT(job, link);
        if (!job->ended || job->task_out)
            continue;
        LIST_REMOVE(job, link);
        buffer_release(job->request);
        buffer_release(job->answer);
        round_free(&job->round);
        fit_free(&job->fit);
        free(job->assignees);
        free(job);
    }
}
