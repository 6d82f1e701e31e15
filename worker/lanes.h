/* Chores: work with the vault or the files, which waits its turn in one of the worker's lanes. */
#pragma once

#include "worker/state.h"

/* `task.run` must touch nothing else of the worker's. */
struct chore {
    struct task task;
    void (*done)(struct worker *worker, struct chore *chore);
    const struct worker_options *options;
    struct shard_label label; /* of the shard that it is about */
    struct arena arena;
    const void *request; /* in the arena */
    void *reply;
    struct buffer *body;
    enum opening opening;
    struct error error;
    atomic_bool unwanted;
    bool overlaps; /* it may start while one of its kind is under way, but is done after it */
    bool started, finished;
    struct lane *lane;
    struct chore *next;
};

/* Does nothing if the lane has such a chore for the same shard already. Shares the body. */
void lane_add(struct worker *worker, struct lane *lane, struct chore settings, const void *request);
void lanes_on_task_done(struct worker *worker, struct task *task);
void lanes_free(struct worker *worker);
