#include "master/attach.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/exact/grid.h"
#include "master/clients.h"
#include "master/journal.h"
#include "master/placement.h"

struct witness {
    struct node *node;
    const Lloyd__Probed *probed; /* NULL until it has answered */
};

struct sighting {
    uint32_t path;
    char *name;
    uint64_t fingerprint;
    struct node *node;
};

struct attach {
    struct arena arena;
    const Lloyd__AttachDataset *request;
    struct witness *witnesses;
    size_t witness_count;
    struct sighting *sightings; /* in the files' order, with those of one file together */
    size_t count, capacity;
    /* The import under way is of sightings `first` up to `end`: */
    struct node *importer;
    size_t first, end;
    struct retry retry;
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
    free(attach->witnesses);
    free(attach->sightings);
    free(attach);
}

static struct dataset *being_attached(const struct master *master, uint64_t id)
{
    struct dataset *dataset = dataset_by_id(master, id);
    return dataset && dataset->attach && dataset->state == DATASET_FILLING ? dataset : NULL;
}

/* --- Asking --- */

static void send_probes(struct master *master, const struct dataset *dataset)
{
    const struct attach *attach = dataset->attach;
    for (size_t w = 0; w < attach->witness_count; w++) {
        if (attach->witnesses[w].probed)
            continue;
        struct draft draft;
        Lloyd__Probe *probe = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_PROBE);
        probe->dataset = dataset->id;
        probe->paths = attach->request->paths;
        probe->n_paths = attach->request->n_paths;
        order_send(master, attach->witnesses[w].node->peer, &draft, NULL);
    }
}

static void send_import(struct master *master, const struct dataset *dataset)
{
    const struct attach *attach = dataset->attach;
    struct draft draft;
    Lloyd__Import *import = order_draft(&draft, LLOYD__MASTER_MESSAGE__KIND_IMPORT);
    import->dataset = dataset->id;
    import->offset = dataset->shape.rows;
    import->reading = attach->request->reading;
    import->least_shards = (uint32_t)nodes_ready(master);
    import->memory = attach->importer->record.memory;
    import->files = arena_alloc(&draft.arena, attach->end - attach->first, sizeof *import->files);
    for (size_t s = attach->first; s < attach->end; s++)
        if (attach->sightings[s].node == attach->importer)
            import->files[import->n_files++] = wire_text(attach->sightings[s].name);
    order_send(master, attach->importer->peer, &draft, NULL);
}

void attach_start(struct master *master, struct dataset *dataset)
{
    struct attach *attach = dataset->attach;
    size_t capacity = 0;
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
    TAILQ_FOREACH_SAFE (node, &master->nodes)
        if (node->connected) {
            attach->witnesses = alloc_reserve(attach->witnesses, &capacity,
                                              attach->witness_count + 1, sizeof *attach->witnesses);
            attach->witnesses[attach->witness_count++] = (struct witness){.node = node};
        }
    send_probes(master, dataset);
}

void attach_tick(struct master *master, struct dataset *dataset)
{
    if (retry_is_due(&dataset->attach->retry, NULL))
        (dataset->attach->importer ? send_import : send_probes)(master, dataset);
}

void attach_on_busy(struct master *master, uint64_t id)
{
    const struct dataset *dataset = being_attached(master, id);
    if (dataset)
        dataset->attach->retry = (struct retry){0};
}

/* --- Which files there are --- */

static int compare_files(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    return a->path != b->path ? COMPARE(a->path, b->path) : strverscmp(a->name, b->name);
}

static void note_sightings(struct attach *attach, struct witness witness)
{
    const Lloyd__Probed *probed = witness.probed;
    attach->sightings = alloc_reserve(attach->sightings, &attach->capacity,
                                      attach->count + probed->n_files, sizeof *attach->sightings);
    for (size_t f = 0; f < probed->n_files; f++)
        attach->sightings[attach->count++] = (struct sighting){
            probed->files[f]->path, wire_read_text(&attach->arena, probed->files[f]->name),
            probed->files[f]->fingerprint, witness.node};
}

static bool check_sightings(struct attach *attach, struct error *error)
{
    const struct sighting *next = attach->sightings, *end = next + attach->count;
    for (uint32_t path = 0; path < attach->request->n_paths; path++) {
        if (next == end || next->path != path) {
            const struct witness witness = attach->witnesses[0];
            const bool has_reason = path < witness.probed->n_refusals;
            return error_set(
                error, ERROR_INPUT, "no worker can read %s (worker %s: %s)",
                wire_read_text(&attach->arena, attach->request->paths[path]),
                witness.node->record.name,
                has_reason ? wire_read_text(&attach->arena, witness.probed->refusals[path]) : "");
        }
        for (next++; next < end && next->path == path; next++)
            if (compare_files(next - 1, next) == 0 && next[-1].fingerprint != next->fingerprint)
                return error_set(error, ERROR_INPUT,
                                 "%s differs between workers %s and %s: give the files names of "
                                 "their own",
                                 next->name, next[-1].node->record.name, next->node->record.name);
    }
    return next == end ||
           error_set(error, ERROR_FAILED, "a worker listed files that were not asked for");
}

/* The end of the run of files from `first` on that a worker sees. */
static size_t end_of_run(const struct attach *attach, size_t first, const struct node *node)
{
    for (size_t s = first; first < attach->count; first = s) {
        bool sees = false;
        for (;
             s < attach->count && !compare_files(&attach->sightings[first], &attach->sightings[s]);
             s++)
            sees |= attach->sightings[s].node == node;
        if (!sees)
            break;
    }
    return first;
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

static void import_next(struct master *master, struct dataset *dataset)
{
    struct attach *attach = dataset->attach;
    attach->first = attach->end;
    attach->retry = (struct retry){0};
    for (size_t w = 0; w < attach->witness_count; w++) {
        const size_t end = end_of_run(attach, attach->first, attach->witnesses[w].node);
        if (end > attach->end) {
            attach->end = end;
            attach->importer = attach->witnesses[w].node;
        }
    }
    if (attach->first < attach->count)
        send_import(master, dataset);
    else
        dataset_seal(master, dataset, on_sealed, dataset->owner);
}

void attach_on_probed(struct master *master, struct node *node, const Lloyd__Probed *reply)
{
    struct dataset *dataset = being_attached(master, reply->dataset);
    if (!dataset || dataset->attach->importer)
        return;
    struct attach *attach = dataset->attach;
    bool all_in = true;
    for (struct witness *witness = attach->witnesses;
         witness < attach->witnesses + attach->witness_count; witness++) {
        if (witness->node == node && !witness->probed) {
            witness->probed = wire_copy(&attach->arena, reply);
            note_sightings(attach, *witness);
        }
        all_in &= witness->probed != NULL;
    }
    if (!all_in)
        return;
    if (attach->count)
        qsort(attach->sightings, attach->count, sizeof *attach->sightings, compare_files);
    struct error error;
    if (check_sightings(attach, &error))
        import_next(master, dataset);
    else
        dataset_abandon(master, dataset, &error);
}

/* --- Putting the imports together --- */

static bool same_names(const ProtobufCBinaryData *a, size_t count, const ProtobufCBinaryData *b,
                       size_t other_count)
{
    bool same = count == other_count;
    for (size_t c = 0; same && c < count; c++)
        same = a[c].len == b[c].len && (!a[c].len || memcmp(a[c].data, b[c].data, a[c].len) == 0);
    return same;
}

/* Without names, only what was left out shows that two imports kept different columns. */
static bool same_columns(const Lloyd__Schema *a, const Lloyd__Schema *b)
{
    if (a->n_column_names && b->n_column_names)
        return same_names(a->column_names, a->n_column_names, b->column_names, b->n_column_names);
    return a->counts_from_zero == b->counts_from_zero &&
           same_names(a->left_out, a->n_left_out, b->left_out, b->n_left_out);
}

static bool merge_schema(struct dataset *dataset, struct shape shape, const Lloyd__Schema *schema,
                         struct error *error)
{
    Lloyd__Schema *added = wire_copy(&dataset->arena, schema), *all = dataset->schema;
    struct shape *whole = &dataset->shape;
    if (!all) {
        dataset->schema = added;
        *whole = shape;
        return true;
    }
    if (!shapes_of_a_kind(shape, *whole) || !same_columns(all, added))
        return error_set(error, ERROR_INPUT,
                         "%s does not have the columns, type or index base of the files before it",
                         dataset->attach->sightings[dataset->attach->first].name);
    whole->rows += shape.rows;
    whole->columns = MAX(shape.columns, whole->columns);
    Lloyd__Schema__Source **sources = arena_alloc(
        &dataset->arena, all->n_sources + added->n_sources, sizeof(Lloyd__Schema__Source *));
    for (size_t s = 0; s < all->n_sources + added->n_sources; s++)
        sources[s] = s < all->n_sources ? all->sources[s] : added->sources[s - all->n_sources];
    all->sources = sources;
    all->n_sources += added->n_sources;
    return true;
}

static bool take_import(struct master *master, struct dataset *dataset, struct node *node,
                        const Lloyd__Imported *reply, struct error *error)
{
    struct shape shape;
    uint64_t next = dataset->shape.rows;
    if (reply->failure || !reply->schema)
        return wire_read_failure(reply->failure, error);
    if (!wire_read_data_shape(reply->shape, &shape, error) ||
        !merge_schema(dataset, shape, reply->schema, error))
        return false;
    for (size_t s = 0; s < reply->n_shards && reply->shards[s]->offset == next; s++) {
        dataset_add_shard(dataset, reply->shards[s]);
        placement_claim(master, node, reply->shards[s]);
        next += clamp_size(reply->shards[s]->rows, 1, GRID_MAX_ROWS);
    }
    return (next == dataset->shape.rows && next <= GRID_MAX_ROWS) ||
           error_set(error, ERROR_FAILED, "the imported shards do not cover the rows");
}

void attach_on_imported(struct master *master, struct node *node, const Lloyd__Imported *reply)
{
    struct dataset *dataset = being_attached(master, reply->dataset);
    if (!dataset || dataset->attach->importer != node || reply->offset != dataset->shape.rows)
        return;
    struct error error;
    if (take_import(master, dataset, node, reply, &error)) {
        import_next(master, dataset);
    } else {
        error_prefix(&error, "worker %s", node->record.name);
        dataset_abandon(master, dataset, &error);
    }
}

void attach_on_node_lost(struct master *master, const struct node *node)
{
    struct error why;
    error_set(&why, ERROR_FAILED, "worker %s was lost during the import", node->record.name);
    TAILQ_FOREACH_SAFE (dataset, &master->datasets) {
        bool involved = false;
        for (size_t w = 0;
             being_attached(master, dataset->id) && w < dataset->attach->witness_count; w++)
            involved |= dataset->attach->witnesses[w].node == node;
        if (involved)
            dataset_abandon(master, dataset, &why);
    }
}
