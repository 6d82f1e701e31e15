/* A run's turns at its fit, off the loop, and passing on what they bring. */
#include <inttypes.h>

#include "master/base/clients.h"
#include "master/jobs/outcomes.h"
#include "master/jobs/run.h"

#define CHECKPOINT_SECONDS 10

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
    if ((run->duty == DUTY_BEGIN && !fit_begin(&run->fit, &run->round, run->start, NULL)) ||
        (run->duty == DUTY_OPEN && !open_fit(run)) ||
        (run->duty == DUTY_ADVANCE && !advance_fit(run)))
        return;
    /* After a survey that was recalled, the workers have yet to hear of the run. */
    const bool whole = run->duty == DUTY_ASK_WHOLE || run->step_number == 0;
    if (run->round.next != NO_STEP)
        run->request = fit_request(&run->fit, &run->round, whole, &run->error);
}

void run_start_task(struct master *master, struct run *run, enum duty duty)
{
    run->duty = duty;
    run->task_out = true;
    run->wants_checkpoint =
        !run->store->instant && master->now >= run->last_checkpoint + CHECKPOINT_SECONDS;
    const bool brief = duty == DUTY_BEGIN || duty == DUTY_ASK ||
                       (duty == DUTY_OPEN && run->store->instant) ||
                       (duty == DUTY_ADVANCE && fit_is_brief_after(&run->fit, &run->round));
    run->task = (struct task){perform, brief};
    outbox_run(master->outbox, &run->task);
}

void run_serve_next_reader(struct master *master, struct run *run)
{
    if (run->reader_count == 0 || run->task_out || run_is_waiting(run) ||
        run->round.next != NO_STEP)
        return;
    fit_ask_labels(&run->fit, &run->round, &run->readers[0].request);
    run_start_task(master, run, DUTY_ASK);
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

void run_read_meter(struct master *master, const struct run *run)
{
    const struct meter *meter = &run->round.meter;
    Lloyd__Progress report =
        progress_of(LLOYD__PROGRESS__PHASE__INIT, meter->step, meter->done, meter->total);
    report.seconds = master->now - run->began;
    if (report.step && run->job)
        job_on_progress(master, run->job, &report);
}

static void pass_on_labels(struct master *master, struct run *run)
{
    struct draft draft;
    Lloyd__Labels *labels = reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_LABELS);
    labels->first_row = run->readers[0].request.first_row;
    reply_send(master, run->readers[0].caller, &draft, run->answer);
    memmove(run->readers, run->readers + 1, --run->reader_count * sizeof *run->readers);
    buffer_release(run->answer);
    run->answer = NULL;
}

void run_offer_result(struct master *master, struct run *run)
{
    if (run->task_out || run->labels_only || !run->answer || !run->job->durable ||
        !run_audit(master, run))
        return;
    struct arena arena = {0};
    Lloyd__FitDone done = LLOYD__FIT_DONE__INIT;
    fit_describe(&run->fit, &run->round, &done, &arena);
    fit_warn(&done, plan_warning(&run->plan), &arena);
    done.init_seconds = run->init_ended - run->began;
    done.lloyd_seconds = master->now - run->init_ended;
    job_on_result(master, run->job, &done, run->answer);
    run_remember_survey(master, run);
    run->labels_only = true;
    arena_free(&arena);
    buffer_release(run->answer);
    run->answer = NULL;
}

void run_on_task_done(struct master *master, struct task *task)
{
    struct run *run = (struct run *)task;
    run->task_out = false;
    run->round.meter.step = NULL;
    if (!run->job) {
        run_free(master, run);
        return;
    }
    if (run->duty == DUTY_OPEN && run->fit.checkpoint)
        outbox_log(master->outbox, "job %" PRIu64 " resumes from its checkpoint", run->job_id);
    pass_on_reports(master, run);
    if (run->error.kind) {
        const struct error error = run->error;
        run_fail(master, run, &error);
        return;
    }
    if (run->labels_only && run->answer)
        pass_on_labels(master, run);
    run_offer_result(master, run);
    if (run_is_waiting(run))
        master->due.schedule = true;
    else if (run->request && run_recall_survey(master, run))
        run_start_task(master, run, DUTY_ADVANCE);
    else if (run->request)
        run_ask_parts(master, run);
    else
        run_serve_next_reader(master, run);
}
