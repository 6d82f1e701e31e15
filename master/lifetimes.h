/* When a dataset starts to fill and when it goes, which its client, the workers and the jobs
 * decide. */
#pragma once

#include "master/base/state.h"

bool dataset_remove(struct master *master, struct caller caller, const char *name,
                    struct error *error);

/* A temporary dataset that has had no job yet waits a while for a client that left without a
 * goodbye. */
void datasets_on_client_lost(struct master *master, struct peer client);

/* Starts those that were waiting for a worker, and drops the temporary ones that nothing needs. */
void datasets_review(struct master *master);
void datasets_tick(struct master *master);
