/* The master's core: it places datasets on the workers, and drives fits over them for its clients.
 * It never holds a dataset. */
#pragma once

#include "common/engine/view.h"
#include "common/wire/core.h"
#include "common/wire/tables.h"

enum master_port {
    MASTER_PORT_CLIENTS,
    MASTER_PORT_WORKERS,
};

struct master_options {
    uint64_t id;          /* tells this master's shards from another's */
    size_t memory;        /* the machine's, to refuse jobs that cannot fit */
    struct engine engine; /* whose pool is borrowed */
};

struct master;

struct master *master_new(const struct master_options *options);

/* Only after every task has come back. Accepts NULL. */
void master_free(struct master *master);

struct core *master_core(struct master *master);

/* Before the first event: tells of a dataset whose shards workers will bring, and which any client
 * may use. The shards have these numbers of rows, in order. Returns its id. */
uint64_t master_expect_dataset(struct master *master, struct shape shape, const size_t *shard_rows,
                               size_t shard_count);
