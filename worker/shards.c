#include "worker/shards.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

static int compare_shards(const void *left, const void *right)
{
    const struct shard_label *a = left, *b = right;
    return a->dataset != b->dataset ? COMPARE(a->dataset, b->dataset)
                                    : COMPARE(a->offset, b->offset);
}

struct held_shard *shard_index_find(const struct shard_index *index, uint64_t dataset,
                                    uint64_t offset)
{
    const struct shard_label key = {.dataset = dataset, .offset = offset};
    return index->count
               ? bsearch(&key, index->items, index->count, sizeof *index->items, compare_shards)
               : NULL;
}

void shard_index_put(struct shard_index *index, const struct shard_label *label)
{
    struct held_shard *held = shard_index_find(index, label->dataset, label->offset);
    if (!held) {
        index->items =
            alloc_reserve(index->items, &index->capacity, index->count + 1, sizeof *held);
        for (held = index->items + index->count++;
             held > index->items && compare_shards(label, held - 1) < 0; held--)
            held[0] = held[-1];
    }
    *held = (struct held_shard){.label = *label};
}

void shard_index_remove(struct shard_index *index, const struct held_shard *held)
{
    const size_t place = (size_t)(held - index->items);
    memmove(index->items + place, held + 1, (--index->count - place) * sizeof *held);
}

Lloyd__Shard *wire_shard(struct arena *arena, const struct shard_label *label)
{
    Lloyd__Shard *shard = wire_new(arena, &lloyd__shard__descriptor);
    shard->dataset = label->dataset;
    shard->offset = label->offset;
    shard->rows = label->rows;
    shard->bytes = label->bytes;
    shard->checksum = label->checksum;
    return shard;
}

struct shard_label wire_read_shard(const Lloyd__Shard *shard)
{
    return (struct shard_label){shard->dataset, shard->offset, shard->rows, shard->bytes,
                                shard->checksum};
}
