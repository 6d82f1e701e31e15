#include "worker/lanes.h"

#include <stdlib.h>

#include "common/base/alloc.h"

static bool is_queued(const struct lane *lane, const struct chore *like)
{
    const struct chore *latest = NULL;
    for (const struct chore *chore = lane->first; chore; chore = chore->next)
        if (chore->label.dataset == like->label.dataset &&
            chore->label.offset == like->label.offset)
            latest = chore;
    return latest && latest->done == like->done;
}

static void start(struct worker *worker, struct chore *chore)
{
    if (!chore->started)
        outbox_run(worker->outbox, &chore->task);
    chore->started = true;
}

static void start_foremost(struct worker *worker, const struct lane *lane)
{
    struct chore *first = lane->first;
    start(worker, first);
    if (first->overlaps && first->next && first->next->done == first->done)
        start(worker, first->next);
}

void lane_add(struct worker *worker, struct lane *lane, struct chore settings, const void *request)
{
    if (is_queued(lane, &settings))
        return;
    struct chore *chore = alloc_copy(&settings, 1, sizeof settings);
    chore->options = &worker->options;
    chore->request = wire_copy(&chore->arena, request);
    buffer_retain(chore->body);
    chore->lane = lane;
    *(lane->first ? &lane->last->next : &lane->first) = chore;
    lane->last = chore;
    start_foremost(worker, lane);
}

static void free_first(struct lane *lane)
{
    struct chore *chore = lane->first;
    lane->first = chore->next;
    arena_free(&chore->arena);
    buffer_release(chore->body);
    free(chore);
}

void lanes_on_task_done(struct worker *worker, struct task *task)
{
    struct chore *chore = (struct chore *)task;
    struct lane *lane = chore->lane;
    chore->finished = true;
    while (lane->first && lane->first->finished) {
        if (lane->first->done)
            lane->first->done(worker, lane->first);
        free_first(lane);
    }
    if (lane->first && !worker->stopping)
        start_foremost(worker, lane);
}

void lanes_free(struct worker *worker)
{
    while (worker->shard_lane.first)
        free_first(&worker->shard_lane);
    while (worker->import_lane.first)
        free_first(&worker->import_lane);
}
