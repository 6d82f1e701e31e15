#include "client/embedded/embedded.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "master/master.h"
#include "worker/worker.h"

struct host {
    struct worker *worker;
    struct vault *vault;
    char name[sizeof "4294967295"];
};

struct embedded {
    struct switchboard *switchboard;
    struct store *store;
    struct master *master;
    struct pool *own_pool;
    size_t in_use; /* bytes, before it started */
    unsigned worker_count;
    struct host hosts[];
};

/* Gives each worker an equal run of the rows. A run that spans parts is a shard in each. */
static void lend_rows(struct embedded *embedded, const struct table *parts, size_t part_count)
{
    struct shape shape = tables_shape(parts, part_count);
    const size_t share = divide_up(shape.rows, embedded->worker_count);
    size_t *shard_rows = alloc_array(part_count + embedded->worker_count, sizeof *shard_rows);
    size_t shards = 0, offset = 0;
    for (const struct table *part = parts; part < parts + part_count; part++)
        for (size_t first = 0, rows = 0; first < part->rows; first += rows, offset += rows) {
            rows = shard_rows[shards++] = MIN(part->rows - first, share - offset % share);
            const struct table shard = table_slice(part, first, rows);
            vault_lend(embedded->hosts[offset / share].vault, EMBEDDED_DATASET, offset, &shard);
        }
    const uint64_t dataset =
        master_expect_dataset(embedded->master, EMBEDDED_DATASET_NAME, shape, shard_rows, shards);
    assert(dataset == EMBEDDED_DATASET);
    free(shard_rows);
}

/* A worker's share of what the process has left of so much. Mapped rows can be paged out. */
static size_t share_of(const struct embedded *embedded, size_t memory)
{
    return MAX((memory - MIN(embedded->in_use, memory)) / embedded->worker_count, 1);
}

static bool open_master(struct embedded *embedded, struct engine engine, struct error *error)
{
    const struct master_options master = {.store = embedded->store,
                                          .memory = memory_size(),
                                          .thrift = share_of(embedded, memory_for_work()),
                                          .is_embedded = true,
                                          .patience = MASTER_DEFAULT_PATIENCE,
                                          .engine = engine};
    embedded->master = master_open(&master, error);
    return embedded->master != NULL;
}

static bool open_worker(struct embedded *embedded, unsigned number, struct engine engine,
                        struct error *error)
{
    struct host *host = &embedded->hosts[number - 1];
    snprintf(host->name, sizeof host->name, "%u", number);
    const struct worker_options worker = {.name = host->name,
                                          .id = number,
                                          .memory = share_of(embedded, memory_size()),
                                          .memory_is_limit = memory_is_limited(),
                                          .engine = engine,
                                          .vault = host->vault};
    host->worker = worker_open(&worker, error);
    return host->worker != NULL;
}

static bool open_cores(struct embedded *embedded, const struct table *parts, size_t part_count,
                       const struct embedded_options *options, struct error *error)
{
    const struct engine engine = {.kernel = kernel_choose(error), .pool = options->pool};
    if (!engine.kernel || !open_master(embedded, engine, error))
        return false;
    lend_rows(embedded, parts, part_count);
    struct core *cores[1 + EMBEDDED_MAX_WORKERS] = {master_core(embedded->master)};
    for (unsigned w = 0; w < embedded->worker_count; w++) {
        if (!open_worker(embedded, w + 1, engine, error))
            return false;
        cores[1 + w] = worker_core(embedded->hosts[w].worker);
    }
    embedded->switchboard = switchboard_start(cores, 1 + embedded->worker_count);
    return true;
}

struct embedded *embedded_start(const struct table *parts, size_t part_count,
                                const struct embedded_options *options, struct error *error)
{
    assert(options->workers >= 1 && options->workers <= EMBEDDED_MAX_WORKERS);
    struct embedded *embedded =
        alloc_zeroed(1, sizeof *embedded + options->workers * sizeof(struct host));
    embedded->in_use = memory_in_use();
    embedded->store = store_in_memory();
    embedded->worker_count = options->workers;
    for (unsigned w = 0; w < embedded->worker_count; w++)
        embedded->hosts[w].vault = vault_in_memory();
    if (open_cores(embedded, parts, part_count, options, error))
        return embedded;
    embedded_stop(embedded);
    return NULL;
}

struct embedded *embedded_start_on(const struct table *rows, unsigned threads, struct error *error)
{
    if (!table_check(rows, error))
        return NULL;
    alloc_keep_some_freed();
    struct pool *pool = pool_new(threads ? threads : pool_default_threads());
    struct embedded *embedded =
        embedded_start(rows, 1, &(struct embedded_options){.workers = 1, .pool = pool}, error);
    if (embedded)
        embedded->own_pool = pool;
    else
        pool_free(pool);
    return embedded;
}

struct switchboard *embedded_switchboard(const struct embedded *embedded)
{
    return embedded->switchboard;
}

void embedded_stop(struct embedded *embedded)
{
    if (!embedded)
        return;
    if (embedded->switchboard)
        switchboard_stop(embedded->switchboard);
    master_free(embedded->master);
    embedded->store->close(embedded->store);
    for (struct host *host = embedded->hosts; host < embedded->hosts + embedded->worker_count;
         host++) {
        worker_free(host->worker);
        host->vault->close(host->vault);
    }
    pool_free(embedded->own_pool);
    free(embedded);
}
