/* Storing, sending, checking and removing shards. They share a lane, so that what happens to a
 * shard happens in the order that it was asked for. */
#pragma once

#include "worker/state.h"

void chore_save_identity(struct worker *worker, uint64_t cluster);
void chore_store(struct worker *worker, const Lloyd__StoreShard *order, struct buffer *rows);
void chore_send(struct worker *worker, const Lloyd__Shard *shard);
void chore_check(struct worker *worker, const Lloyd__Shard *shard);
void chore_remove(struct worker *worker, uint64_t dataset, uint64_t offset);

/* Checks another shard now and then, so that damage is found while a good copy is left. */
void chores_scrub(struct worker *worker);

/* Stops offering a shard, and tells the master. */
void shard_report_lost(struct worker *worker, const struct shard_label *label,
                       const struct error *why);

/* Only tells the master, which may have heard it before. */
void shard_say_lost(struct worker *worker, const struct shard_label *label);
