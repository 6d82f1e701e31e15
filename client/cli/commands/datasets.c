/* `lloyd dataset`. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/data/outline.h"
#include "client/cli/data/reading.h"
#include "client/cli/summary/summary.h"
#include "client/cli/text/json.h"
#include "client/cli/text/listing.h"
#include "client/cli/text/words.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/paths.h"
#include "common/wire/wire.h"

/* --- Describing --- */

static const char *precision_of(const Lloyd__Shape *shape)
{
    switch (shape->type) {
    case LLOYD__VALUE_TYPE__FLOAT32:
        return "float";
    case LLOYD__VALUE_TYPE__FLOAT16:
        return "half";
    case LLOYD__VALUE_TYPE__UINT8:
    case LLOYD__VALUE_TYPE__INT8:
        return "byte";
    default:
        return "double";
    }
}

static const char *state_of(const Lloyd__DatasetInfo *info)
{
    if (!info->complete)
        return "incomplete";
    if (info->shards_missing)
        return "unavailable";
    return info->shards_short ? "degraded" : "ready";
}

static json_t *json_of_dataset(const Lloyd__DatasetInfo *info)
{
    json_t *object = json_object();
    json_put_text(object, "name", info->name);
    json_put_text(object, "state", state_of(info));
    json_put_whole(object, "rows", info->shape->rows);
    json_put_whole(object, "columns", info->shape->columns);
    json_put_text(object, "precision", precision_of(info->shape));
    json_object_set_new(object, "sparse", json_boolean(info->shape->sparse));
    json_put_whole(object, "bytes", info->bytes);
    json_put_whole(object, "replicas", info->replicas);
    json_put_whole(object, "shards", info->shards);
    json_put_whole(object, "shards_missing", info->shards_missing);
    json_put_whole(object, "shards_short", info->shards_short);
    return object;
}

static json_t *json_of_details(const Lloyd__DatasetInfo *info, const struct input *data)
{
    json_t *object = json_of_dataset(info), *holders = json_array(), *sources = json_array();
    for (size_t h = 0; h < info->n_holders; h++) {
        json_t *holder = json_object();
        json_put_text(holder, "worker", info->holders[h]->worker);
        json_put_whole(holder, "shards", info->holders[h]->shards);
        json_put_whole(holder, "bytes", info->holders[h]->bytes);
        json_array_append_new(holders, holder);
    }
    for (size_t f = 0; f < data->file_count; f++) {
        json_t *source = json_object();
        json_put_text(source, "path", data->paths.items[f]);
        json_put_whole(source, "rows", data->files[f].rows);
        json_array_append_new(sources, source);
    }
    json_object_set_new(object, "holders", holders);
    json_object_set_new(object, "sources", sources);
    json_object_set_new(object, "column_names", json_of_texts(&data->column_names));
    json_object_set_new(object, "warnings", json_of_texts(&data->warnings));
    return object;
}

static void print_details(const Lloyd__DatasetInfo *info, const struct input *data)
{
    const Lloyd__Shape *shape = info->shape;
    print_field("dataset", "%s, %s", info->name, state_of(info));
    print_field("size", "%" PRIu64 " row%s of %" PRIu64 " column%s, %s%s, %s", shape->rows,
                plural(shape->rows), shape->columns, plural(shape->columns),
                shape->sparse ? "sparse " : "", precision_of(shape),
                size_in_words(info->bytes).text);
    summary_print_columns(data, stdout);
    if (data->file_count == 1)
        print_field("source", "%s", data->files->name);
    else if (data->file_count)
        print_field("sources", "%s and %zu more", data->files->name, data->file_count - 1);
    print_field("replicas", "%" PRIu32, info->replicas);
    print_field("shards", "%" PRIu64 ", %" PRIu64 " missing, %" PRIu64 " short of replicas",
                info->shards, info->shards_missing, info->shards_short);
    if (info->n_holders == 0)
        return;
    struct listing table = {.headings = {"worker", ">shards", ">stored"}};
    for (size_t h = 0; h < info->n_holders; h++) {
        listing_add(&table, "%s", info->holders[h]->worker);
        listing_add(&table, "%" PRIu64, info->holders[h]->shards);
        listing_add(&table, "%s", size_in_words(info->holders[h]->bytes).text);
    }
    putchar('\n');
    listing_finish(&table);
}

/* Passes on the failure if there is no `info`. An empty `data` is filled from its schema. */
static bool report(struct call *call, const Lloyd__DatasetInfo *info, struct input *data,
                   struct error *error)
{
    /* Until it is complete, an attached dataset has no shape to outline. */
    if (!info ||
        (!data->rows && info->complete && !outline_dataset(data, info->shape, info->schema, error)))
        return false;
    call_hang_up(call);
    if (call->json)
        json_print(json_of_details(info, data), stdout);
    else
        print_details(info, data);
    return true;
}

/* --- Making --- */

struct recipe {
    const char *name;
    const char *const *paths;
    size_t path_count;
    uint64_t replicas;
    struct reading_options files;
};

/* A dataset is named as @NAME to fit, so that is taken here too. */
static const char *name_operand(const struct call *call)
{
    const char *name = call->line.operands[0];
    return name + (*name == '@');
}

static bool parse_recipe(struct recipe *recipe, struct call *call, struct error *error)
{
    *recipe = (struct recipe){0};
    const struct option_spec storing[] = {
        {.help = "Storing"},
        {"replicas", 0, "N", .whole = &recipe->replicas, .least = 1, .most = UINT32_MAX,
         .help = "copies of each shard, as far as there are workers (default 2)"},
    };
    reading_declare(&recipe->files, call);
    call_declare(call, storing, COUNT_OF(storing));
    if (!call_parse_for_master(call, error) || !reading_settle(&recipe->files, error))
        return false;
    recipe->name = name_operand(call);
    recipe->paths = (const char *const *)call->line.operands + 1;
    recipe->path_count = call->line.operand_count - 1;
    return *recipe->name || error_set(error, ERROR_INPUT, "a dataset needs a name");
}

static bool run_add(struct call *call, struct error *error)
{
    struct recipe recipe;
    if (!parse_recipe(&recipe, call, error))
        return false;
    alloc_keep_freed();
    struct pool *pool = pool_new(pool_default_threads());
    struct input data = {0};
    uint64_t id = 0;
    const bool ok =
        reading_load(&data, recipe.paths, recipe.path_count, &recipe.files.reading, pool, error) &&
        call_dial(call, error) &&
        client_add_dataset(call->client, recipe.name, recipe.replicas, &data, &id, error) &&
        report(call, client_show_dataset(call->client, recipe.name, &call->arena, error), &data,
               error);
    input_free(&data);
    pool_free(pool);
    return ok;
}

/* The path need not exist here, so links and ".." are left for the workers to resolve. */
static const char *make_absolute(const char *path, struct arena *arena, struct error *error)
{
    if (path_is_standard(path)) {
        error_set(error, ERROR_INPUT, "workers cannot read standard input: use lloyd dataset add");
        return NULL;
    }
    if (*path == '/')
        return path;
    char *folder = getcwd(NULL, 0);
    char *absolute = folder ? arena_adopt(arena, alloc_printf("%s/%s", folder, path)) : NULL;
    if (!folder)
        path_refuse(path, error);
    free(folder);
    return absolute;
}

static bool run_attach(struct call *call, struct error *error)
{
    struct recipe recipe;
    if (!parse_recipe(&recipe, call, error))
        return false;
    Lloyd__AttachDataset request = LLOYD__ATTACH_DATASET__INIT;
    request.name = (char *)recipe.name;
    request.replicas = recipe.replicas;
    request.reading = &recipe.files.reading;
    request.paths = arena_alloc(&call->arena, recipe.path_count, sizeof *request.paths);
    while (request.n_paths < recipe.path_count) {
        const char *path = make_absolute(recipe.paths[request.n_paths], &call->arena, error);
        if (!path)
            return false;
        request.paths[request.n_paths++] = wire_text(path);
    }
    if (recipe.files.weights_file) {
        const char *path = make_absolute(recipe.files.weights_file, &call->arena, error);
        if (!path)
            return false;
        request.reading->weights_file = wire_text(path);
    }
    struct input data = {0};
    const Lloyd__DatasetInfo *info =
        call_dial(call, error) ? client_attach_dataset(call->client, &request, &call->arena, error)
                               : NULL;
    const bool ok = report(call, info, &data, error);
    if (ok && info->shards_short && !call->json)
        print_line("\nEach row is stored. The dataset can be fitted now, while its other replicas "
                   "are made.");
    reading_warn(&data);
    input_free(&data);
    return ok;
}

/* --- The rest --- */

static void print_list(const Lloyd__DatasetList *list)
{
    struct listing table = {
        .headings = {"dataset", "state", ">rows", ">columns", ">size", ">shards", ">replicas"}};
    for (size_t d = 0; d < list->n_datasets; d++) {
        const Lloyd__DatasetInfo *info = list->datasets[d];
        listing_add(&table, "%s", info->name);
        listing_add(&table, "%s", state_of(info));
        listing_add(&table, "%" PRIu64, info->shape->rows);
        listing_add(&table, "%" PRIu64, info->shape->columns);
        listing_add(&table, "%s", size_in_words(info->bytes).text);
        listing_add(&table, "%" PRIu64, info->shards);
        listing_add(&table, "%" PRIu32, info->replicas);
    }
    listing_finish(&table);
}

static json_t *json_of_list(const Lloyd__DatasetList *list)
{
    json_t *datasets = json_array();
    for (size_t d = 0; d < list->n_datasets; d++)
        json_array_append_new(datasets, json_of_dataset(list->datasets[d]));
    return json_pack("{so}", "datasets", datasets);
}

static bool run_list(struct call *call, struct error *error)
{
    if (!call_parse_for_master(call, error) || !call_dial(call, error))
        return false;
    const Lloyd__DatasetList *list = client_list_datasets(call->client, &call->arena, error);
    if (list && call->json)
        json_print(json_of_list(list), stdout);
    else if (list)
        print_list(list);
    return list != NULL;
}

static bool run_show(struct call *call, struct error *error)
{
    struct input data = {0};
    const bool ok =
        call_parse_for_master(call, error) && call_dial(call, error) &&
        report(call, client_show_dataset(call->client, name_operand(call), &call->arena, error),
               &data, error);
    input_free(&data);
    return ok;
}

static bool run_remove(struct call *call, struct error *error)
{
    if (!call_parse_for_master(call, error) || !call_dial(call, error))
        return false;
    const char *name = name_operand(call);
    if (!client_remove_dataset(call->client, name, error))
        return false;
    if (call->json)
        json_print(json_pack("{so sb}", "name", json_of_text(name), "removed", true), stdout);
    else
        print_line("Removed dataset %s.", name);
    return true;
}

const struct command dataset_add_command = {
    .name = "dataset add",
    .operands = "NAME PATH...",
    .summary = "upload files to the cluster, to fit many times",
    .about =
        "Reads files, directories of parts, or - for standard input, and stores their rows on the\n"
        "workers. Fit them with lloyd fit @NAME. A name has up to 64 letters, digits, '.', '_' and "
        "'-'.",
    .examples = "  lloyd dataset add vectors parts/\n"
                "  lloyd dataset add log log.csv.gz --exclude port --missing skip --replicas 1",
    .run = run_add,
};

const struct command dataset_attach_command = {
    .name = "dataset attach",
    .operands = "NAME PATH...",
    .summary = "have the workers import files from their own disks",
    .about =
        "Has the workers import files or directories from their own or shared disks. The paths\n"
        "must be under a worker's --allow-path. A relative one is taken from this directory.",
    .examples = "  lloyd dataset attach vectors /srv/data/vectors/",
    .run = run_attach,
};

const struct command dataset_list_command = {
    .name = "dataset list",
    .operands = "",
    .summary = "list the datasets",
    .about = "Lists the datasets. One is ready, degraded (short of replicas), unavailable (a shard "
             "is on\n"
             "no connected worker) or incomplete (being added or removed).",
    .examples = "  lloyd dataset list --master ipc:///run/lloyd/clients",
    .run = run_list,
};

const struct command dataset_show_command = {
    .name = "dataset show",
    .operands = "NAME",
    .summary = "show a dataset, and where its shards are",
    .about = "Shows a dataset's size, columns and sources, and the workers that hold its shards.",
    .examples = "  lloyd dataset show vectors --json",
    .run = run_show,
};

const struct command dataset_remove_command = {
    .name = "dataset remove",
    .operands = "NAME",
    .summary = "delete a dataset's shards",
    .about = "Deletes a dataset that no job is using. The files that it came from are left alone.\n"
             "Finished jobs keep their centroids, but can no longer give labels.",
    .examples = "  lloyd dataset remove vectors",
    .run = run_remove,
};
