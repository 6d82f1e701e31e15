/* The inside of a run, for the three files that make it up: runs.c has its life and its plans,
 * run_steps.c its traffic with the workers, and run_tasks.c its turns at the fit. */
#pragma once

#include "master/fit/fit.h"
#include "master/jobs/runs.h"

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

/* Whose copy of a shard the run's replies have come from. */
struct provenance {
    enum {
        FROM_NONE,
        FROM_ONE,
        FROM_SEVERAL
    } from;
    uint64_t worker;
};

struct run {
    struct task task;
    uint64_t id, job_id;
    struct job *job; /* NULL once it has ended */
    const struct dataset *dataset;
    struct plan plan;              /* empty while it has none that holds */
    struct provenance *provenance; /* for each shard */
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

static inline bool run_is_waiting(const struct run *run)
{
    return run->plan.part_count == 0;
}

/* NULL if the node has no part in it, or there is no run. */
struct assignee *run_assignee(const struct run *run, const struct node *node);
void run_drop_plan(struct master *master, struct run *run);
void run_fail(struct master *master, struct run *run, const struct error *error);
void run_free(struct master *master, struct run *run);

/* Sends the request to each part that was asked and has not replied. */
void run_ask_parts(struct master *master, struct run *run);

void run_start_task(struct master *master, struct run *run, enum duty duty);

/* Does nothing unless the run is idle and has a plan. */
void run_serve_next_reader(struct master *master, struct run *run);
