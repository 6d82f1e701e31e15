/* A whole cluster inside its client's process: the real master and workers, with no socket and no
 * state on disk. It is cheap enough to start for each job. */
#pragma once

#include "client/embedded/switchboard.h"
#include "common/base/error.h"
#include "common/base/pool.h"
#include "common/table/table.h"

/* The id and the name under which the master knows the tables. */
#define EMBEDDED_DATASET 1
#define EMBEDDED_DATASET_NAME "rows"
#define EMBEDDED_MAX_WORKERS 256

struct embedded;

struct embedded_options {
    uint64_t workers;
    struct pool *pool; /* borrowed; the master and the workers take turns with it */
};

/* The workers borrow `parts`, tables of one type, layout and width, until embedded_stop().
 * Its jobs keep the whole process within memory_for_work() if they can. Only those that need more
 * than memory_size() are refused. */
struct embedded *embedded_start(const struct table *parts, size_t part_count,
                                const struct embedded_options *options, struct error *error);

/* The same for a library's caller: checks the table, and starts one worker with a pool of its own.
 * 0 threads is one for each processor. */
struct embedded *embedded_start_on(const struct table *rows, unsigned threads, struct error *error);

/* The way to its master. */
struct switchboard *embedded_switchboard(const struct embedded *embedded);

/* Abandons running work, and waits for it to end. Accepts NULL. */
void embedded_stop(struct embedded *embedded);
