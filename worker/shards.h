/* The shards that a worker holds, in order of dataset and offset. */
#pragma once

#include "common/base/buffer.h"
#include "common/engine/view.h"
#include "common/wire/tables.h"
#include "proto/steps.pb-c.h"

struct held_shard {
    uint64_t dataset;
    struct shard shard;
    struct buffer *memory; /* keeps the rows alive while it is shared; NULL if they are borrowed */
};

/* A zeroed store is empty. */
struct shard_store {
    struct held_shard *items;
    size_t count, capacity;
};

/* Nothing is alive in a NULL list. */
bool is_living(const Lloyd__RollCall__Living *living, uint64_t id);

/* Unpacks and checks a Table as the rows of `held`. It touches no store, so any thread may. */
bool shard_unpack(struct held_shard *held, const struct buffer *packed, struct shape shape,
                  struct error *error);

/* Takes over the memory. A shard that is already there stays as it is. */
void shard_store_add(struct shard_store *store, struct held_shard held);

const struct held_shard *shard_store_find(const struct shard_store *store, uint64_t dataset,
                                          uint64_t offset);

/* Drops the shards of the datasets that have ended. */
void shard_store_keep(struct shard_store *store, const Lloyd__RollCall__Living *datasets);

void shard_store_free(struct shard_store *store);
