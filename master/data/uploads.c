#include "master/data/uploads.h"

#include <inttypes.h>

#include "common/base/numbers.h"
#include "common/exact/grid.h"
#include "master/base/clients.h"
#include "master/base/journal.h"
#include "master/data/placement.h"
#include "master/data/transfers.h"

/* Together they bound what the master buffers for an upload, but for one very long row. */
#define MOST_IN_FLIGHT 6
#define MOST_SHARD_BYTES (256 * MIB)
/* Ranges of the usual size then take a quarter of the smallest worker's memory. */
#define MEMORY_PER_RANGE (32 * MIB)

bool upload_create(struct master *master, struct caller caller, const Lloyd__CreateDataset *request,
                   struct error *error)
{
    struct shape shape;
    if (!wire_read_data_shape(request->shape, &shape, error))
        return false;
    if (shape.rows > GRID_MAX_ROWS)
        return error_set(error, ERROR_INPUT, "a dataset has at most %" PRIu64 " rows",
                         GRID_MAX_ROWS);
    struct dataset *dataset =
        dataset_begin(master, caller, request->name, request->replicas, error);
    if (dataset) {
        dataset->shape = shape;
        dataset->schema = wire_copy(&dataset->arena, request->schema);
    }
    return dataset != NULL;
}

static uint32_t ranges_in_flight(const struct master *master)
{
    uint64_t ranges = MOST_IN_FLIGHT;
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node_is_ready(node))
            ranges = clamp_size(node->record.memory / MEMORY_PER_RANGE, 1, ranges);
    return (uint32_t)ranges;
}

void upload_start(struct master *master, struct dataset *dataset)
{
    struct draft draft;
    Lloyd__DatasetCreated *created = reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_DATASET_CREATED);
    created->dataset = dataset->id;
    created->workers = (uint32_t)nodes_ready(master);
    created->in_flight = ranges_in_flight(master);
    reply_send(master, dataset->owner, &draft, NULL);
}

static bool is_free_range(const struct dataset *dataset, uint64_t first, uint64_t rows)
{
    const size_t place = dataset_place(dataset, first);
    const struct dataset_shard *shards = dataset->shards;
    const uint64_t start = place ? shards[place - 1].offset + shards[place - 1].rows : 0;
    const uint64_t end = place < dataset->shard_count ? shards[place].offset : dataset->shape.rows;
    return rows && start <= first && first < end && rows <= end - first;
}

static bool check_range(const struct master *master, const struct dataset *dataset,
                        const Lloyd__AppendRows *request, const struct buffer *rows,
                        struct error *error)
{
    if (!is_free_range(dataset, request->first_row, request->rows))
        return error_set(error, ERROR_INPUT,
                         "those rows are outside the dataset, or in it already");
    if (!rows || (rows->size > MOST_SHARD_BYTES && request->rows > 1))
        return error_set(error, ERROR_INPUT, "a range of rows must be a table of up to %zu MiB",
                         MOST_SHARD_BYTES / MIB);
    if (transfers_count(master, dataset, NULL, NULL) >= (size_t)MOST_IN_FLIGHT * dataset->replicas)
        return error_set(error, ERROR_INPUT, "too many ranges of rows were sent at once");
    return nodes_ready(master) || error_set(error, ERROR_FAILED, "the master has no workers");
}

bool upload_append(struct master *master, struct caller caller, const Lloyd__AppendRows *request,
                   struct buffer *rows, struct error *error)
{
    struct dataset *dataset = dataset_by_id(master, request->dataset);
    if (!dataset || dataset->state != DATASET_FILLING || dataset->attach ||
        !peer_equal(dataset->owner.peer, caller.peer))
        return error_set(error, ERROR_FAILED, "the upload was abandoned");
    dataset->owner = caller;
    if (!check_range(master, dataset, request, rows, error)) {
        dataset_abandon(master, dataset, error);
        return true;
    }
    const struct dataset_shard *shard = dataset_add_shard(
        dataset, &(Lloyd__Shard){.offset = request->first_row, .rows = request->rows});
    placement_weigh(master, dataset);
    struct node *node = NULL;
    for (unsigned r = 0; r < dataset->replicas && (node = placement_choose(master, dataset, shard));
         r++)
        transfer_upload(master, dataset, shard, rows, node, caller);
    return true;
}

static void acknowledge(struct master *master, struct caller caller, uint64_t rows)
{
    struct draft draft;
    Lloyd__RowsStored *stored = reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_ROWS_STORED);
    stored->rows = rows;
    reply_send(master, caller, &draft, NULL);
}

static void on_sealed(struct master *master, const struct entry *entry, const struct error *error)
{
    const struct dataset *dataset = dataset_sealed(master, entry, error);
    if (dataset)
        acknowledge(master, entry->caller, dataset->shape.rows - dataset->rows_stored);
}

void upload_on_replica(struct master *master, struct dataset *dataset,
                       const struct dataset_shard *shard, struct caller caller)
{
    if (transfers_count(master, dataset, shard, NULL))
        return;
    if (dataset->rows_stored + shard->rows == dataset->shape.rows) {
        dataset_seal(master, dataset, on_sealed, caller);
        return;
    }
    dataset->rows_stored += shard->rows;
    acknowledge(master, caller, shard->rows);
}
