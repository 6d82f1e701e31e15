/* What the parts of the master's core share. Everything here runs on the core's thread. */
#pragma once

#include <sys/queue.h>

#include "master/master.h"
#include "proto/api.pb-c.h"
#include "proto/steps.pb-c.h"

/* Deadlines come a second apart. Waits are counted in them and not in seconds, so that a master
 * that was itself stalled gives up on nobody. */
#define TICK_SECONDS 1.0
#define PATIENCE_TICKS 10

/* A connected client or worker. */
struct contact {
    struct peer peer;
    char *name;            /* of a worker */
    unsigned silent_ticks; /* of a worker */
    LIST_ENTRY(contact) link;
};

struct dataset_shard {
    uint64_t offset, rows;
    struct contact *holder; /* NULL until a worker brings it */
    bool stored;
};

struct dataset {
    uint64_t id;
    struct contact *owner; /* NULL if it was expected */
    struct shape shape;
    struct dataset_shard *shards; /* in row order */
    size_t shard_count, shard_capacity;
    uint64_t rows_stored;
    unsigned in_flight;
    bool announced; /* to its owner, which waits until there is a worker */
    unsigned waited_ticks;
    LIST_ENTRY(dataset) link;
};

struct job;

struct master {
    struct core core;
    struct master_options options;
    LIST_HEAD(, contact) contacts;
    LIST_HEAD(, dataset) datasets;
    LIST_HEAD(, job) jobs;
    uint64_t last_dataset, last_job;
    bool roll_call_due; /* something has ended */

    /* While an event is handled: */
    double now;
    struct outbox *outbox;
};

/* --- peers.c --- */

struct contact *contact_find(const struct master *master, struct peer peer);
struct contact *contact_add(struct master *master, struct peer peer, const char *name);

/* Ends the jobs and datasets that depend on it, and frees it. */
void contact_remove(struct master *master, struct contact *contact, const char *reason);

size_t contacts_count_workers(const struct master *master);
void contacts_tick(struct master *master);

/* Each begins a head and returns the chosen kind, to be filled in before send_draft(). */
void *draft_for_client(struct draft *draft, Lloyd__ClientReply__KindCase kind);
void *draft_for_worker(struct draft *draft, Lloyd__MasterMessage__KindCase kind);
void send_draft(struct master *master, const struct contact *to, struct draft *draft,
                struct buffer *body);

/* `place` may be NULL. */
void send_failure(struct master *master, const struct contact *client, const struct error *error,
                  Lloyd__Failure__Place *place);

void send_roll_call(struct master *master, const struct contact *worker);
void send_roll_call_to_all(struct master *master);

/* --- datasets.c. Requests fail with an error for the client. --- */

struct dataset *dataset_find(const struct master *master, uint64_t id, const struct contact *client,
                             struct error *error);
bool dataset_create(struct master *master, struct contact *client, const Lloyd__Shape *shape,
                    struct error *error);
bool dataset_append(struct master *master, struct contact *client, const Lloyd__AppendRows *request,
                    struct buffer *rows, struct error *error);
void dataset_on_stored(struct master *master, const struct contact *worker,
                       const Lloyd__ShardStored *reply);

/* Notes the shards that a worker has brought. */
void datasets_on_hello(struct master *master, struct contact *worker, const Lloyd__Hello *hello);

/* Drops the datasets that the contact owns or has a shard of, and tells their other owners why. */
void datasets_on_lost(struct master *master, const struct contact *lost, const struct error *why);
size_t datasets_list(const struct master *master, uint64_t *ids); /* like jobs_list() */
void datasets_tick(struct master *master);
void datasets_free(struct master *master);

/* --- jobs.c --- */

bool job_submit(struct master *master, struct contact *client, const Lloyd__Fit *request,
                struct buffer *start, struct error *error);
bool job_read_labels(struct master *master, const struct contact *client,
                     const Lloyd__ReadLabels *request, struct error *error);
void job_on_reply(struct master *master, const struct contact *worker,
                  const Lloyd__StepReply *reply, struct buffer *output);
void job_on_task_done(struct master *master, struct task *task);

/* Starts the jobs whose datasets have become whole. */
void jobs_start_ready(struct master *master);

void jobs_end_of_client(struct master *master, const struct contact *client);

/* Tells the clients why, unless they own the dataset or `why` is NULL. */
void jobs_end_on_dataset(struct master *master, const struct dataset *dataset,
                         const struct error *why);

/* Fills `ids`, unless it is NULL, with those of the jobs that have not ended. Returns how many. */
size_t jobs_list(const struct master *master, uint64_t *ids);

/* The one place where jobs are freed: ended, and with no task out. */
void jobs_reap(struct master *master);
