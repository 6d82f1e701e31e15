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

void lane_add(struct worker *worker, struct lane *lane, struct chore settings, const void *request)
{
    if (is_queued(lane, &settings))
        return;
    struct chore *chore = alloc_copy(&settings, 1, sizeof settings);
    chore->options = &worker->options;
    chore->request = wire_copy(&chore->arena, request);
    buffer_retain(chore->body);
    if (!lane->first)
        outbox_run(worker->outbox, &chore->task);
    *(lane->first ? &lane->last->next : &lane->first) = chore;
    lane->last = chore;
}

static void free_first(struct lane *lane)
{
    struct chore *chore = lane->first;
    lane->first = chore->next;
    arena_free(&chore->arena);
    buffer_release(chore->body);
    free(chore);
}

void lanes_on_task_done(struct worker *worker, const struct task *task)
{
    struct lane *lane = (const struct chore *)task == worker->shard_lane.first
                            ? &worker->shard_lane
                            : &worker->import_lane;
    if (lane->first->done)
        lane->first->done(worker, lane->first);
    free_first(lane);
    if (lane->first && !worker->stopping)
        outbox_run(worker->outbox, &lane->first->task);
}

void lanes_free(struct worker *worker)
{
    while (worker->shard_lane.first)
        free_first(&worker->shard_lane);
    while (worker->import_lane.first)
        free_first(&worker->import_lane);
}
