/* A whole cluster inside the CLI's process: the real master and workers, on a thread of their own,
 * over inproc:// and with no state on disk. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/table/table.h"

#define EMBEDDED_ENDPOINT "inproc://clients"
#define EMBEDDED_DATASET 1 /* the id under which the master knows the tables */
#define EMBEDDED_MAX_WORKERS 256

struct embedded;

struct embedded_options {
    uint64_t workers;
    uint64_t threads; /* per worker; 0 shares out the processors */
    size_t memory;    /* per worker; a job that needs more runs without what only buys speed */
};

/* The workers borrow `parts`, tables of one type, layout and width, until embedded_stop(). */
struct embedded *embedded_start(const struct table *parts, size_t part_count,
                                const struct embedded_options *options, struct error *error);

/* For client_open(). Close the client before stopping the cluster. */
void *embedded_zmq_context(const struct embedded *embedded);

/* Abandons running work, and waits for the threads. Accepts NULL. */
void embedded_stop(struct embedded *embedded);
