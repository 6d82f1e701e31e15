#include "master/jobs/runs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/base/clients.h"
#include "master/jobs/outcomes.h"
#include "master/jobs/run.h"

/* --- Plans --- */

struct assignee *run_assignee(const struct run *run, const struct node *node)
{
    for (size_t p = 0; run && p < run->plan.part_count; p++)
        if (run->plan.assignees[p].node == node)
            return &run->plan.assignees[p];
    return NULL;
}

void run_drop_plan(struct master *master, struct run *run)
{
    plan_free(&run->plan, true);
    run->awaited = 0;
    master->due.schedule = true;
}

static void adopt_plan(struct master *master, struct run *run, struct plan *plan)
{
    run->plan = *plan;
    plan_reserve(&run->plan, master);
    round_replan(&run->round, run->plan.shards, run->dataset->shard_count, run->plan.part_count);
    run->plan.shards = NULL;
    run->waited_ticks = 0;
    job_on_waiting(master, run->job, NULL);
    if (!run->opened) {
        run->began = run->init_ended = run->last_checkpoint = master->now;
        if (run->plan.for_master)
            run->fit.engine.memory = run->plan.for_master;
        run->start = buffer_retain(run->job->start);
        run_start_task(master, run, run->job->durable ? DUTY_OPEN : DUTY_BEGIN);
    } else if (run->round.next != NO_STEP) {
        outbox_log(master->outbox, "job %" PRIu64 " goes on, with %zu worker%s", run->job_id,
                   run->plan.part_count, run->plan.part_count == 1 ? "" : "s");
        master->counts.replans++;
        run->step_number++;
        fit_ask_again(&run->fit, &run->round);
        run_start_task(master, run, DUTY_ASK_WHOLE);
    }
    run->opened = true;
    run_serve_next_reader(master, run);
}

void run_fail(struct master *master, struct run *run, const struct error *error)
{
    for (size_t r = 0; r < run->reader_count; r++)
        reply_failure(master, run->readers[r].caller, error);
    run->reader_count = 0;
    Lloyd__Failure__Place place;
    const bool blames_a_value =
        !run->task_out && error->kind == ERROR_INPUT && fit_blame(&run->fit, &place);
    job_on_failure(master, run->job, error, blames_a_value ? &place : NULL);
}

static enum prospect find_plan(struct master *master, struct run *run)
{
    struct plan plan;
    struct error obstacle;
    const enum prospect prospect =
        plan_make(&plan, master, run->dataset, run->job->record, &obstacle);
    if (prospect == PLAN_READY)
        adopt_plan(master, run, &plan);
    else if (plan_is_worth_waiting(master, prospect, &run->waited_ticks, &obstacle))
        job_on_waiting(master, run->job, obstacle.message);
    else
        run_fail(master, run, &obstacle);
    return prospect;
}

bool runs_review(struct master *master)
{
    bool short_of_memory = false;
    TAILQ_FOREACH_SAFE (run, &master->runs) {
        if (!run->job || run->task_out)
            continue;
        run_offer_result(master, run);
        if (run_is_waiting(run))
            short_of_memory |= find_plan(master, run) == PLAN_LACKS_MEMORY;
    }
    return short_of_memory;
}

void runs_on_node_lost(struct master *master, const struct node *node)
{
    TAILQ_FOREACH_SAFE (run, &master->runs)
        if (run_assignee(run, node))
            run_drop_plan(master, run);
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
    run->provenance = alloc_zeroed(run->dataset->shard_count, sizeof *run->provenance);
    run->store = master->options.store;
    run->labels_only = info->state == LLOYD__JOB_INFO__STATE__DONE;
    run->stopped = info->stopped;
    run->round.shape = run->dataset->shape;
    run->round.rough_values = dataset_stored(run->dataset);
    struct engine engine = master->options.engine;
    engine.stop = &run->ended;
    fit_init(&run->fit, info->fit, &run->round, &engine, master->options.memory, &run->stopped);
    TAILQ_INSERT_TAIL(&master->runs, run, link);
    if (plan)
        adopt_plan(master, run, plan);
    else
        master->due.schedule = true;
}

void run_free(struct master *master, struct run *run)
{
    TAILQ_REMOVE(&master->runs, run, link);
    buffer_release(run->start);
    buffer_release(run->request);
    buffer_release(run->answer);
    buffer_release(run->checkpoint);
    memo_clear(&run->survey);
    plan_free(&run->plan, false);
    round_free(&run->round);
    fit_free(&run->fit);
    free(run->provenance);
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
    run_drop_plan(master, run);
    master->due.roll_call = true;
    if (!run->task_out)
        run_free(master, run);
}

void run_stop(struct run *run)
{
    run->stopped = true;
}

void runs_free(struct master *master)
{
    TAILQ_FOREACH_SAFE (run, &master->runs)
        run_free(master, run);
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
    run->readers[run->reader_count++] = (struct reader){caller, *request};
    run_serve_next_reader(master, run);
    return true;
}
