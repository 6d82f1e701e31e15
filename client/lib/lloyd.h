/* liblloyd: k-means from C, on a lloyd cluster or within the process.
 * Build with `pkg-config --cflags --libs lloyd`.
 *
 * Calls block. One that fails returns false or NULL, and fills the caller's `error`. If the master
 * is lost, a call gives it a minute to come back and then goes on. A client is for one thread at a
 * time, and not for use across fork(). Arguments are only borrowed for the length of a call, unless
 * stated. Running out of memory ends the process. */
#ifndef LLOYD_H
#define LLOYD_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum lloyd_failure {
    LLOYD_FAILED = 1,      /* the work could not be finished, or was cancelled */
    LLOYD_BAD_INPUT = 2,   /* trying again will not help */
    LLOYD_UNREACHABLE = 3, /* no master answers, or it refused the key */
};

struct lloyd_error {
    enum lloyd_failure kind;
    char message[768]; /* for a person */
};

enum lloyd_type {
    LLOYD_FLOAT,
    LLOYD_DOUBLE
};

struct lloyd_table {
    enum lloyd_type type;
    size_t rows, columns;
    const void *values; /* row after row */
    /* Both NULL in a dense table. In a sparse one, row r is values[offsets[r]] up to
     * values[offsets[r + 1]], and `indices` has their columns, from 0 and ascending. */
    const uint64_t *offsets;
    const uint32_t *indices;
    const double *weights; /* one for each row, or NULL */
};

/* --- Connecting --- */

struct lloyd_options {
    const char *master;           /* ipc://PATH or tcp://HOST:PORT */
    const char *key, *master_key; /* for tcp://, the paths of a .key and of the master's .pub */
    /* NULL, or a flag that outlives the client. Once a signal handler sets it, calls fail promptly,
     * and all that is left to do is lloyd_cancel() and lloyd_close(). */
    const volatile sig_atomic_t *interrupted;

    /* In place of a master: a cluster within this process, which borrows these rows' arrays until
     * lloyd_close(), as the dataset LLOYD_ROWS. It stores nothing, and works while a call waits. */
    const struct lloyd_table *rows;
    unsigned threads; /* for that cluster; 0 is one for each processor */
};

#define LLOYD_ROWS "rows"

struct lloyd_client;

struct lloyd_client *lloyd_open(const struct lloyd_options *options, struct lloyd_error *error);

/* A master's datasets stay, and its jobs go on. Accepts NULL. */
void lloyd_close(struct lloyd_client *client);

/* --- Datasets --- */

/* Returns once the rows are on the workers' disks. A name has up to 64 letters, digits, '.', '_'
 * and '-', and must not be taken. */
bool lloyd_add_dataset(struct lloyd_client *client, const char *name,
                       const struct lloyd_table *rows, struct lloyd_error *error);
bool lloyd_remove_dataset(struct lloyd_client *client, const char *name, struct lloyd_error *error);

/* --- Jobs --- */

enum lloyd_init {
    LLOYD_AUTO,
    LLOYD_FIRST,
    LLOYD_RANDOM,
    LLOYD_PLUSPLUS,
    LLOYD_PARALLEL
};
enum lloyd_metric {
    LLOYD_EUCLIDEAN,
    LLOYD_COSINE,
    LLOYD_MANHATTAN,
    LLOYD_CHEBYSHEV
};

/* The members mean what the options of `lloyd fit` do. */
struct lloyd_fit {
    uint64_t k;
    enum lloyd_init init;
    enum lloyd_metric metric;
    uint64_t seed, restarts, max_iterations;
    double tolerance;
    const struct lloyd_table *start; /* k centres to start from, or NULL */
    uint64_t sample;                 /* 0 trains on all rows */
    bool refine;
    bool predict; /* only labels the rows with `start`, whose centres may outnumber them */
};

/* Start from this, and change what you need. */
struct lloyd_fit lloyd_default_fit(uint64_t k);

/* Queues a job on a dataset, whoever added it, and sets its id. Any client may use that id. */
bool lloyd_submit(struct lloyd_client *client, const char *dataset, const struct lloyd_fit *fit,
                  uint64_t *job, struct lloyd_error *error);
bool lloyd_cancel(struct lloyd_client *client, uint64_t job, struct lloyd_error *error);

/* It owns all that it points to. */
struct lloyd_result {
    /* Doubles, and sparse if the dataset is. With too few distinct rows there are fewer than k. */
    struct lloyd_table centroids;
    const uint64_t *sizes; /* the rows in each cluster */
    uint64_t rows, iterations;
    double cost;
    bool converged;
    const char *const *warnings;
    size_t warning_count;
};

/* Follows a job to its end. Release the result with lloyd_free_result(), which accepts NULL. */
struct lloyd_result *lloyd_wait(struct lloyd_client *client, uint64_t job,
                                struct lloyd_error *error);
void lloyd_free_result(struct lloyd_result *result);

/* Fills `labels` with the cluster of each of the result's `rows`, or -1 for a row that was skipped.
 * They are computed on demand, so the dataset must still be there. */
bool lloyd_read_labels(struct lloyd_client *client, const struct lloyd_result *result,
                       int32_t *labels, struct lloyd_error *error);

#ifdef __cplusplus
}
#endif

#endif
