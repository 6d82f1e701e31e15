/* Which worker serves which shards in a run, and the memory that it sets aside for that. */
#pragma once

#include "master/datasets.h"
#include "master/fit/round.h"

struct assignee {
    struct node *node;
    uint64_t needed, for_speed; /* bytes */
    bool awaited;
    struct retry retry;
};

/* A zeroed plan has no parts. */
struct plan {
    struct assignee *assignees; /* for each part */
    size_t part_count;
    struct placed_shard *shards; /* until a round takes them over */
};

/* Shares the shards out among their holders, by threads. Fails, naming it, if a shard has none. */
bool plan_make(struct plan *plan, const struct master *master, const struct dataset *dataset,
               uint64_t k, struct error *error);

/* Fails with ERROR_INPUT if the memory can never be had, and otherwise if it is taken for now. */
bool plan_fits(const struct plan *plan, struct error *error);

void plan_reserve(struct plan *plan);

/* Gives back the memory, if it was `reserved`. */
void plan_free(struct plan *plan, bool reserved);

/* Refuses a job that the known workers could not fit however it were shared out. */
bool plan_could_fit(const struct master *master, const struct dataset *dataset, uint64_t k,
                    struct error *error);
