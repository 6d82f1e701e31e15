/* Which worker serves which shards in a run, and the memory that it sets aside for that. */
#pragma once

#include "master/data/datasets.h"
#include "master/fit/round.h"
#include "proto/records.pb-c.h"

struct assignee {
    struct node *node;
    uint64_t needed, for_speed; /* bytes */
    uint64_t doubt;             /* what an embedded worker may need besides, at worst */
    bool awaited, has_replied;
    struct retry retry;
};

/* A zeroed plan has no parts. */
struct plan {
    struct assignee *assignees; /* for each part */
    size_t part_count;
    struct placed_shard *shards; /* until a round takes them over */
    uint64_t shortfall;          /* by how much its needs may exceed the master's thrift */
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

/* Gives back the memory, if it was `reserved`. */
void plan_free(struct plan *plan, bool reserved);

/* Refuses a job that the known workers could not fit however it were shared out. */
bool plan_could_fit(const struct master *master, const struct dataset *dataset,
                    const Lloyd__JobRecord *job, struct error *error);
