/* The master's core: it places datasets on the workers, and drives fits over them for its clients.
 * It never holds a dataset. */
#pragma once

#include "common/engine/view/view.h"
#include "common/wire/core.h"
#include "common/wire/tables.h"
#include "master/store/store.h"

enum master_port {
    MASTER_PORT_CLIENTS,
    MASTER_PORT_WORKERS,
};

#define MASTER_DEFAULT_PATIENCE 300

struct master_options {
    struct store *store;  /* borrowed */
    uint64_t cluster;     /* random: its id, if the store is new */
    size_t memory;        /* to refuse jobs that cannot fit */
    bool is_embedded;     /* its own tables come out of its workers' memory */
    size_t thrift;        /* if it is: nothing is spent on speed that takes a worker beyond this */
    unsigned patience;    /* seconds that a job waits for a missing shard */
    struct engine engine; /* whose pool is borrowed */
};

struct master;

/* Reads the store, on the calling thread. */
struct master *master_open(const struct master_options *options, struct error *error);

/* Only when no task is running. Accepts NULL. */
void master_free(struct master *master);

struct core *master_core(struct master *master);

/* Before the first event: tells of a dataset whose shards workers will bring, and which lasts as
 * long as the master. The shards have these numbers of rows, in order. Returns its id. */
uint64_t master_expect_dataset(struct master *master, const char *name, struct shape shape,
                               const size_t *shard_rows, size_t shard_count);

/* Prometheus text, for the caller to free. Call it on the core's thread. */
char *master_metrics(const struct master *master);
