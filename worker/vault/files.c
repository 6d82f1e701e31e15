#include "worker/vault/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/base/alloc.h"
#include "common/format/paths.h"
#include "common/format/source.h"
#include "common/format/stream.h"
#include "common/wire/schema.h"
#include "worker/vault/fence.h"

#define HASHED_AT_ONCE MIB
#define MOST_BATCH_BYTES (60 * MIB)

struct allowed_files {
    struct files files;
    struct fence fence;
    struct pool *pool;
    uint64_t host;
};

/* --- Probing --- */

/* The same for the processes of one host, until it restarts. Random if it is not known. */
static uint64_t boot_id(void)
{
    char text[64];
    arc4random_buf(text, sizeof text);
    const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    const ssize_t size = file < 0 ? 0 : read(file, text, sizeof text);
    if (file >= 0)
        close(file);
    return XXH3_64bits(text, size > 0 ? (size_t)size : sizeof text);
}

/* Workers that agree on this have one and the same file. The time tells cloned hosts apart. */
static uint64_t identify(int descriptor, uint64_t host)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return 0;
    const uint64_t place[] = {status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                              (uint64_t)status.st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(place, sizeof place, host);
}

/* A file that cannot be read keeps the fingerprint 0. */
static void measure(const struct allowed_files *allowed, const struct opener *opener,
                    const char *path, bool fingerprint, Lloyd__Probed__File *file,
                    const struct errand *errand)
{
    struct error ignored;
    struct source source = {0};
    const int descriptor = opener->open(opener, path, &ignored);
    uint64_t hash = fingerprint ? 0 : identify(descriptor, allowed->host);
    bool ok = descriptor >= 0 && source_open(&source, descriptor, allowed->pool, &ignored);
    file->size = source_file_size(&source);
    while (ok && fingerprint && !source.ended) {
        ok = !*errand->abandoned && source_fill(&source, HASHED_AT_ONCE, &ignored);
        hash = XXH3_64bits_withSeed(source.window.begin, span_size(source.window), hash);
        source_drop(&source, span_size(source.window));
    }
    file->fingerprint = ok ? hash : 0;
    source_close(&source);
}

/* What is there but cannot be read is listed too, so that importing it fails. Leaving it out would
 * make a dataset with rows missing. */
static bool list_path(const struct fence *fence, const char *path, struct string_list *found,
                      struct error *error)
{
    if (!fence_admits(fence, path, error))
        return false;
    struct stat status;
    const int descriptor = fence_open(fence, path, error);
    const bool is_folder =
        descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode);
    const bool listed = !is_folder || path_list(descriptor, path, found, error);
    if (!is_folder)
        string_list_add(found, alloc_printf("%s", path));
    if (descriptor >= 0)
        close(descriptor);
    return listed;
}

static ProtobufCBinaryData copy_text(struct arena *arena, const char *text)
{
    return wire_text(arena_adopt(arena, alloc_printf("%s", text)));
}

static void probe(const struct files *files, const Lloyd__Probe *request, Lloyd__Probed *reply,
                  const struct errand *errand)
{
    const struct allowed_files *allowed = (const struct allowed_files *)files;
    struct arena *arena = errand->arena;
    struct gateway *gateway = gateway_new(&allowed->fence);
    size_t capacity = 0;
    reply->n_refusals = request->n_paths;
    reply->refusals = arena_alloc(arena, request->n_paths, sizeof *reply->refusals);
    for (uint32_t p = 0; p < request->n_paths; p++) {
        struct error error;
        struct string_list found = {0};
        if (!list_path(&allowed->fence, wire_read_text(arena, request->paths[p]), &found, &error))
            reply->refusals[p] = copy_text(arena, error.message);
        reply->files = alloc_reserve(reply->files, &capacity, reply->n_files + found.count,
                                     sizeof(Lloyd__Probed__File *));
        for (size_t f = 0; f < found.count; f++) {
            Lloyd__Probed__File *file = wire_new(arena, &lloyd__probed__file__descriptor);
            file->path = p;
            file->name = copy_text(arena, found.items[f]);
            measure(allowed, &gateway->opener, found.items[f], request->fingerprints, file, errand);
            reply->files[reply->n_files++] = file;
        }
        string_list_free(&found);
    }
    arena_adopt(arena, reply->files);
    gateway_free(gateway);
}

/* --- Counting --- */

/* Returns the paths, or NULL. */
static const char **prepare(const struct gateway *gateway, const Lloyd__Count *request,
                            struct input_options *options, const struct errand *errand,
                            struct error *error)
{
    if (request->n_files == 0) {
        error_set(error, ERROR_FAILED, "no files were named");
        return NULL;
    }
    if (!schema_read_options(request->reading, options, errand->arena, error))
        return NULL;
    options->memory = request->memory;
    options->opener = &gateway->opener;
    options->abandoned = errand->abandoned;
    const char **paths = arena_alloc(errand->arena, request->n_files, sizeof *paths);
    for (size_t f = 0; f < request->n_files; f++)
        paths[f] = wire_read_text(errand->arena, request->files[f]);
    return paths;
}

/* A file without a header has the columns of the input's first, which may be another worker's. So
 * such files are added up apart from the others. The first sum is of the kind that came first. */
static bool add_to_its_kind(struct census *sums, const struct census *file, struct error *error)
{
    const bool other = sums->first_file && !sums->columns.names.count != !file->columns.names.count;
    return census_add(&sums[other], file, error);
}

static bool count(const struct files *files, const Lloyd__Count *request, Lloyd__Counted *reply,
                  const struct errand *errand, struct error *error)
{
    const struct allowed_files *allowed = (const struct allowed_files *)files;
    struct arena *arena = errand->arena;
    struct input_options options;
    struct census sums[2] = {0};
    struct gateway *gateway = gateway_new(&allowed->fence);
    const char **paths = prepare(gateway, request, &options, errand, error);
    bool ok = paths != NULL;
    reply->rows = arena_alloc(arena, request->n_files, sizeof *reply->rows);
    for (; ok && reply->n_rows < request->n_files; reply->n_rows++) {
        struct census file;
        ok = input_count(&file, paths[reply->n_rows], &options, allowed->pool, error) &&
             add_to_its_kind(sums, &file, error);
        reply->rows[reply->n_rows] = file.rows;
        census_free(&file);
    }
    gateway_free(gateway);
    reply->censuses = arena_alloc(arena, COUNT_OF(sums), sizeof(Lloyd__Census *));
    for (struct census *sum = sums; sum < sums + COUNT_OF(sums); census_free(sum++))
        if (sum->first_file)
            reply->censuses[reply->n_censuses++] = wire_copy(arena, schema_of_census(sum, arena));
    return ok;
}

/* --- Importing --- */

struct importing {
    const Lloyd__Import *request;
    const struct errand *errand;
    struct input input;
    enum value_type type;
};

static bool take_batch(void *context, const struct table *batch, size_t first_row,
                       struct error *error)
{
    const struct importing *importing = context;
    if (batch->type != importing->type || batch->columns != importing->input.columns)
        return error_set(error, ERROR_INPUT, "the files changed while they were being attached");
    return importing->errand->store(importing->errand->context, batch, first_row, error);
}

static const struct counted_file *as_counted(const Lloyd__Import *request, struct arena *arena)
{
    struct counted_file *files = arena_alloc(arena, request->n_rows, sizeof *files);
    for (size_t f = 0; f < request->n_rows; f++)
        files[f] = (struct counted_file){request->offsets[f], request->rows[f]};
    return files;
}

static bool add_censuses(struct census *census, const Lloyd__Import *request, struct error *error)
{
    if (request->n_rows != request->count->n_files || request->n_offsets != request->n_rows)
        return error_set(error, ERROR_FAILED, "the files' rows were not all numbered");
    for (size_t c = 0; c < request->n_censuses; c++)
        if (!schema_add_census(census, request->censuses[c], error))
            return false;
    return true;
}

static void describe(const struct importing *importing, size_t rows, Lloyd__Imported *reply)
{
    const struct input *input = &importing->input;
    const Lloyd__Reading *reading = importing->request->count->reading;
    struct arena *arena = importing->errand->arena;
    struct shape shape = bare_shape(importing->type, rows, input->columns, input->sparse);
    shape.has_ids = input->id_name != NULL;
    shape.has_weights = input->weights || (reading && reading->weights.len);
    reply->shape = wire_shape(arena, shape);
    Lloyd__Schema *schema = schema_of_input(input, arena);
    schema->n_sources = 0;
    reply->schema = wire_copy(arena, schema);
}

static bool import(const struct files *files, const Lloyd__Import *request, Lloyd__Imported *reply,
                   const struct errand *errand, struct error *error)
{
    const struct allowed_files *allowed = (const struct allowed_files *)files;
    struct input_options options;
    struct census census = {0};
    struct gateway *gateway = gateway_new(&allowed->fence);
    const char **paths = prepare(gateway, request->count, &options, errand, error);
    bool ok = paths && add_censuses(&census, request, error);
    const size_t rows = census.rows;
    struct importing importing = {request, errand, .type = census.type};
    const struct stream stream = {.census = &census,
                                  .counted = ok ? as_counted(request, errand->arena) : NULL,
                                  .batch_bytes = MIN(request->count->memory / 4, MOST_BATCH_BYTES),
                                  .take = take_batch,
                                  .context = &importing};
    ok = ok && input_stream(&importing.input, paths, request->n_rows, &options, &stream,
                            allowed->pool, error);
    if (ok)
        describe(&importing, rows, reply);
    census_free(&census);
    input_free(&importing.input);
    gateway_free(gateway);
    return ok;
}

static void close_files(struct files *files)
{
    fence_free(&((struct allowed_files *)files)->fence);
    free(files);
}

struct files *files_under(const char *const *folders, size_t folder_count, struct pool *pool,
                          struct error *error)
{
    struct allowed_files *allowed = alloc_zeroed(1, sizeof *allowed);
    allowed->files = (struct files){probe, count, import, close_files};
    allowed->pool = pool;
    allowed->host = boot_id();
    if (fence_init(&allowed->fence, folders, folder_count, error))
        return &allowed->files;
    close_files(&allowed->files);
    return NULL;
}
