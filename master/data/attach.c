#include "master/data/attach.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/exact/grid.h"
#include "master/base/clients.h"
#include "master/base/journal.h"
#include "master/data/placement.h"
#include "master/data/sightings.h"

#define MOST_WARNINGS 16
#define MOST_CENSUSES 2 /* of a share */

/* Each begins when every worker has answered the one before. */
enum phase {
    PROBING,
    COMPARING, /* the files' contents, only if workers have different files of one name */
    COUNTING,
    IMPORTING
};

struct share {
    struct node *node;
    bool awaited;
    struct retry retry;
    Lloyd__Import order; /* filled in phase by phase */
    const Lloyd__Counted *counted;
    const Lloyd__Imported *imported;
    size_t shards_taken;
};

struct attach {
    struct arena arena;
    const Lloyd__AttachDataset *request;
    enum phase phase;
    struct share *shares;
    struct witness *witnesses; /* one for each share */
    size_t count;
    struct listed_file *files;
    size_t file_count;
    Lloyd__Schema__Source **sources; /* one for each file */
    uint64_t rows;
};

bool attach_create(struct master *master, struct caller caller, const Lloyd__AttachDataset *request,
                   struct error *error)
{
    if (!*request->name || request->n_paths == 0)
        return error_set(error, ERROR_INPUT, "an attached dataset needs a name and some paths");
    struct dataset *dataset =
        dataset_begin(master, caller, request->name, request->replicas, error);
    if (dataset) {
        dataset->attach = alloc_zeroed(1, sizeof *dataset->attach);
        dataset->attach->request = wire_copy(&dataset->attach->arena, request);
    }
    return dataset != NULL;
}

void attach_free(struct attach *attach)
{
    if (!attach)
        return;
    arena_free(&attach->arena);
    free(attach);
}

static struct dataset *being_attached(const struct master *master, uint64_t id)
{
    struct dataset *dataset = dataset_by_id(master, id);
    return dataset && dataset->attach && dataset->state == DATASET_FILLING ? dataset : NULL;
}

static struct share *share_of(const struct dataset *dataset, const struct node *node)
{
    for (size_t s = 0; dataset && s < dataset->attach->count; s++)
        if (dataset->attach->shares[s].node == node)
            return &dataset->attach->shares[s];
    return NULL;
}

/* --- Asking --- */

static void ask(struct master *master, const struct dataset *dataset, struct share *share)
{
    const struct attach *attach = dataset->attach;
    struct draft draft;
    if (attach->phase <= COMPARING) {
        Lloyd__Probe *probe = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_PROBE);
        probe->dataset = dataset->id;
        probe->paths = attach->request->paths;
        probe->n_paths = attach->request->n_paths;
        probe->fingerprints = attach->phase == COMPARING;
    } else if (attach->phase == COUNTING) {
        *(Lloyd__Count *)order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_COUNT) =
            *share->order.count;
    } else {
        *(Lloyd__Import *)order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_IMPORT) = share->order;
    }
    order_send(master, share->node->peer, &draft, NULL);
}

static void begin_phase(struct master *master, const struct dataset *dataset, enum phase phase)
{
    struct attach *attach = dataset->attach;
    attach->phase = phase;
    for (struct share *share = attach->shares; share < attach->shares + attach->count; share++) {
        share->awaited = phase <= COMPARING || share->order.count->n_files > 0;
        share->retry = (struct retry){0};
        if (share->awaited)
            ask(master, dataset, share);
    }
}

void attach_start(struct master *master, struct dataset *dataset)
{
    struct attach *attach = dataset->attach;
    /* Its files would be left out, and nobody would know. */
    const struct node *missing = node_missing(master);
    if (missing) {
        struct error why;
        error_set(&why, ERROR_FAILED,
                  "worker %s is lost, and may have some of the files: wait for it, or forget it",
                  missing->record.name);
        dataset_abandon(master, dataset, &why);
        return;
    }
    size_t connected = 0;
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        connected += node->connected;
    attach->shares = arena_alloc(&attach->arena, connected, sizeof *attach->shares);
    attach->witnesses = arena_alloc(&attach->arena, connected, sizeof *attach->witnesses);
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node->connected)
            attach->shares[attach->count++] = (struct share){node, .order = LLOYD__IMPORT__INIT};
    begin_phase(master, dataset, PROBING);
}

void attach_tick(struct master *master, struct dataset *dataset)
{
    const struct attach *attach = dataset->attach;
    for (struct share *share = attach->shares; share < attach->shares + attach->count; share++)
        if (share->awaited && retry_is_due(&share->retry, NULL))
            ask(master, dataset, share);
}

void attach_on_busy(struct master *master, const struct node *node, uint64_t id)
{
    struct share *share = share_of(being_attached(master, id), node);
    if (share)
        share->retry = (struct retry){0};
}

/* Returns the worker's share if this is the answer that was awaited, and is no failure. */
static struct share *accept_answer(struct master *master, struct dataset *dataset,
                                   const struct node *node, enum phase phase,
                                   const Lloyd__Failure *failure)
{
    struct share *share = share_of(dataset, node);
    if (!share || !share->awaited || dataset->attach->phase != phase)
        return NULL;
    share->awaited = false;
    if (!failure)
        return share;
    struct error error;
    wire_read_failure(failure, &error);
    error_prefix(&error, "worker %s", node->record.name);
    dataset_abandon(master, dataset, &error);
    return NULL;
}

static bool awaits_more(const struct attach *attach)
{
    bool awaits = false;
    for (size_t s = 0; s < attach->count; s++)
        awaits |= attach->shares[s].awaited;
    return awaits;
}

/* --- Sharing out the files --- */

static bool plan_counts(struct dataset *dataset, struct error *error)
{
    struct attach *attach = dataset->attach;
    attach->files = sightings_share_out(attach->request, attach->witnesses, attach->count,
                                        &attach->file_count, &attach->arena, error);
    for (size_t s = 0; attach->files && s < attach->count; s++) {
        Lloyd__Count *count = wire_new(&attach->arena, &lloyd__count__descriptor);
        count->dataset = dataset->id;
        count->reading = attach->request->reading;
        count->memory = attach->shares[s].node->record.memory;
        count->files =
            arena_alloc(&attach->arena, attach->witnesses[s].probed->n_files, sizeof *count->files);
        for (size_t f = 0; f < attach->file_count; f++)
            if (attach->files[f].witness == s)
                count->files[count->n_files++] = wire_text(attach->files[f].name);
        attach->shares[s].order.count = count;
    }
    return attach->files != NULL;
}

void attach_on_probed(struct master *master, struct node *node, const Lloyd__Probed *reply)
{
    struct dataset *dataset = being_attached(master, reply->dataset);
    const enum phase phase = reply->fingerprints ? COMPARING : PROBING;
    const struct share *share = accept_answer(master, dataset, node, phase, NULL);
    if (!share)
        return;
    struct attach *attach = dataset->attach;
    attach->witnesses[share - attach->shares] =
        (struct witness){node->record.name, wire_copy(&attach->arena, reply)};
    struct error error;
    if (awaits_more(attach))
        return;
    if (phase == PROBING && !sightings_agree(attach->witnesses, attach->count))
        begin_phase(master, dataset, COMPARING);
    else if (plan_counts(dataset, &error))
        begin_phase(master, dataset, COUNTING);
    else
        dataset_abandon(master, dataset, &error);
}

/* --- Numbering the rows --- */

static bool check_counts(struct attach *attach, struct error *error)
{
    for (struct share *share = attach->shares; share < attach->shares + attach->count; share++) {
        const Lloyd__Counted *counted = share->counted;
        Lloyd__Import *order = &share->order;
        if (!counted)
            continue;
        if (counted->n_censuses > MOST_CENSUSES || counted->n_rows != order->count->n_files)
            return error_set(error, ERROR_FAILED, "worker %s counted other files than its own",
                             share->node->record.name);
        order->rows = counted->rows;
        order->n_rows = counted->n_rows;
        order->offsets = arena_alloc(&attach->arena, counted->n_rows, sizeof *order->offsets);
    }
    return true;
}

static bool plan_imports(struct attach *attach, struct error *error)
{
    if (!check_counts(attach, error))
        return false;
    Lloyd__Census **censuses =
        arena_alloc(&attach->arena, MOST_CENSUSES * attach->count, sizeof(Lloyd__Census *));
    bool *has_rows = arena_alloc(&attach->arena, attach->count, sizeof *has_rows);
    size_t census_count = 0;
    attach->sources =
        arena_alloc(&attach->arena, attach->file_count, sizeof(Lloyd__Schema__Source *));
    for (size_t f = 0; f < attach->file_count; f++) {
        const size_t witness = attach->files[f].witness;
        Lloyd__Import *order = &attach->shares[witness].order;
        const uint64_t rows = order->rows[order->n_offsets];
        if (rows > GRID_MAX_ROWS - attach->rows)
            return error_set(error, ERROR_INPUT, "the files have more rows than a dataset can");
        order->offsets[order->n_offsets++] = attach->rows;
        attach->rows += rows;
        const Lloyd__Counted *counted = attach->shares[witness].counted;
        for (size_t c = 0; rows && !has_rows[witness] && c < counted->n_censuses; c++)
            censuses[census_count++] = counted->censuses[c];
        has_rows[witness] |= rows > 0;
        attach->sources[f] = wire_new(&attach->arena, &lloyd__schema__source__descriptor);
        attach->sources[f]->path = wire_text(attach->files[f].name);
        attach->sources[f]->rows = rows;
    }
    for (struct share *share = attach->shares; share < attach->shares + attach->count; share++) {
        share->order.censuses = censuses;
        share->order.n_censuses = census_count;
        share->order.least_shards = (uint32_t)divide_up(attach->count, MAX(attach->file_count, 1));
    }
    return true;
}

void attach_on_counted(struct master *master, struct node *node, const Lloyd__Counted *reply)
{
    struct dataset *dataset = being_attached(master, reply->dataset);
    struct share *share = accept_answer(master, dataset, node, COUNTING, reply->failure);
    if (!share)
        return;
    share->counted = wire_copy(&dataset->attach->arena, reply);
    struct error error;
    if (awaits_more(dataset->attach))
        return;
    if (plan_imports(dataset->attach, &error))
        begin_phase(master, dataset, IMPORTING);
    else
        dataset_abandon(master, dataset, &error);
}

/* --- Putting the imports together --- */

static bool take_shards(struct master *master, struct dataset *dataset, struct error *error)
{
    const struct attach *attach = dataset->attach;
    uint64_t next = 0, end = 0;
    for (size_t f = 0; f < attach->file_count && next == end;) {
        const size_t witness = attach->files[f].witness;
        struct share *share = &attach->shares[witness];
        /* A shard may span files, until another worker's rows come between. */
        while (f < attach->file_count &&
               (attach->files[f].witness == witness || attach->sources[f]->rows == 0))
            end += attach->sources[f++]->rows;
        while (next < end && share->shards_taken < share->imported->n_shards) {
            const Lloyd__Shard *shard = share->imported->shards[share->shards_taken++];
            if (shard->offset != next || shard->rows == 0 || shard->rows > end - next)
                break;
            dataset_add_shard(dataset, shard);
            placement_claim(master, share->node, shard);
            next += shard->rows;
        }
    }
    return next == end ||
           error_set(error, ERROR_FAILED, "the imported shards do not cover the rows");
}

/* Every worker has drawn the same shape and columns from the censuses, but has its own warnings. */
static bool take_schema(struct dataset *dataset, struct error *error)
{
    struct attach *attach = dataset->attach;
    const Lloyd__Imported *first = attach->shares[attach->files->witness].imported;
    if (!wire_read_data_shape(first->shape, &dataset->shape, error))
        return false;
    if (!first->schema || dataset->shape.rows != attach->rows)
        return error_set(error, ERROR_FAILED,
                         "the import does not have the rows that were counted");
    Lloyd__Schema schema = *first->schema;
    ProtobufCBinaryData warnings[MOST_WARNINGS];
    schema.sources = attach->sources;
    schema.n_sources = attach->file_count;
    schema.warnings = warnings;
    schema.n_warnings = 0;
    for (size_t s = 0; s < attach->count; s++) {
        const Lloyd__Schema *own =
            attach->shares[s].imported ? attach->shares[s].imported->schema : NULL;
        for (size_t w = 0; own && w < own->n_warnings && schema.n_warnings < MOST_WARNINGS; w++)
            warnings[schema.n_warnings++] = own->warnings[w];
    }
    dataset->schema = wire_copy(&dataset->arena, &schema);
    return true;
}

static void on_sealed(struct master *master, const struct entry *entry, const struct error *error)
{
    struct dataset *dataset = dataset_sealed(master, entry, error);
    if (!dataset)
        return;
    attach_free(dataset->attach);
    dataset->attach = NULL;
    dataset_show(master, entry->caller, dataset->name, &(struct error){0});
}

void attach_on_imported(struct master *master, struct node *node, const Lloyd__Imported *reply)
{
    struct dataset *dataset = being_attached(master, reply->dataset);
    struct share *share = accept_answer(master, dataset, node, IMPORTING, reply->failure);
    if (!share)
        return;
    share->imported = wire_copy(&dataset->attach->arena, reply);
    struct error error;
    if (awaits_more(dataset->attach))
        return;
    if (take_schema(dataset, &error) && take_shards(master, dataset, &error))
        dataset_seal(master, dataset, on_sealed, dataset->owner);
    else
        dataset_abandon(master, dataset, &error);
}

void attach_on_node_lost(struct master *master, const struct node *node)
{
    struct error why;
    error_set(&why, ERROR_FAILED, "worker %s was lost during the import", node->record.name);
    TAILQ_FOREACH_SAFE (dataset, &master->datasets)
        if (share_of(being_attached(master, dataset->id), node))
            dataset_abandon(master, dataset, &why);
}
