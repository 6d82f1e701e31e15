/* A run's requests to the workers, and what comes back. */
#include "master/data/placement.h"
#include "master/jobs/outcomes.h"
#include "master/jobs/run.h"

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
    head->memory = run->plan.assignees[part].memory.for_speed;
    head->tiny = run->fit.is_tiny;
    head->brief = run->duty != DUTY_ASK_WHOLE && fit_is_brief_for_workers(&run->fit, round);
    head->shards = arena_alloc(&draft.arena, round->shard_count, sizeof *head->shards);
    for (size_t s = 0; s < round->shard_count; s++)
        if (round->shards[s].part == part)
            head->shards[head->n_shards++] = round->shards[s].offset;
    order_send(master, run->plan.assignees[part].node->peer, &draft, run->request);
}

void run_ask_parts(struct master *master, struct run *run)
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
    if (all_replied)
        run_note_survey(run);
    run_start_task(master, run, all_replied ? DUTY_ADVANCE : DUTY_ASK_WHOLE);
}

static void take_output(struct run *run, struct assignee *assignee, struct buffer *output)
{
    const size_t part = (size_t)(assignee - run->plan.assignees);
    run->round.parts[part].reply = buffer_retain(output);
    if (!assignee->has_replied)
        run_note_sources(run, part);
    assignee->has_replied = true;
}

void run_on_reply(struct master *master, const struct node *node, const Lloyd__StepReply *reply,
                  struct buffer *output)
{
    struct run *run = find_run(master, reply->run);
    struct assignee *assignee = run_assignee(run, node);
    if (!assignee || !assignee->awaited || reply->number != run->step_number)
        return;
    const bool damaged = reply->outcome == LLOYD__STEP_REPLY__OUTCOME__DAMAGED_SHARD;
    if (damaged || reply->outcome == LLOYD__STEP_REPLY__OUTCOME__LACKS_SHARD) {
        placement_disclaim(master, node, run->dataset->id, reply->lacking);
        run_drop_plan(master, run);
        if (damaged)
            runs_on_damage(master, node, run->dataset->id, reply->lacking);
        return;
    }
    if (reply->outcome == LLOYD__STEP_REPLY__OUTCOME__DONE && output) {
        take_output(run, assignee, output);
    } else if (reply->outcome != LLOYD__STEP_REPLY__OUTCOME__NEEDS_STATE) {
        struct error error;
        wire_read_failure(reply->failure, &error);
        error_prefix(&error, "worker %s", node->record.name);
        run_fail(master, run, &error);
        return;
    }
    assignee->awaited = false;
    if (--run->awaited == 0)
        after_last_reply(master, run);
}

void run_on_busy(struct master *master, const struct node *node, uint64_t id)
{
    struct assignee *assignee = run_assignee(find_run(master, id), node);
    if (assignee)
        assignee->retry = (struct retry){0};
}

void runs_tick(struct master *master)
{
    TAILQ_FOREACH_SAFE (run, &master->runs) {
        run_read_meter(master, run);
        run->waited_ticks += run_is_waiting(run);
        if (run->job && run->reader_count)
            run->job->idle_ticks = 0;
        for (size_t p = 0; p < run->plan.part_count; p++)
            if (run->plan.assignees[p].awaited &&
                retry_is_due(&run->plan.assignees[p].retry, run->request))
                send_request(master, run, p);
    }
}
