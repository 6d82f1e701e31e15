/* Which workers hold which shards, and which should: enough replicas of each, none on a worker that
 * is draining, and each dataset spread evenly, since every step waits for its slowest worker. */
#pragma once

#include "master/data/datasets.h"

struct holdings {
    uint64_t shards, bytes;
};

bool shard_is_held_by(const struct dataset_shard *shard, const struct node *node);

/* A worker says that it has a shard. It is believed if the checksum is right. */
void placement_claim(struct master *master, struct node *node, const Lloyd__Shard *claimed);

/* A worker turns out not to have one. */
void placement_disclaim(struct master *master, const struct node *node, uint64_t dataset,
                        uint64_t offset);
void placement_on_node_lost(struct master *master, const struct node *node);

/* Sets each node's `load` to the rows of the dataset that it has or is being sent. */
void placement_weigh(const struct master *master, const struct dataset *dataset);

/* After that: the least loaded worker that could take the shard, or NULL. */
struct node *placement_choose(const struct master *master, const struct dataset *dataset,
                              const struct dataset_shard *shard);

/* Starts the copies and drops that bring the cluster nearer to what it should be. */
void placement_review(struct master *master);

struct holdings placement_holdings(const struct master *master, const struct node *node);

/* Fills in what concerns the shards. */
void placement_describe(const struct master *master, const struct dataset *dataset,
                        Lloyd__DatasetInfo *info, struct arena *arena);
