/* The catalogue of datasets, and their shards. */
#pragma once

#include "master/base/journal.h"
#include "master/base/nodes.h"
#include "master/data/memo.h"

#define MOST_REPLICAS 8

struct dataset_shard {
    uint64_t offset, rows, bytes, checksum;
    /* Connected workers only. There is room for copies that are on their way out. */
    struct node *holders[2 * MOST_REPLICAS];
    unsigned holder_count;
    const struct node *voucher; /* the holder that last showed its copy to be whole, or NULL */
    double vouched;             /* and when */
};

enum dataset_state {
    DATASET_RESERVING, /* its id is being made durable */
    DATASET_RESERVED,  /* and now it needs a worker */
    DATASET_FILLING,
    DATASET_SEALING,
    DATASET_COMPLETE,
    DATASET_REMOVING, /* workers keep it until that is durable */
};

struct dataset {
    uint64_t id;
    enum dataset_state state;
    char *name; /* empty if it is temporary */
    struct shape shape;
    unsigned replicas;
    struct arena arena;
    Lloyd__Schema *schema;
    struct dataset_shard *shards; /* in row order */
    size_t shard_count, shard_capacity;
    struct memo survey_to_fit, survey_to_predict; /* the latest of each */

    struct caller owner;   /* who made it, and waits for it until it is complete */
    bool owned, permanent; /* it has no owner after a restart or a lost connection */
    bool claimed;          /* by a job */
    unsigned waited_ticks;
    uint64_t rows_stored;  /* while it is uploaded */
    struct attach *attach; /* while it is attached */
    TAILQ_ENTRY(dataset) link;
};

/* In any state. */
struct dataset *dataset_by_id(const struct master *master, uint64_t id);
struct dataset *dataset_named(const struct master *master, const char *name, struct error *error);

/* Only a complete one. */
struct dataset *dataset_to_use(const struct master *master, uint64_t id, struct error *error);

/* Once it is FILLING, it is handed to uploads.c or, if it has an `attach`, to attach.c. */
struct dataset *dataset_begin(struct master *master, struct caller caller, const char *name,
                              unsigned replicas, struct error *error);

/* Makes it durable. `done` gets it as its subject, and must call dataset_sealed(). */
void dataset_seal(struct master *master, struct dataset *dataset, entry_done_fn *done,
                  struct caller caller);

/* Returns it, or NULL after telling the caller what went wrong. */
struct dataset *dataset_sealed(struct master *master, const struct entry *entry,
                               const struct error *error);

/* Gives up on one that is not complete, and tells its owner why. */
void dataset_abandon(struct master *master, struct dataset *dataset, const struct error *why);

/* The place of the first shard that starts at or after a row. */
size_t dataset_place(const struct dataset *dataset, uint64_t row);
struct dataset_shard *dataset_shard_at(const struct dataset *dataset, uint64_t offset);
struct dataset_shard *dataset_add_shard(struct dataset *dataset, const Lloyd__Shard *shard);
Lloyd__Shard *dataset_wire_shard(const struct dataset *dataset, const struct dataset_shard *shard,
                                 struct arena *arena);

/* How many values its rows hold. Sparse ones are counted from the shards' bytes, so ids add some.
 */
uint64_t dataset_stored(const struct dataset *dataset);

Lloyd__DatasetInfo *dataset_describe(const struct master *master, const struct dataset *dataset,
                                     struct arena *arena);
void datasets_list(struct master *master, struct caller caller);
bool dataset_show(struct master *master, struct caller caller, const char *name,
                  struct error *error);

/* For a job. A temporary dataset that has lost its owner now belongs to the job's client. */
void dataset_claim(struct dataset *dataset, struct caller caller);

/* The caller frees the ids. */
uint64_t *datasets_living(const struct master *master, size_t *count);

record_fn dataset_load;

/* The workers drop its shards at the next roll call. */
void dataset_free(struct master *master, struct dataset *dataset);
void datasets_free(struct master *master);
