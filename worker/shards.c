#include "worker/shards.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

static void free_arena(void *arena)
{
    arena_free(arena);
    free(arena);
}

bool shard_unpack(struct held_shard *held, const struct buffer *packed, struct shape shape,
                  struct error *error)
{
    struct arena *arena = alloc_zeroed(1, sizeof *arena);
    Lloyd__Table *table = wire_unpack(arena, &lloyd__table__descriptor, packed, error);
    if (!table || !wire_read_table(table, shape, &held->shard.rows, error)) {
        free_arena(arena);
        return false;
    }
    held->memory = buffer_wrap(NULL, 0, free_arena, arena);
    return true;
}

static int compare_shards(const void *left, const void *right)
{
    const struct held_shard *a = left, *b = right;
    return a->dataset != b->dataset ? COMPARE(a->dataset, b->dataset)
                                    : COMPARE(a->shard.offset, b->shard.offset);
}

const struct held_shard *shard_store_find(const struct shard_store *store, uint64_t dataset,
                                          uint64_t offset)
{
    const struct held_shard key = {.dataset = dataset, .shard.offset = offset};
    return store->count ? bsearch(&key, store->items, store->count, sizeof key, compare_shards)
                        : NULL;
}

void shard_store_add(struct shard_store *store, struct held_shard held)
{
    if (shard_store_find(store, held.dataset, held.shard.offset)) {
        buffer_release(held.memory);
        return;
    }
    store->items = alloc_reserve(store->items, &store->capacity, store->count + 1, sizeof held);
    size_t place = store->count++;
    for (; place && compare_shards(&held, &store->items[place - 1]) < 0; place--)
        store->items[place] = store->items[place - 1];
    store->items[place] = held;
}

bool is_living(const Lloyd__RollCall__Living *living, uint64_t id)
{
    for (size_t i = 0; living && i < living->n_ids; i++)
        if (living->ids[i] == id)
            return true;
    return living && id > living->last;
}

void shard_store_keep(struct shard_store *store, const Lloyd__RollCall__Living *datasets)
{
    size_t kept = 0;
    for (size_t s = 0; s < store->count; s++) {
        if (is_living(datasets, store->items[s].dataset))
            store->items[kept++] = store->items[s];
        else
            buffer_release(store->items[s].memory);
    }
    store->count = kept;
}

void shard_store_free(struct shard_store *store)
{
    shard_store_keep(store, NULL);
    free(store->items);
    *store = (struct shard_store){0};
}
