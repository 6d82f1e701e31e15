/* The C client: blocking calls on one connection to a master. api.proto describes the messages.
 * The CLI uses it as it is, and other programs through lloyd.h.
 *
 * A client is for one thread at a time. Arguments are borrowed for the length of the call, and a
 * message that is returned lives in the caller's arena. A master that is lost is given a
 * minute to come back, and the call then goes on; only removing and forgetting fail instead. */
#pragma once

#include <signal.h>

#include "common/base/arena.h"
#include "common/format/input.h"
#include "proto/api.pb-c.h"

struct client;
struct switchboard;

/* What happens during a call. Any of the functions may be NULL. */
struct client_listener {
    void (*on_upload)(void *context, uint64_t rows, uint64_t total);
    void (*on_progress)(void *context, const Lloyd__Progress *progress);
    void (*on_loss)(void *context, const char *why); /* once for each wait for the master */
    void *context;
};

/* What these point to is borrowed until client_close(). */
struct client_options {
    const char *endpoint;
    struct switchboard *switchboard; /* of an embedded cluster, in place of an endpoint */
    const char *key, *master_key;    /* files, for tcp:// */
    /* Once a signal handler sets this, calls fail promptly. A submit and a cancel still get a
     * moment for their answers, so that no job is left behind. May be NULL. */
    const volatile sig_atomic_t *interrupted;
    struct client_listener listener;
};

/* Waits a few seconds for the master to answer. */
struct client *client_open(const struct client_options *options, struct error *error);

/* Jobs go on, but an unfinished upload is dropped. Accepts NULL. */
void client_close(struct client *client);

/* --- Datasets --- */

/* Streams the rows to the workers, and sets the dataset's id. With "" as its name it is temporary,
 * and with 0 `replicas` the master chooses. */
bool client_add_dataset(struct client *client, const char *name, unsigned replicas,
                        const struct input *input, uint64_t *dataset, struct error *error);
/* The same for tables that follow one another. It fills in the head's shape. */
bool client_add_tables(struct client *client, Lloyd__CreateDataset head, const struct table *parts,
                       size_t count, uint64_t *dataset, struct error *error);
/* The same for one table, as a temporary dataset. */
bool client_add_rows(struct client *client, const struct table *rows, uint64_t *dataset,
                     struct error *error);
Lloyd__DatasetInfo *client_attach_dataset(struct client *client,
                                          const Lloyd__AttachDataset *request, struct arena *arena,
                                          struct error *error);
Lloyd__DatasetList *client_list_datasets(struct client *client, struct arena *arena,
                                         struct error *error);
Lloyd__DatasetInfo *client_show_dataset(struct client *client, const char *name,
                                        struct arena *arena, struct error *error);
bool client_remove_dataset(struct client *client, const char *name, struct error *error);

/* --- Jobs --- */

/* A zeroed one is empty. */
struct fit_result {
    const Lloyd__FitDone *done;
    struct table centroids; /* doubles; sparse if the data is; may have fewer rows than k */
    uint64_t *sizes;
    struct table centres, means, factors; /* as in FitDone.Result; each may have no rows */
    struct table spreads, sample; /* likewise, and with no rows unless the fit was explained */
    int32_t *sample_labels;
    /* Set when the job failed on one value. The error then has the cause alone. */
    const Lloyd__Failure__Place *bad_value;
    struct arena arena; /* owns all of the above */
};

/* Everything but the dataset and k has its default. */
Lloyd__Fit client_default_fit(void);

/* Chooses the token. `start` is k rows of floats or doubles in either layout, or NULL. */
Lloyd__JobInfo *client_submit(struct client *client, Lloyd__Submit request,
                              const struct table *start, struct arena *arena, struct error *error);

/* Follows a job to its end. Free the result's arena even after a failure. */
bool client_wait(struct client *client, uint64_t job, bool every_step, struct fit_result *result,
                 struct error *error);

/* Is lent the next rows' labels, a column of INT32, and their distances or NULL. */
typedef bool labels_fn(void *context, const struct table *labels, const double *distances,
                       struct error *error);

/* Passes on all of a finished job's labels, in order. `in_full` adds the distances and any ids. */
bool client_read_labels(struct client *client, const Lloyd__FitDone *done, bool in_full,
                        labels_fn *take, void *context, struct error *error);

/* Says that no more labels are wanted. It only saves the cluster a wait, so it cannot fail. */
void client_release_job(struct client *client, uint64_t job);

/* Asks for a finished job to be removed, and does not wait to hear whether it was. */
void client_discard_job(struct client *client, uint64_t job);

Lloyd__JobList *client_list_jobs(struct client *client, struct arena *arena, struct error *error);
Lloyd__JobInfo *client_show_job(struct client *client, uint64_t job, struct arena *arena,
                                struct error *error);
Lloyd__JobInfo *client_stop_job(struct client *client, uint64_t job, struct arena *arena,
                                struct error *error);
Lloyd__JobInfo *client_cancel_job(struct client *client, uint64_t job, struct arena *arena,
                                  struct error *error);
bool client_remove_job(struct client *client, uint64_t job, struct error *error);

/* --- The cluster --- */

Lloyd__Status *client_status(struct client *client, struct arena *arena, struct error *error);
bool client_drain_worker(struct client *client, const char *name, struct error *error);
bool client_forget_worker(struct client *client, const char *name, struct error *error);
