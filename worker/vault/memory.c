#include <pthread.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "worker/vault/vault.h"

struct kept {
    struct shard_label label;
    struct open_shard shard;
};

struct memory_vault {
    struct vault vault;
    pthread_mutex_t lock;
    struct identity identity;
    struct kept *shards;
    size_t count, capacity;
};

static bool survey(struct vault *vault, struct identity *identity, struct shard_label **labels,
                   size_t *count, struct error *error)
{
    (void)error;
    const struct memory_vault *memory = (struct memory_vault *)vault;
    *identity = memory->identity;
    *count = memory->count;
    *labels = alloc_array(memory->count, sizeof **labels);
    for (size_t s = 0; s < memory->count; s++)
        (*labels)[s] = memory->shards[s].label;
    return true;
}

static bool set_identity(struct vault *vault, struct identity identity, struct error *error)
{
    (void)error;
    ((struct memory_vault *)vault)->identity = identity;
    return true;
}

static struct kept *find(const struct memory_vault *memory, const struct shard_label *label)
{
    for (size_t s = 0; s < memory->count; s++)
        if (memory->shards[s].label.dataset == label->dataset &&
            memory->shards[s].label.offset == label->offset)
            return &memory->shards[s];
    return NULL;
}

static void remove_shard(struct vault *vault, const struct shard_label *label)
{
    struct memory_vault *memory = (struct memory_vault *)vault;
    pthread_mutex_lock(&memory->lock);
    struct kept *kept = find(memory, label);
    if (kept) {
        buffer_release(kept->shard.memory);
        *kept = memory->shards[--memory->count];
    }
    pthread_mutex_unlock(&memory->lock);
}

static void keep(struct memory_vault *memory, struct kept kept)
{
    pthread_mutex_lock(&memory->lock);
    memory->shards =
        alloc_reserve(memory->shards, &memory->capacity, memory->count + 1, sizeof kept);
    memory->shards[memory->count++] = kept;
    pthread_mutex_unlock(&memory->lock);
}

static void free_table(void *table)
{
    table_free(table);
    free(table);
}

static bool store(struct vault *vault, const struct shard_label *label, const struct table *rows,
                  struct error *error)
{
    (void)error;
    struct table *copy = alloc_zeroed(1, sizeof *copy);
    *copy = table_copy(rows);
    remove_shard(vault, label);
    keep((struct memory_vault *)vault,
         (struct kept){*label,
                       {table_slice(copy, 0, copy->rows), buffer_wrap(NULL, 0, free_table, copy)}});
    return true;
}

void vault_lend(struct vault *vault, uint64_t dataset, uint64_t offset, const struct table *rows)
{
    keep((struct memory_vault *)vault,
         (struct kept){{dataset, offset, rows->rows, table_bytes(rows), 0}, {*rows, NULL}});
}

static enum opening open_shard(struct vault *vault, const struct shard_label *label,
                               struct open_shard *shard, struct error *error)
{
    struct memory_vault *memory = (struct memory_vault *)vault;
    pthread_mutex_lock(&memory->lock);
    const struct kept *kept = find(memory, label);
    if (kept)
        *shard = (struct open_shard){kept->shard.rows, buffer_retain(kept->shard.memory)};
    else
        error_set(error, ERROR_FAILED, "the shard is gone");
    pthread_mutex_unlock(&memory->lock);
    return kept ? SHARD_OPENED : SHARD_LOST;
}

static void close_vault(struct vault *vault)
{
    struct memory_vault *memory = (struct memory_vault *)vault;
    for (size_t s = 0; s < memory->count; s++)
        buffer_release(memory->shards[s].shard.memory);
    pthread_mutex_destroy(&memory->lock);
    free(memory->shards);
    free(memory);
}

struct vault *vault_in_memory(void)
{
    struct memory_vault *memory = alloc_zeroed(1, sizeof *memory);
    memory->vault = (struct vault){survey, set_identity, store,       open_shard,
                                   NULL,   remove_shard, close_vault, .instant = true};
    pthread_mutex_init(&memory->lock, NULL);
    return &memory->vault;
}
