/* The real master and worker cores in one thread, over a simulated network. */
#pragma once

#include "common/engine/view.h"
#include "proto/api.pb-c.h"
#include "tests/sim/data.h"

struct cluster_plan {
    dice_t dice;
    size_t workers, shards; /* the shards get random sizes and holders */
    struct engine engine;
    /* Messages and tasks finish in any order, step messages come twice, and workers forget. */
    bool faults;
};

struct outcome {
    struct table centres, labels;
    double cost;
    uint64_t iterations;
    bool converged;
    struct error error;
    size_t rebuilds; /* how often a worker said that it lacked its state */
};

/* `start` may be NULL. */
struct outcome cluster_fit(struct cluster_plan plan, const struct table *rows,
                           const struct table *start, Lloyd__Fit request);

/* Names the first thing in which they differ, or returns NULL. */
const char *outcome_difference(const struct outcome *a, const struct outcome *b);
void outcome_free(struct outcome *outcome);
