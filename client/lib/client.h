/* The C client: blocking calls on one connection to a master.
 *
 * A client is for one thread at a time. What it uploads and the jobs that it starts last until
 * client_close(). Arguments are borrowed for the length of the call. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/table/table.h"

struct client;

enum init_method {
    INIT_AUTO,
    INIT_FIRST,
    INIT_RANDOM,
    INIT_PLUSPLUS,
    INIT_PARALLEL,
};

enum empty_rule {
    EMPTY_RELOCATE,
    EMPTY_DROP,
};

/* The master checks these, and refuses impossible ones with ERROR_INPUT. */
struct fit_options {
    uint64_t k;
    enum init_method init;
    double oversampling;
    uint64_t rounds;
    const struct table *start; /* k rows of floats or doubles in either layout, or NULL */
    uint64_t seed, max_iterations;
    double tolerance;
    enum empty_rule empty;
    bool every_step;     /* report each step, not just a few a second */
    bool want_labels;    /* fetch fit_result.labels */
    bool want_distances; /* and fit_result.distances */
};

enum fit_phase {
    PHASE_SURVEY,
    PHASE_INIT,
    PHASE_LLOYD,
};

/* A step that has finished. */
struct fit_progress {
    enum fit_phase phase;
    const char *step;     /* "step2Local", "lloydPass", ... */
    const char *method;   /* oneDAL's name, such as "parallelPlusDense"; "" outside PHASE_INIT */
    uint64_t done, total; /* centres, rounds or iterations of this phase; it may end sooner */
    int64_t changed;      /* rows that changed cluster, or -1 if the step does not know */
    double cost;          /* the error or the cost, or NaN if the step does not know */
    double seconds;       /* since the job began */
};

struct fit_result {
    uint64_t rows;
    struct table centroids; /* doubles; sparse if the data is; may have fewer rows than k */
    uint64_t *sizes;
    double cost;
    uint64_t iterations;
    bool converged;
    char *method; /* oneDAL's name for the initialisation, or "given" */
    double init_seconds, lloyd_seconds;
    char **warnings;
    size_t warning_count;
    int32_t *labels;
    double *distances; /* Euclidean, from each row to its centroid */
    /* Set when the fit is refused for one value in the data. The error's message then has the cause
     * alone, and the caller, who knows the files, adds the place. Both count from 0. */
    bool has_bad_value;
    uint64_t bad_row, bad_column;
};

typedef void fit_progress_fn(void *context, const struct fit_progress *progress);

/* Everything but k has its default. */
struct fit_options fit_default_options(void);

/* Waits a few seconds for the master to answer. `zmq_context` is borrowed, and needed only for an
 * inproc:// endpoint; otherwise pass NULL. Once a signal handler sets `*interrupted`, which may be
 * NULL, every call fails promptly. */
struct client *client_open(void *zmq_context, const char *endpoint,
                           const volatile sig_atomic_t *interrupted, struct error *error);

/* Cancels this client's jobs and drops its datasets. Accepts NULL. */
void client_close(struct client *client);

/* Streams tables of one type, layout and width to the workers as a dataset. `progress` may be
 * NULL, and is told how many rows have arrived. */
bool client_upload(struct client *client, const struct table *parts, size_t part_count,
                   void (*progress)(void *context, uint64_t rows), void *context, uint64_t *dataset,
                   struct error *error);

/* Runs a fit to its end. `progress` may be NULL. Free the result even after a failure. */
bool client_fit(struct client *client, uint64_t dataset, const struct fit_options *options,
                fit_progress_fn *progress, void *context, struct fit_result *result,
                struct error *error);

void fit_result_free(struct fit_result *result);
