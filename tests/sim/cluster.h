/* A whole fit on the real master and worker cores, in one thread, in a simulated world. */
#pragma once

#include "common/engine/view/view.h"
#include "proto/api.pb-c.h"
#include "tests/sim/data.h"
#include "worker/vault/files.h"

struct cluster_plan {
    dice_t dice;
    size_t workers, shards; /* the shards get random sizes */
    struct engine engine;
    /* Messages are lost, late and repeated, daemons crash and freeze, and shards vanish. The rows
     * are then uploaded, and afterwards must leave nothing behind. Otherwise they are lent. */
    bool faults;
    size_t memory;             /* of each daemon, or 0 for the machine's */
    const struct files *files; /* that the workers may import, or NULL */
};

/* How often each thing happened. */
struct mishaps {
    size_t master_crashes, worker_crashes, freezes, shards_lost, rebuilds, checkpoints_read;
    size_t coresets, breaths_on_workers; /* that the user heard of */
};

struct outcome {
    struct table centres, labels;
    double cost;
    uint64_t iterations;
    uint64_t details; /* a hash of the rest of the result, such as what explains it */
    bool converged;
    struct error error;
    struct mishaps mishaps;
};

/* One worker, no faults and no shortcuts. */
struct cluster_plan plain_plan(void);
Lloyd__Fit any_request(dice_t *dice, size_t rows, size_t most_k);

/* `start` may be NULL. */
struct outcome cluster_fit(struct cluster_plan plan, const struct table *rows,
                           const struct table *start, Lloyd__Fit request);

/* Names the first thing in which they differ, or returns NULL. */
const char *outcome_difference(const struct outcome *a, const struct outcome *b);
void outcome_free(struct outcome *outcome);
