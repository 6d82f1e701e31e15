/* Where a worker keeps its shards and its identity.
 *
 * The core calls a vault only from tasks, and while it is being opened. Calls may come from several
 * threads at once, but only one at a time changes a given shard. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/table/table.h"

struct shard_label {
    uint64_t dataset, offset;
    uint64_t rows, bytes, checksum;
};

struct identity {
    uint64_t worker;  /* 0 in a new vault */
    uint64_t cluster; /* 0 until it has joined one */
};

/* The rows stay readable, even if the shard is removed, until `memory` is released. */
struct open_shard {
    struct table rows;
    struct buffer *memory;
};

enum opening {
    SHARD_OPENED,
    SHARD_LOST,        /* missing or damaged */
    SHARD_UNAVAILABLE, /* for now: the worker is out of memory or descriptors */
};

struct vault {
    /* Lists what is there, in any order. The caller frees the labels. */
    bool (*survey)(struct vault *vault, struct identity *identity, struct shard_label **labels,
                   size_t *count, struct error *error);
    /* These two are durable on return. `label` is from shard_label(). */
    bool (*set_identity)(struct vault *vault, struct identity identity, struct error *error);
    bool (*store)(struct vault *vault, const struct shard_label *label, const struct table *rows,
                  struct error *error);
    /* Checks the rows against the label. A sparse shard comes back only as wide as it must be. */
    enum opening (*open)(struct vault *vault, const struct shard_label *label,
                         struct open_shard *shard, struct error *error);
    /* Whether an open shard still has its rows. That is quick unless its file has been touched.
     * Only a `thorough` look finds what a disk has changed without a word. NULL if they cannot
     * change. */
    bool (*is_whole)(struct vault *vault, const struct shard_label *label,
                     const struct open_shard *shard, bool thorough);
    void (*remove)(struct vault *vault, const struct shard_label *label);
    void (*close)(struct vault *vault);
    bool instant; /* opening a shard waits for no disk */
};

/* The same for equal rows on any worker. A sparse table's width does not count. */
struct shard_label shard_label(uint64_t dataset, uint64_t offset, const struct table *rows);

/* For the embedded cluster, and for tests. */
struct vault *vault_in_memory(void);

/* Puts rows in such a vault with no copy and no checksum. It borrows them. */
void vault_lend(struct vault *vault, uint64_t dataset, uint64_t offset, const struct table *rows);

/* In a worker's state folder, which must exist. */
struct vault *vault_on_disk(const char *folder, struct error *error);
