/* The inside of a run, for the files that make it up: runs.c has its life and its plans,
 * run_steps.c its traffic with the workers, run_tasks.c its turns at the fit, run_sources.c the
 * copies that it rests on, and run_surveys.c what it shares with the dataset's other runs. */
#pragma once

#include "master/fit/fit.h"
#include "master/jobs/runs.h"

#define MOST_READERS 64

enum duty {
    DUTY_BEGIN, /* a job that is not in the store yet */
    DUTY_OPEN,  /* read the job's tables from the store, and begin */
    DUTY_ADVANCE,
    DUTY_ASK,
    DUTY_ASK_WHOLE,
};

struct reader {
    struct caller caller;
    Lloyd__ReadLabels request;
};

/* Whose copy of a shard the run's replies have come from. */
struct provenance {
    enum {
        FROM_NONE,
        FROM_ONE,
        FROM_SEVERAL
    } from;
    uint64_t worker; /* the latest */
};

struct run {
    struct task task;
    uint64_t id, job_id;
    struct job *job; /* NULL once it has ended */
    struct dataset *dataset;
    struct plan plan;              /* empty while it has none that holds */
    struct provenance *provenance; /* for each shard */
    struct {
        size_t shard; /* those before it have passed */
        bool asked;
    } audit;
    struct memo survey; /* its own, until it has a result */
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
    struct buffer *start, *request, *answer, *checkpoint;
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

/* Tells how far the task has come, if it is a long one. */
void run_read_meter(struct master *master, const struct run *run);

/* Does nothing unless the run is idle and has a plan. */
void run_serve_next_reader(struct master *master, struct run *run);

/* Passes on the result, if it has one, its job is durable and its audit is over. */
void run_offer_result(struct master *master, struct run *run);

/* A part has replied for the first time under this plan. */
void run_note_sources(struct run *run, size_t part);

/* A fit's last step checks the copies that it reads. This has the workers check those that were
 * read under earlier plans, a shard at a time. Call it until it returns true. */
bool run_audit(struct master *master, struct run *run);

/* If the request is the run's first and the dataset remembers its replies, gives them to the round.
 * If it does not, the run keeps the request, to go with the replies that will come. */
bool run_recall_survey(const struct master *master, struct run *run);

/* Every part has replied to a step. */
void run_note_survey(struct run *run);

/* Only a result shows that the survey came from copies that were whole. */
void run_remember_survey(const struct master *master, struct run *run);
