/* Which worker serves which shards in a run, and the memory that it sets aside for that. */
#pragma once

#include "master/fit/round.h"
#include "master/jobs/budget.h"

struct assignee {
    struct node *node;
    struct allowance memory;
    bool awaited, has_replied;
    struct retry retry;
};

/* A zeroed plan has no parts. */
struct plan {
    struct assignee *assignees; /* for each part */
    size_t part_count;
    struct placed_shard *shards; /* until a round takes them over */
    uint64_t shortfall;          /* of all the parts */
    size_t for_master;           /* as in struct engine */
};

enum prospect {
    PLAN_READY,
    PLAN_LACKS_MEMORY, /* until other runs end */
    PLAN_LACKS_WORKER, /* for a shard, or to share the load */
    PLAN_IMPOSSIBLE,
};

/* Shares the shards out among their holders, by threads. Unless the plan is ready it is left empty,
 * and `obstacle` says why. */
enum prospect plan_make(struct plan *plan, const struct master *master,
                        const struct dataset *dataset, const Lloyd__JobRecord *job,
                        struct error *obstacle);

/* Only the wait for a worker counts against the master's patience. */
bool plan_is_worth_waiting(const struct master *master, enum prospect prospect,
                           unsigned *waited_ticks, struct error *obstacle);

void plan_reserve(struct plan *plan, const struct master *master);

/* For the job's result, or NULL. The caller frees it. */
char *plan_warning(const struct plan *plan);

/* Gives back the memory, if it was `reserved`. */
void plan_free(struct plan *plan, bool reserved);
