/* Step requests: each run's are done one at a time, and a repeat is answered from memory. */
#pragma once

#include "worker/state.h"

/* Takes over the arena that the head is in. */
void request_take(struct worker *worker, const Lloyd__StepRequest *head, struct arena *arena,
                  struct buffer *input);

/* Returns false if the task is not a step. */
bool request_on_task_done(struct worker *worker, const struct task *task);

/* Ends what it has of any other run. */
void requests_keep(struct worker *worker, const Lloyd__RollCall__Living *living);
void requests_on_beat(struct worker *worker);
void requests_list_busy(const struct worker *worker, Lloyd__Heartbeat *heartbeat,
                        struct arena *arena);
void requests_free(struct worker *worker);
