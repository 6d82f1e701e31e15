#include "master/runs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/clients.h"
#include "master/fit/fit.h"
#include "master/placement.h"

#define CHECKPOINT_SECONDS 10
#define MOST_READERS 64

enum duty {
    DUTY_OPEN, /* read the job's tables from the store, and begin */
    DUTY_ADVANCE,
    DUTY_ASK,
    DUTY_ASK_WHOLE,
};

struct reader {
    struct caller caller;
    uint64_t first_row;
    bool distances;
};

struct run {
    struct task task;
    uint64_t id, job_id;
    struct job *job; /* NULL once it has ended */
    const struct dataset *dataset;
    struct plan plan; /* empty while it has none that holds */
    unsigned waited_ticks;
    size_t awaited;
    uint64_t step_number;
    bool task_out, opened, labels_only;
    atomic_bool ended, stopped;
    double began, init_ended, last_checkpoint;
    struct reader readers[MOST_READERS]; /* the first is being served */
    size_t reader_count;
    TAILQ_ENTRY(run) link;

    /* The task's, while it is out: */
    struct store *store;
    struct fit fit;
    struct round round;
    enum duty duty;
    bool wants_checkpoint;
    struct buffer *request, *answer, *checkpoint;
    struct error error;
};

/* --- The task --- */

static bool open_fit(struct run *run)
{
    struct record start = {LLOYD__RECORD_KIND__RECORD_START, .id = run->job_id};
    struct record saved = {run->labels_only ? LLOYD__RECORD_KIND__RECORD_RESULT
                                            : LLOYD__RECORD_KIND__RECORD_CHECKPOINT,
                           .id = run->job_id};
    const bool opened =
        run->store->read(run->store, &start, &run->error) &&
        run->store->read(run->store, &saved, &run->error) &&
        (run->labels_only ? fit_reopen(&run->fit, &run->round, saved.value, &run->error)
                          : fit_begin(&run->fit, &run->round, start.value, saved.value));
    buffer_release(start.value);
    buffer_release(saved.value);
    return opened;
}

static bool advance_fit(struct run *run)
{
    const bool advanced = round_open(&run->round, &run->error) &&
                          fit_advance(&run->fit, &run->round, &run->answer, &run->error);
    round_close(&run->round);
    if (advanced && run->wants_checkpoint)
        run->checkpoint = fit_checkpoint(&run->fit, &run->round);
    return advanced;
}

static void perform(struct task *task)
{
    struct run *run = (struct run *)task;
    buffer_release(run->request);
    run->request = NULL;
    if ((run->duty == DUTY_OPEN && !open_fit(run)) ||
        (run->duty == DUTY_ADVANCE && !advance_fit(run)))
        return;
    if (run->round.next != NO_STEP)
        run->request =
            fit_request(&run->fit, &run->round, run->duty == DUTY_ASK_WHOLE, &run->error);
}

static void start_task(struct master *master, struct run *run, enum duty duty)
{
    run->duty = duty;
    run->task_out = true;
    run->wants_checkpoint =
        !run->store->instant && master->now >= run->last_checkpoint + CHECKPOINT_SECONDS;
    const bool brief = duty == DUTY_ASK || (duty == DUTY_OPEN && run->store->instant) ||
                       (duty == DUTY_ADVANCE && fit_is_brief_after(&run->fit, run->round.next));
    run->task = (struct task){perform, brief};
    outbox_run(master->outbox, &run->task);
}

/* --- Plans --- */

static void drop_plan(struct master *master, struct run *run)
{
    plan_free(&run->plan, true);
    run->awaited = 0;
    master->due.schedule = true;
}

static void serve_next_reader(struct master *master, struct run *run)
{
    if (run->reader_count == 0 || run->task_out || !run->plan.part_count ||
        run->round.next != NO_STEP)
        return;
    fit_ask_labels(&run->fit, &run->round, run->readers[0].first_row, run->readers[0].distances);
    start_task(master, run, DUTY_ASK);
}

static void adopt_plan(struct master *master, struct run *run, struct plan *plan)
{
    run->plan = *plan;
    plan_reserve(&run->plan);
    round_replan(&run->round, run->plan.shards, run->dataset->shard_count, run->plan.part_count);
    run->plan.shards = NULL;
    run->waited_ticks = 0;
    job_on_waiting(master, run->job, NULL);
    if (!run->opened) {
        run->began = run->init_ended = run->last_checkpoint = master->now;
        start_task(master, run, DUTY_OPEN);
    } else if (run->round.next != NO_STEP) {
        outbox_log(master->outbox, "job %" PRIu64 " goes on, with %zu workers", run->job_id,
                   run->plan.part_count);
        master->counts.replans++;
        run->step_number++;
        fit_ask_again(&run->fit, &run->round);
        start_task(master, run, DUTY_ASK_WHOLE);
    }
    run->opened = true;
    serve_next_reader(master, run);
}

static void fail(struct master *master, struct run *run, const struct error *error)
{
    for (size_t r = 0; r < run->reader_count; r++)
        reply_failure(master, run->readers[r].caller, error);
    run->reader_count = 0;
    const bool blames_a_value = !run->task_out && run->fit.bad.found && error->kind == ERROR_INPUT;
    Lloyd__Failure__Place place = LLOYD__FAILURE__PLACE__INIT;
    place.row = blames_a_value ? run->fit.bad.row : 0;
    place.column = blames_a_value ? run->fit.bad.column : 0;
    job_on_failure(master, run->job, error, blames_a_value ? &place : NULL);
}

static void find_plan(struct master *master, struct run *run)
{
    struct plan plan;
    struct error obstacle;
    const enum prospect prospect =
        plan_make(&plan, master, run->dataset, run->fit.request.k, &obstacle);
    if (prospect == PLAN_READY)
        adopt_plan(master, run, &plan);
    else if (plan_is_worth_waiting(master, prospect, &run->waited_ticks, &obstacle))
        job_on_waiting(master, run->job, obstacle.message);
    else
        fail(master, run, &obstacle);
}

void runs_review(struct master *master)
{
    TAILQ_FOREACH_SAFE (run, &master->runs)
        if (run->job && !run->plan.part_count && !run->task_out)
            find_plan(master, run);
}

static bool is_waiting(const struct run *run)
{
    return run->plan.part_count == 0;
}

static struct assignee *assignee_of(const struct run *run, const struct node *node)
{
    for (size_t p = 0; run && p < run->plan.part_count; p++)
        if (run->plan.assignees[p].node == node)
            return &run->plan.assignees[p];
    return NULL;
}

void runs_on_damage(struct master *master, const struct node *node, uint64_t dataset)
{
    TAILQ_FOREACH_SAFE (run, &master->runs) {
        if (!assignee_of(run, node) || run->dataset->id != dataset)
            continue;
        if (run->labels_only)
            drop_plan(master, run);
        else
            job_start_over(master, run->job);
    }
}

void runs_on_node_lost(struct master *master, const struct node *node)
{
    TAILQ_FOREACH_SAFE (run, &master->runs)
        if (assignee_of(run, node))
            drop_plan(master, run);
}

/* --- Beginning and ending --- */

void run_start(struct master *master, struct job *job, struct plan *plan)
{
    const Lloyd__JobInfo *info = job->record->info;
    struct run *run = job->run = alloc_zeroed(1, sizeof *run);
    run->id = ++master->last_run;
    run->job = job;
    run->job_id = info->job;
    run->dataset = dataset_by_id(master, info->fit->dataset);
    run->store = master->options.store;
    run->labels_only = info->state == LLOYD__JOB_INFO__STATE__DONE;
    run->stopped = info->stopped;
    run->round.shape = run->dataset->shape;
    struct engine engine = master->options.engine;
    engine.stop = &run->ended;
    fit_init(&run->fit, info->fit, &engine, master->options.memory, &run->stopped);
    TAILQ_INSERT_TAIL(&master->runs, run, link);
    if (plan)
        adopt_plan(master, run, plan);
    else
        master->due.schedule = true;
}

static void free_run(struct master *master, struct run *run)
{
    TAILQ_REMOVE(&master->runs, run, link);
    buffer_release(run->request);
    buffer_release(run->answer);
    buffer_release(run->checkpoint);
    plan_free(&run->plan, false);
    round_free(&run->round);
    fit_free(&run->fit);
    free(run);
}

void run_end(struct master *master, struct run *run)
{
    struct error gone;
    error_set(&gone, ERROR_FAILED, "the job or its dataset was removed");
    for (size_t r = 0; !master->stopping && r < run->reader_count; r++)
        reply_failure(master, run->readers[r].caller, &gone);
    run->job->run = NULL;
    run->job = NULL;
    run->ended = true;
    drop_plan(master, run);
    master->due.roll_call = true;
    if (!run->task_out)
        free_run(master, run);
}

void run_stop(struct run *run)
{
    run->stopped = true;
}

void runs_free(struct master *master)
{
    TAILQ_FOREACH_SAFE (run, &master->runs)
        free_run(master, run);
}

uint64_t *runs_living(const struct master *master, size_t *count)
{
    uint64_t *ids = NULL;
    size_t capacity = *count = 0;
    TAILQ_FOREACH_SAFE (run, &master->runs)
        if (run->job) {
            ids = alloc_reserve(ids, &capacity, *count + 1, sizeof *ids);
            ids[(*count)++] = run->id;
        }
    return ids;
}

bool run_read_labels(struct master *master, struct run *run, struct caller caller,
                     const Lloyd__ReadLabels *request, struct error *error)
{
    if (request->first_row >= run->dataset->shape.rows)
        return error_set(error, ERROR_INPUT, "there is no row %" PRIu64, request->first_row);
    if (run->reader_count == MOST_READERS)
        return error_set(error, ERROR_FAILED, "too many clients are reading the job's labels");
    run->readers[run->reader_count++] =
        (struct reader){caller, request->first_row, request->distances};
    serve_next_reader(master, run);
    return true;
}

/* --- Steps --- */

static struct run *find_run(const struct master *master, uint64_t id)
{
    TAILQ_FOREACH_SAFE (run, &master->runs)
        if (run->id == id && run->job)
            return run;
    return NULL;
}

static void send_request(struct master *master, const struct run *run, size_t part)
{
    const struct round *round = &run->round;
    struct draft draft;
    Lloyd__StepRequest *head = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_STEP_REQUEST);
    head->run = run->id;
    head->job = run->job_id;
    head->number = run->step_number;
    head->dataset = run->dataset->id;
    head->columns = round->shape.columns;
    head->memory = run->plan.assignees[part].for_speed;
    head->brief = run->duty != DUTY_ASK_WHOLE && fit_is_brief_for_workers(&run->fit, round->next);
    head->shards = arena_alloc(&draft.arena, round->shard_count, sizeof *head->shards);
    for (size_t s = 0; s < round->shard_count; s++)
        if (round->shards[s].part == part)
            head->shards[head->n_shards++] = round->shards[s].offset;
    order_send(master, run->plan.assignees[part].node->peer, &draft, run->request);
}

static void ask_parts(struct master *master, struct run *run)
{
    run->step_number += run->duty != DUTY_ASK_WHOLE;
    master->counts.steps++;
    for (size_t p = 0; p < run->plan.part_count; p++)
        if (run->round.parts[p].asked && !run->round.parts[p].reply) {
            run->plan.assignees[p].awaited = true;
            run->plan.assignees[p].retry = (struct retry){0};
            run->awaited++;
            send_request(master, run, p);
        }
}

static void after_last_reply(struct master *master, struct run *run)
{
    bool all_replied = true;
    for (size_t p = 0; p < run->round.part_count; p++)
        all_replied &= !run->round.parts[p].asked || run->round.parts[p].reply;
    start_task(master, run, all_replied ? DUTY_ADVANCE : DUTY_ASK_WHOLE);
}

void run_on_reply(struct master *master, const struct node *node, const Lloyd__StepReply *reply,
                  struct buffer *output)
{
    struct run *run = find_run(master, reply->run);
    struct assignee *assignee = assignee_of(run, node);
    if (!assignee || !assignee->awaited || reply->number != run->step_number)
        return;
    if (reply->outcome == LLOYD__STEP_REPLY__OUTCOME__DAMAGED_SHARD) {
        placement_disclaim(master, node, run->dataset->id, reply->lacking);
        runs_on_damage(master, node, run->dataset->id);
        return;
    }
    if (reply->outcome == LLOYD__STEP_REPLY__OUTCOME__LACKS_SHARD) {
        placement_disclaim(master, node, run->dataset->id, reply->lacking);
        drop_plan(master, run);
        return;
    }
    if (reply->outcome == LLOYD__STEP_REPLY__OUTCOME__DONE && output) {
        run->round.parts[assignee - run->plan.assignees].reply = buffer_retain(output);
    } else if (reply->outcome != LLOYD__STEP_REPLY__OUTCOME__NEEDS_STATE) {
        struct error error;
        wire_read_failure(reply->failure, &error);
        error_prefix(&error, "worker %s", node->record.name);
        fail(master, run, &error);
        return;
    }
    assignee->awaited = false;
    if (--run->awaited == 0)
        after_last_reply(master, run);
}

void run_on_busy(struct master *master, const struct node *node, uint64_t id)
{
    struct assignee *assignee = assignee_of(find_run(master, id), node);
    if (assignee)
        assignee->retry = (struct retry){0};
}

void runs_tick(struct master *master)
{
    TAILQ_FOREACH_SAFE (run, &master->runs) {
        run->waited_ticks += is_waiting(run);
        if (run->job && run->reader_count)
            run->job->idle_ticks = 0;
        for (size_t p = 0; p < run->plan.part_count; p++)
            if (run->plan.assignees[p].awaited &&
                retry_is_due(&run->plan.assignees[p].retry, run->request))
                send_request(master, run, p);
    }
}

static void pass_on_reports(struct master *master, struct run *run)
{
    for (size_t r = 0; r < run->round.report_count; r++) {
        Lloyd__Progress *report = &run->round.reports[r];
        if (report->phase != LLOYD__PROGRESS__PHASE__LLOYD)
            run->init_ended = master->now;
        report->seconds = master->now - run->began;
        job_on_progress(master, run->job, report);
    }
    run->round.report_count = 0;
    if (run->checkpoint) {
        job_on_checkpoint(master, run->job, run->checkpoint);
        run->checkpoint = NULL;
        run->last_checkpoint = master->now;
    }
}

static void pass_on_answer(struct master *master, struct run *run)
{
    struct draft draft;
    if (run->labels_only) {
        Lloyd__Labels *labels = reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_LABELS);
        labels->first_row = run->readers[0].first_row;
        reply_send(master, run->readers[0].caller, &draft, run->answer);
        memmove(run->readers, run->readers + 1, --run->reader_count * sizeof *run->readers);
    } else {
        struct arena arena = {0};
        Lloyd__FitDone done = LLOYD__FIT_DONE__INIT;
        fit_describe(&run->fit, &run->round, &done, &arena);
        done.init_seconds = run->init_ended - run->began;
        done.lloyd_seconds = master->now - run->init_ended;
        job_on_result(master, run->job, &done, run->answer);
        run->labels_only = true;
        arena_free(&arena);
    }
    buffer_release(run->answer);
    run->answer = NULL;
}

void run_on_task_done(struct master *master, struct task *task)
{
    struct run *run = (struct run *)task;
    run->task_out = false;
    if (!run->job) {
        free_run(master, run);
        return;
    }
    pass_on_reports(master, run);
    if (run->error.kind) {
        const struct error error = run->error;
        fail(master, run, &error);
        return;
    }
    if (run->answer)
        pass_on_answer(master, run);
    if (is_waiting(run))
        master->due.schedule = true;
    else if (run->request)
        ask_parts(master, run);
    else
        serve_next_reader(master, run);
}
