/* Which shards a worker has in its vault, in order of dataset and offset. */
#pragma once

#include "common/wire/wire.h"
#include "proto/steps.pb-c.h"
#include "worker/vault/vault.h"

struct held_shard {
    struct shard_label label;
    bool damaged; /* it is kept only to be replaced, or removed with its dataset */
};

/* A zeroed index is empty. */
struct shard_index {
    struct held_shard *items;
    size_t count, capacity;
};

/* Adds it, or replaces the one in its place. */
void shard_index_put(struct shard_index *index, const struct shard_label *label);
struct held_shard *shard_index_find(const struct shard_index *index, uint64_t dataset,
                                    uint64_t offset);
void shard_index_remove(struct shard_index *index, const struct held_shard *held);

Lloyd__Shard *wire_shard(struct arena *arena, const struct shard_label *label);
struct shard_label wire_read_shard(const Lloyd__Shard *shard);
