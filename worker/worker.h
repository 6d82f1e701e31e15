/* The worker's core: it owns shards and answers the master's step requests. It has one port, which
 * dials the master. */
#pragma once

#include "common/engine/view.h"
#include "common/wire/core.h"

struct worker;

/* Copies the name. Borrows the engine's pool. */
struct worker *worker_new(const char *name, const struct engine *engine);

/* Only after every task has come back. Accepts NULL. */
void worker_free(struct worker *worker);

struct core *worker_core(struct worker *worker);

/* Before the first event: gives the worker a shard, whose rows it borrows. */
void worker_lend_shard(struct worker *worker, uint64_t dataset, const struct shard *shard);
