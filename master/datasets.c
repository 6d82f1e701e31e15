/* Datasets: which worker holds which rows, and passing a client's rows on to them. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/exact/grid.h"
#include "master/state.h"

/* Bounds what the master buffers for an upload. */
#define MOST_IN_FLIGHT 4

static struct dataset *add_dataset(struct master *master, struct contact *owner, struct shape shape)
{
    struct dataset *dataset = alloc_zeroed(1, sizeof *dataset);
    dataset->id = ++master->last_dataset;
    dataset->owner = owner;
    dataset->shape = shape;
    LIST_INSERT_HEAD(&master->datasets, dataset, link);
    return dataset;
}

static void free_dataset(struct dataset *dataset)
{
    LIST_REMOVE(dataset, link);
    free(dataset->shards);
    free(dataset);
}

/* Tells its owner why, unless `why` is NULL. */
static void drop_dataset(struct master *master, struct dataset *dataset, const struct error *why)
{
    if (why && dataset->owner)
        send_failure(master, dataset->owner, why, NULL);
    jobs_end_on_dataset(master, dataset, why);
    master->roll_call_due = true;
    free_dataset(dataset);
}

static struct dataset *find_by_id(const struct master *master, uint64_t id)
{
    struct dataset *dataset = NULL;
    LIST_FOREACH (dataset, &master->datasets, link)
        if (dataset->id == id)
            break;
    return dataset;
}

struct dataset *dataset_find(const struct master *master, uint64_t id, const struct contact *client,
                             struct error *error)
{
    struct dataset *dataset = find_by_id(master, id);
    if (dataset && (!dataset->owner || dataset->owner == client))
        return dataset;
    error_set(error, ERROR_FAILED, "there is no dataset %" PRIu64, id);
    return NULL;
}

/* The place of the first shard that starts at or after a row. */
static size_t place_of(const struct dataset *dataset, uint64_t row)
{
    size_t place = dataset->shard_count;
    while (place && dataset->shards[place - 1].offset >= row)
        place--;
    return place;
}

static void insert_shard(struct dataset *dataset, struct dataset_shard shard)
{
    const size_t place = place_of(dataset, shard.offset);
    dataset->shards = alloc_reserve(dataset->shards, &dataset->shard_capacity,
                                    dataset->shard_count + 1, sizeof shard);
    memmove(dataset->shards + place + 1, dataset->shards + place,
            (dataset->shard_count++ - place) * sizeof shard);
    dataset->shards[place] = shard;
}

/* NULL unless the dataset has such a shard, and still waits for it. */
static struct dataset_shard *awaited_shard(const struct dataset *dataset, uint64_t offset)
{
    const size_t place = dataset ? place_of(dataset, offset) : 0;
    struct dataset_shard *shard =
        dataset && place < dataset->shard_count ? &dataset->shards[place] : NULL;
    return shard && shard->offset == offset && !shard->stored ? shard : NULL;
}

uint64_t master_expect_dataset(struct master *master, struct shape shape, const size_t *shard_rows,
                               size_t shard_count)
{
    struct dataset *dataset = add_dataset(master, NULL, shape);
    dataset->announced = true;
    for (size_t s = 0, offset = 0; s < shard_count; offset += shard_rows[s++])
        insert_shard(dataset, (struct dataset_shard){offset, shard_rows[s], NULL, false});
    return dataset->id;
}

static void announce_if_ready(struct master *master, struct dataset *dataset)
{
    const size_t workers = contacts_count_workers(master);
    if (dataset->announced || workers == 0)
        return;
    struct draft draft;
    Lloyd__DatasetCreated *created =
        draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_DATASET_CREATED);
    created->dataset = dataset->id;
    created->workers = (uint32_t)workers;
    created->in_flight = MOST_IN_FLIGHT;
    send_draft(master, dataset->owner, &draft, NULL);
    dataset->announced = true;
}

bool dataset_create(struct master *master, struct contact *client, const Lloyd__Shape *wire,
                    struct error *error)
{
    struct shape shape;
    if (!wire_read_data_shape(wire, &shape, error))
        return false;
    if (shape.rows > GRID_MAX_ROWS)
        return error_set(error, ERROR_INPUT, "a dataset has at most %" PRIu64 " rows",
                         GRID_MAX_ROWS);
    announce_if_ready(master, add_dataset(master, client, shape));
    return true;
}

/* Every step waits for its slowest worker, so it is each dataset that must be balanced. */
static struct contact *least_loaded_worker(const struct master *master,
                                           const struct dataset *dataset)
{
    struct contact *best = NULL, *contact = NULL;
    uint64_t least = UINT64_MAX;
    LIST_FOREACH (contact, &master->contacts, link) {
        if (contact->peer.port != MASTER_PORT_WORKERS)
            continue;
        uint64_t rows = 0;
        for (size_t s = 0; s < dataset->shard_count; s++)
            rows += dataset->shards[s].holder == contact ? dataset->shards[s].rows : 0;
        if (rows < least) {
            least = rows;
            best = contact;
        }
    }
    return best;
}

static bool is_free_range(const struct dataset *dataset, uint64_t first, uint64_t rows)
{
    const size_t place = place_of(dataset, first);
    const struct dataset_shard *shards = dataset->shards;
    const uint64_t start = place ? shards[place - 1].offset + shards[place - 1].rows : 0;
    const uint64_t end = place < dataset->shard_count ? shards[place].offset : dataset->shape.rows;
    return rows && start <= first && first < end && rows <= end - first;
}

bool dataset_append(struct master *master, struct contact *client, const Lloyd__AppendRows *request,
                    struct buffer *rows, struct error *error)
{
    struct dataset *dataset = dataset_find(master, request->dataset, client, error);
    if (!dataset)
        return false;
    if (!is_free_range(dataset, request->first_row, request->rows))
        return error_set(error, ERROR_INPUT,
                         "those rows are outside the dataset, or in it already");
    if (dataset->in_flight == MOST_IN_FLIGHT)
        return error_set(error, ERROR_INPUT, "too many ranges of rows were sent at once");
    struct contact *worker = least_loaded_worker(master, dataset);
    if (!worker)
        return error_set(error, ERROR_FAILED, "the master has no workers");
    insert_shard(dataset, (struct dataset_shard){request->first_row, request->rows, worker, false});
    dataset->in_flight++;

    struct draft draft;
    Lloyd__StoreShard *order = draft_for_worker(&draft, LLOYD__MASTER_MESSAGE__KIND_STORE_SHARD);
    order->shard = wire_new(&draft.arena, &lloyd__shard__descriptor);
    order->shard->dataset = dataset->id;
    order->shard->offset = request->first_row;
    order->shape = wire_shape(&draft.arena, dataset->shape);
    order->shape->rows = request->rows;
    send_draft(master, worker, &draft, rows);
    return true;
}

static void mark_stored(struct dataset *dataset, struct dataset_shard *shard)
{
    shard->stored = true;
    dataset->rows_stored += shard->rows;
}

void dataset_on_stored(struct master *master, const struct contact *worker,
                       const Lloyd__ShardStored *reply)
{
    struct dataset *dataset = reply->shard ? find_by_id(master, reply->shard->dataset) : NULL;
    struct dataset_shard *shard = dataset ? awaited_shard(dataset, reply->shard->offset) : NULL;
    if (!shard || shard->holder != worker)
        return;
    if (reply->failure) {
        struct error error;
        wire_read_failure(reply->failure, &error);
        error_prefix(&error, "worker %s", worker->name);
        drop_dataset(master, dataset, &error);
        return;
    }
    mark_stored(dataset, shard);
    dataset->in_flight--;
    struct draft draft;
    Lloyd__RowsStored *stored = draft_for_client(&draft, LLOYD__CLIENT_REPLY__KIND_ROWS_STORED);
    stored->rows = shard->rows;
    send_draft(master, dataset->owner, &draft, NULL);
    jobs_start_ready(master);
}

void datasets_on_hello(struct master *master, struct contact *worker, const Lloyd__Hello *hello)
{
    for (size_t s = 0; hello->master_id == master->options.id && s < hello->n_shards; s++) {
        struct dataset *dataset = find_by_id(master, hello->shards[s]->dataset);
        struct dataset_shard *shard = awaited_shard(dataset, hello->shards[s]->offset);
        if (shard && !shard->holder) {
            shard->holder = worker;
            mark_stored(dataset, shard);
        }
    }

    struct dataset *dataset = NULL;
    LIST_FOREACH (dataset, &master->datasets, link)
        announce_if_ready(master, dataset);
    jobs_start_ready(master);
}

void datasets_on_lost(struct master *master, const struct contact *lost, const struct error *why)
{
    for (struct dataset *dataset = LIST_FIRST(&master->datasets), *next; dataset; dataset = next) {
        next = LIST_NEXT(dataset, link);
        bool holds_a_shard = false;
        for (size_t s = 0; s < dataset->shard_count; s++)
            holds_a_shard |= dataset->shards[s].holder == lost;
        if (holds_a_shard || dataset->owner == lost)
            drop_dataset(master, dataset, holds_a_shard ? why : NULL);
    }
}

size_t datasets_list(const struct master *master, uint64_t *ids)
{
    size_t count = 0;
    const struct dataset *dataset = NULL;
    LIST_FOREACH (dataset, &master->datasets, link) {
        if (ids)
            ids[count] = dataset->id;
        count++;
    }
    return count;
}

void datasets_tick(struct master *master)
{
    struct error why;
    error_set(&why, ERROR_FAILED, "the master has no workers: start a lloyd-worker");
    for (struct dataset *dataset = LIST_FIRST(&master->datasets), *next; dataset; dataset = next) {
        next = LIST_NEXT(dataset, link);
        if (!dataset->announced && ++dataset->waited_ticks > PATIENCE_TICKS)
            drop_dataset(master, dataset, &why);
    }
}

void datasets_free(struct master *master)
{
    for (struct dataset *dataset = LIST_FIRST(&master->datasets), *next; dataset; dataset = next) {
        next = LIST_NEXT(dataset, link);
        free_dataset(dataset);
    }
}
