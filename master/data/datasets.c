#include "master/data/datasets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "master/base/clients.h"
#include "master/data/attach.h"
#include "master/data/placement.h"
#include "master/data/transfers.h"

#define DEFAULT_REPLICAS 2
#define MOST_DATASETS 20000

static struct dataset *add_dataset(struct master *master, uint64_t id, const char *name,
                                   unsigned replicas, enum dataset_state state)
{
    struct dataset *dataset = alloc_zeroed(1, sizeof *dataset);
    dataset->id = id;
    dataset->name = alloc_printf("%s", name);
    dataset->replicas = replicas;
    dataset->state = state;
    TAILQ_INSERT_TAIL(&master->datasets, dataset, link);
    return dataset;
}

void dataset_free(struct master *master, struct dataset *dataset)
{
    transfers_end_of_dataset(master, dataset);
    TAILQ_REMOVE(&master->datasets, dataset, link);
    master->due.roll_call = true;
    attach_free(dataset->attach);
    memo_clear(&dataset->survey_to_fit);
    memo_clear(&dataset->survey_to_predict);
    arena_free(&dataset->arena);
    free(dataset->name);
    free(dataset->shards);
    free(dataset);
}

struct dataset *dataset_by_id(const struct master *master, uint64_t id)
{
    TAILQ_FOREACH_SAFE (dataset, &master->datasets)
        if (dataset->id == id)
            return dataset;
    return NULL;
}

struct dataset *dataset_to_use(const struct master *master, uint64_t id, struct error *error)
{
    struct dataset *dataset = dataset_by_id(master, id);
    if (dataset && dataset->state == DATASET_COMPLETE)
        return dataset;
    error_set(error, ERROR_INPUT, "dataset %" PRIu64 " is gone, or not complete yet", id);
    return NULL;
}

struct dataset *dataset_named(const struct master *master, const char *name, struct error *error)
{
    TAILQ_FOREACH_SAFE (dataset, &master->datasets)
        if (*name && strcmp(dataset->name, name) == 0)
            return dataset;
    error_set(error, ERROR_INPUT, "there is no dataset %s", name);
    return NULL;
}

/* --- Shards --- */

size_t dataset_place(const struct dataset *dataset, uint64_t row)
{
    size_t low = 0, high = dataset->shard_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (dataset->shards[middle].offset < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct dataset_shard *dataset_shard_at(const struct dataset *dataset, uint64_t offset)
{
    const size_t place = dataset_place(dataset, offset);
    const bool found = place < dataset->shard_count && dataset->shards[place].offset == offset;
    return found ? &dataset->shards[place] : NULL;
}

struct dataset_shard *dataset_add_shard(struct dataset *dataset, const Lloyd__Shard *shard)
{
    const size_t place = dataset_place(dataset, shard->offset);
    dataset->shards = alloc_reserve(dataset->shards, &dataset->shard_capacity,
                                    dataset->shard_count + 1, sizeof *dataset->shards);
    struct dataset_shard *added = &dataset->shards[place];
    memmove(added + 1, added, (dataset->shard_count++ - place) * sizeof *added);
    *added = (struct dataset_shard){shard->offset, shard->rows, shard->bytes,
                                    .checksum = shard->checksum};
    return added;
}

Lloyd__Shard *dataset_wire_shard(const struct dataset *dataset, const struct dataset_shard *shard,
                                 struct arena *arena)
{
    Lloyd__Shard *wire = wire_new(arena, &lloyd__shard__descriptor);
    wire->dataset = dataset->id;
    wire->offset = shard->offset;
    wire->rows = shard->rows;
    wire->bytes = shard->bytes;
    wire->checksum = shard->checksum;
    return wire;
}

uint64_t dataset_stored(const struct dataset *dataset)
{
    const struct shape shape = dataset->shape;
    if (!shape.sparse)
        return shape.rows * shape.columns;
    uint64_t bytes = 0;
    for (size_t s = 0; s < dataset->shard_count; s++)
        bytes += dataset->shards[s].bytes;
    const uint64_t row_words = shape.rows * (1U + shape.has_ids + shape.has_weights);
    return (bytes - MIN(row_words * sizeof(uint64_t), bytes)) /
           (value_size(shape.type) + sizeof(uint32_t));
}

/* --- Coming into being --- */

/* Each start of the master begins a new run of ids, at the date in milliseconds. One that was
 * started on an old copy of its state therefore neither reuses nor disowns the ids that it has not
 * heard of. */
static uint64_t new_id(struct master *master)
{
    Lloyd__ClusterRecord *cluster = &master->cluster;
    const size_t count = cluster->n_dataset_ids;
    if (master->issuing)
        return ++cluster->dataset_ids[count - 1];
    const uint64_t next = count ? cluster->dataset_ids[count - 1] + 1 : 1;
    cluster->dataset_ids = alloc_resize(cluster->dataset_ids, count + 2, sizeof next);
    cluster->n_dataset_ids += 2;
    master->issuing = true;
    return cluster->dataset_ids[count] = cluster->dataset_ids[count + 1] =
               MAX(next, (uint64_t)master->date * 1000);
}

/* An id is durable before any worker sees it, so that it is never used for other rows. */
static void on_reserved(struct master *master, const struct entry *entry, const struct error *error)
{
    struct dataset *dataset = dataset_by_id(master, entry->subject);
    if (dataset && error)
        dataset_abandon(master, dataset, error);
    else if (dataset)
        dataset->state = DATASET_RESERVED;
    master->due.datasets = true;
}

static size_t count_datasets(const struct master *master)
{
    size_t count = 0;
    TAILQ_FOREACH_SAFE (dataset, &master->datasets)
        count++;
    return count;
}

static bool may_begin(const struct master *master, const char *name, unsigned replicas,
                      struct error *error)
{
    if (*name && !name_check(name, error))
        return false;
    if (dataset_named(master, name, &(struct error){0}))
        return error_set(error, ERROR_INPUT, "there is a dataset %s already: remove it first",
                         name);
    if (replicas > MOST_REPLICAS)
        return error_set(error, ERROR_INPUT, "a dataset has at most %d replicas", MOST_REPLICAS);
    return count_datasets(master) < MOST_DATASETS ||
           error_set(error, ERROR_FAILED, "the master has %d datasets already", MOST_DATASETS);
}

struct dataset *dataset_begin(struct master *master, struct caller caller, const char *name,
                              unsigned replicas, struct error *error)
{
    if (!may_begin(master, name, replicas, error))
        return NULL;
    struct dataset *dataset = add_dataset(
        master, new_id(master), name, replicas ? replicas : DEFAULT_REPLICAS, DATASET_RESERVING);
    dataset->owner = caller;
    dataset->owned = true;
    struct entry *entry = entry_new(on_reserved, dataset->id, caller);
    entry_put_counters(entry, master);
    journal_add(master, entry);
    return dataset;
}

void dataset_seal(struct master *master, struct dataset *dataset, entry_done_fn *done,
                  struct caller caller)
{
    struct arena arena = {0};
    Lloyd__DatasetRecord record = LLOYD__DATASET_RECORD__INIT;
    record.name = dataset->name;
    record.shape = wire_shape(&arena, dataset->shape);
    record.replicas = dataset->replicas;
    record.schema = dataset->schema;
    record.shards = arena_alloc(&arena, dataset->shard_count, sizeof(Lloyd__Shard *));
    for (; record.n_shards < dataset->shard_count; record.n_shards++)
        record.shards[record.n_shards] =
            dataset_wire_shard(dataset, &dataset->shards[record.n_shards], &arena);
    struct entry *entry = entry_new(done, dataset->id, caller);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_DATASET, dataset->id, wire_pack(&record));
    journal_add(master, entry);
    dataset->state = DATASET_SEALING;
    arena_free(&arena);
}

struct dataset *dataset_sealed(struct master *master, const struct entry *entry,
                               const struct error *error)
{
    struct dataset *dataset = dataset_by_id(master, entry->subject);
    if (error) {
        reply_failure(master, entry->caller, error);
        dataset_free(master, dataset);
        return NULL;
    }
    if (*dataset->name)
        outbox_log(master->outbox, "dataset %s is complete: %zu x %zu in %zu shards", dataset->name,
                   dataset->shape.rows, dataset->shape.columns, dataset->shard_count);
    dataset->state = DATASET_COMPLETE;
    master->due.placement = true;
    return dataset;
}

void dataset_abandon(struct master *master, struct dataset *dataset, const struct error *why)
{
    outbox_log(master->outbox, "dataset %" PRIu64 " was abandoned: %s", dataset->id, why->message);
    reply_failure(master, dataset->owner, why);
    dataset_free(master, dataset);
}

void dataset_claim(struct dataset *dataset, struct caller caller)
{
    if (!dataset->owned)
        dataset->owner = caller;
    dataset->owned = dataset->claimed = true;
}

uint64_t master_expect_dataset(struct master *master, const char *name, struct shape shape,
                               const size_t *shard_rows, size_t shard_count)
{
    struct dataset *dataset = add_dataset(master, new_id(master), name, 1, DATASET_COMPLETE);
    dataset->shape = shape;
    dataset->permanent = true;
    for (size_t s = 0, offset = 0; s < shard_count; offset += shard_rows[s++])
        dataset_add_shard(dataset, &(Lloyd__Shard){.offset = offset, .rows = shard_rows[s]});
    return dataset->id;
}

bool dataset_load(void *master, const struct record *record, struct error *error)
{
    struct arena arena = {0};
    struct shape shape;
    const Lloyd__DatasetRecord *stored =
        wire_unpack_own(&arena, &lloyd__dataset_record__descriptor, record->value, error);
    const bool valid = stored && wire_read_data_shape(stored->shape, &shape, error);
    if (valid) {
        struct dataset *dataset =
            add_dataset(master, record->id, stored->name, stored->replicas, DATASET_COMPLETE);
        dataset->shape = shape;
        dataset->schema = wire_copy(&dataset->arena, stored->schema);
        for (size_t s = 0; s < stored->n_shards; s++)
            dataset_add_shard(dataset, stored->shards[s]);
    }
    arena_free(&arena);
    return valid;
}

/* --- Telling of them --- */

Lloyd__DatasetInfo *dataset_describe(const struct master *master, const struct dataset *dataset,
                                     struct arena *arena)
{
    Lloyd__DatasetInfo *info = wire_new(arena, &lloyd__dataset_info__descriptor);
    info->id = dataset->id;
    info->name = dataset->name;
    info->shape = wire_shape(arena, dataset->shape);
    info->replicas = dataset->replicas;
    info->schema = dataset->schema;
    info->complete = dataset->state == DATASET_COMPLETE;
    placement_describe(master, dataset, info, arena);
    return info;
}

void datasets_list(struct master *master, struct caller caller)
{
    struct draft draft;
    Lloyd__DatasetList *list = reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_DATASETS);
    list->datasets =
        arena_alloc(&draft.arena, count_datasets(master), sizeof(Lloyd__DatasetInfo *));
    TAILQ_FOREACH_SAFE (dataset, &master->datasets) {
        if (!*dataset->name)
            continue;
        Lloyd__DatasetInfo *info = dataset_describe(master, dataset, &draft.arena);
        info->schema = NULL;
        info->n_holders = 0;
        list->datasets[list->n_datasets++] = info;
    }
    reply_send(master, caller, &draft, NULL);
}

bool dataset_show(struct master *master, struct caller caller, const char *name,
                  struct error *error)
{
    const struct dataset *dataset = dataset_named(master, name, error);
    struct arena arena = {0};
    if (dataset)
        reply_with(master, caller, LLOYD__CLIENT_REPLY__KIND_DATASET,
                   dataset_describe(master, dataset, &arena), NULL);
    arena_free(&arena);
    return dataset != NULL;
}

uint64_t *datasets_living(const struct master *master, size_t *count)
{
    uint64_t *ids = NULL;
    size_t capacity = *count = 0;
    TAILQ_FOREACH_SAFE (dataset, &master->datasets) {
        ids = alloc_reserve(ids, &capacity, *count + 1, sizeof *ids);
        ids[(*count)++] = dataset->id;
    }
    return ids;
}

void datasets_free(struct master *master)
{
    TAILQ_FOREACH_SAFE (dataset, &master->datasets)
        dataset_free(master, dataset);
}
