/* What the parts of the worker's core share. Everything here runs on the core's thread. */
#pragma once

#include <string.h>

#include "common/base/numbers.h"
#include "worker/shards.h"
#include "worker/worker.h"

struct chore;

/* Chores that are done one at a time, in order. The first is out as a task. */
struct lane {
    struct chore *first, *last;
};

struct worker {
    struct core core;
    struct worker_options options;
    struct identity identity;
    bool joined, stopping;
    char *refusal; /* the last, so that it is logged once */
    struct shard_index shards;
    struct visit *visits;
    struct lane shard_lane, import_lane;
    size_t scrubbed; /* the place in `shards` */
    unsigned scrub_rest;
    struct outbox *outbox; /* while an event is handled */
};

/* Begins a head and returns the chosen kind, to be filled in before report_send(). */
void *report_draft(struct draft *draft, Lloyd__WorkerMessage__KindCase kind);
void report_send(struct worker *worker, struct draft *draft, struct buffer *body);

/* Nothing is alive in a NULL list. */
bool is_living(const Lloyd__RollCall__Living *living, uint64_t id);

/* --- requests.c --- */

/* Takes over the arena that the head is in. */
void request_take(struct worker *worker, const Lloyd__StepRequest *head, struct arena *arena,
                  struct buffer *input);

/* Returns false if the task is not a step. */
bool request_on_task_done(struct worker *worker, const struct task *task);
void requests_keep(struct worker *worker, const Lloyd__RollCall__Living *living);
void requests_list_busy(const struct worker *worker, Lloyd__Heartbeat *heartbeat,
                        struct arena *arena);
void requests_free(struct worker *worker);

/* --- chores.c --- */

/* Work with the vault or the files. `task.run` must touch nothing else of the worker's. */
struct chore {
    struct task task;
    void (*done)(struct worker *worker, struct chore *chore);
    const struct worker_options *options;
    struct shard_label label; /* of the shard that it is about */
    struct arena arena;
    const void *request; /* in the arena */
    void *reply;
    struct buffer *body;
    enum opening opening;
    struct error error;
    atomic_bool unwanted;
    struct chore *next;
};

/* Does nothing if the lane has such a chore for the same shard already. Shares the body. */
void chore_add(struct worker *worker, struct lane *lane, struct chore settings,
               const void *request);
void chore_on_task_done(struct worker *worker, const struct task *task);
void chores_free(struct worker *worker);

void chore_save_identity(struct worker *worker, uint64_t cluster);
void chore_store(struct worker *worker, const Lloyd__StoreShard *order, struct buffer *rows);
void chore_send(struct worker *worker, const Lloyd__Shard *shard);
void chore_check(struct worker *worker, const Lloyd__Shard *shard);
void chore_remove(struct worker *worker, uint64_t dataset, uint64_t offset);

/* Checks another shard now and then, so that damage is found while a good copy is left. */
void chores_scrub(struct worker *worker);

/* Stops offering a shard, and tells the master. */
/* Only tells the master, which may have heard it before. */
void shard_say_lost(struct worker *worker, const struct shard_label *label);
void shard_report_lost(struct worker *worker, const struct shard_label *label,
                       const struct error *why);

/* --- imports.c --- */

void import_probe(struct worker *worker, const Lloyd__Probe *order);
void import_count(struct worker *worker, const Lloyd__Count *order);
void import_files(struct worker *worker, const Lloyd__Import *order);
