/* Runs: carrying a fit's requests to the workers and their replies back, through any failure.
 *
 * A job has a run while it is being fitted, and while its labels are being read. When a worker or a
 * shard goes, the run makes a new plan and asks for the same step again, whole. */
#pragma once

#include "master/jobs/jobs.h"
#include "master/jobs/plan.h"

/* Takes over a plan that is not yet reserved. With none, the run looks for its own. A
 * job that is done gets a run that only serves labels. */
void run_start(struct master *master, struct job *job, struct plan *plan);

/* Detaches it from its job. It is freed once its task has come back. */
void run_end(struct master *master, struct run *run);

/* Ends it after the current iteration. */
void run_stop(struct run *run);

bool run_read_labels(struct master *master, struct run *run, struct caller caller,
                     const Lloyd__ReadLabels *request, struct error *error);

void run_on_reply(struct master *master, const struct node *node, const Lloyd__StepReply *reply,
                  struct buffer *output);

/* A worker says that it is busy with a run's step. */
void run_on_busy(struct master *master, const struct node *node, uint64_t id);
void run_on_task_done(struct master *master, struct task *task);

/* What was computed from a damaged copy cannot be trusted, so a fit that has used it starts over.
 * One that was only about to use it makes a new plan. */
void runs_on_damage(struct master *master, const struct node *node, uint64_t dataset,
                    uint64_t offset);
void runs_on_node_lost(struct master *master, const struct node *node);

/* Lets those that lack a plan try for one, and audits go on. Returns whether any must wait for
 * memory. */
bool runs_review(struct master *master);
void runs_tick(struct master *master);

/* The caller frees the ids. */
uint64_t *runs_living(const struct master *master, size_t *count);

/* Only when no task is running. */
void runs_free(struct master *master);
