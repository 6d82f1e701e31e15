/* Shards on their way to workers, from a client or from another worker. The master passes their
 * rows on without unpacking them, and keeps them only until they have been stored. */
#pragma once

#include "master/data/datasets.h"

/* Shares the rows. uploads.c hears how it ends. */
void transfer_upload(struct master *master, struct dataset *dataset,
                     const struct dataset_shard *shard, struct buffer *rows, struct node *to,
                     struct caller caller);
void transfer_copy(struct master *master, struct dataset *dataset,
                   const struct dataset_shard *shard, struct node *from, struct node *to);

/* Has a holder check its copy, and answer as if it had just stored it. */
void transfer_check(struct master *master, struct dataset *dataset,
                    const struct dataset_shard *shard, struct node *holder);

void transfer_on_sent(struct master *master, const struct node *from,
                      const Lloyd__ShardReply *reply, struct buffer *rows);
void transfer_on_stored(struct master *master, struct node *to, const Lloyd__ShardReply *reply);

/* How many there are in a dataset. A NULL shard or node stands for any. */
size_t transfers_count(const struct master *master, const struct dataset *dataset,
                       const struct dataset_shard *shard, const struct node *to);
uint64_t transfers_rows_to(const struct master *master, const struct dataset *dataset,
                           const struct node *to);
size_t transfers_copying(const struct master *master);

void transfers_on_node_lost(struct master *master, const struct node *node);
void transfers_end_of_dataset(struct master *master, const struct dataset *dataset);
void transfers_tick(struct master *master);
