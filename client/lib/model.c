#include "client/lib/model.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/paths.h"
#include "common/wire/schema.h"
#include "common/wire/tables.h"

#define MAGIC "LLOYDMDL"
#define FORMAT_VERSION 1

/* The same in every version. The version seeds the checksum, which tells damage from a new format.
 */
struct header {
    char magic[8];
    uint64_t version, size, checksum;
};

/* --- Writing --- */

static Lloyd__View *view_to_store(const Lloyd__View *asked, const struct fit_result *result,
                                  struct arena *arena)
{
    Lloyd__View *view = wire_copy(arena, asked);
    view->n_columns = view->width = view->weights_column = 0;
    view->means = result->means.values;
    view->n_means = table_stored(&result->means);
    view->factors = result->factors.values;
    view->n_factors = table_stored(&result->factors);
    return view;
}

static void store_columns(Lloyd__Model *stored, const struct input *columns, struct arena *arena)
{
    stored->column_names = schema_texts(arena, &columns->column_names, &stored->n_column_names);
    stored->points_group = columns->points_group;
    stored->dresses = columns->dresses;
    stored->n_dresses = columns->dresses ? columns->columns : 0;
    stored->id_name = wire_text(columns->id_name ? columns->id_name : "");
    stored->index_base = !stored->centroids->shape->sparse || columns->index_base;
}

static void store_fit(Lloyd__Model *stored, const Lloyd__JobInfo *job,
                      const struct fit_result *result, struct arena *arena)
{
    const Lloyd__FitDone *done = result->done;
    stored->lloyd_version = LLOYD_VERSION;
    stored->centroids = wire_table(arena, &result->centroids);
    stored->centres = result->centres.rows ? wire_table(arena, &result->centres) : NULL;
    stored->view = view_to_store(job->fit->view, result, arena);
    stored->precision = job->shape->type;
    stored->method = done->method;
    stored->seed = job->fit->seed;
    stored->iterations = done->iterations;
    stored->converged = done->converged;
    stored->rows = done->rows;
    stored->skipped = done->skipped;
    stored->filled = done->filled;
    stored->cost = done->cost;
    stored->sizes = result->sizes;
    stored->n_sizes = result->centroids.rows;
}

bool model_write(FILE *stream, const Lloyd__JobInfo *job, const struct fit_result *result,
                 const struct input *columns, struct error *error)
{
    struct arena arena = {0};
    Lloyd__Model stored = LLOYD__MODEL__INIT;
    store_fit(&stored, job, result, &arena);
    store_columns(&stored, columns, &arena);
    struct buffer *packed = wire_pack_if_fits(&stored, error);
    arena_free(&arena);
    if (!packed)
        return error_set(error, ERROR_FAILED, "a model holds at most 2 GiB; use --centroids");
    const struct header header = {
        MAGIC, FORMAT_VERSION, packed->size,
        XXH3_64bits_withSeed(packed->bytes, packed->size, FORMAT_VERSION)};
    fwrite(&header, sizeof header, 1, stream);
    fwrite(packed->bytes, 1, packed->size, stream);
    buffer_release(packed);
    return true;
}

/* --- Reading --- */

static bool refuse(const struct model *model, const char *why, struct error *error)
{
    return error_set(error, ERROR_INPUT, "%s %s", model->name, why);
}

static bool read_exactly(const struct model *model, FILE *stream, void *bytes, size_t size,
                         struct error *error)
{
    if (fread(bytes, 1, size, stream) == size)
        return true;
    return ferror(stream) ? path_refuse(model->name, error)
                          : refuse(model, "is cut off: copy or write the model again", error);
}

static bool read_magic(FILE *stream, struct header *header)
{
    return fread(header->magic, sizeof header->magic, 1, stream) == 1 &&
           memcmp(header->magic, MAGIC, sizeof header->magic) == 0;
}

static bool refuse_damage(const struct model *model, struct error *error)
{
    return refuse(model, "is damaged: copy or write the model again", error);
}

static bool read_packed(const struct model *model, FILE *stream, struct buffer **packed,
                        struct error *error)
{
    struct header header;
    if (!read_magic(stream, &header))
        return ferror(stream)
                   ? path_refuse(model->name, error)
                   : refuse(model, "is not a model: lloyd fit --model FILE writes one", error);
    if (!read_exactly(model, stream, (char *)&header + sizeof header.magic,
                      sizeof header - sizeof header.magic, error))
        return false;
    if (header.size > WIRE_MAX_BYTES)
        return refuse_damage(model, error);
    /* No more is allocated than a file could fill. */
    const bool sized = S_ISREG(model->status.st_mode);
    *packed = buffer_new(sized ? MIN(header.size, (size_t)model->status.st_size) : header.size);
    if (!read_exactly(model, stream, (*packed)->bytes, (*packed)->size, error))
        return false;
    if (fgetc(stream) != EOF ||
        XXH3_64bits_withSeed((*packed)->bytes, (*packed)->size, header.version) != header.checksum)
        return refuse_damage(model, error);
    return header.version == FORMAT_VERSION ||
           error_set(error, ERROR_INPUT,
                     "%s is a model of format %" PRIu64 ", and this lloyd reads format %d: use a "
                     "newer lloyd",
                     model->name, header.version, FORMAT_VERSION);
}

static bool read_tables(struct model *model, const Lloyd__Model *stored)
{
    struct shape shape;
    struct error ignored;
    if (!stored->centroids || !wire_read_data_shape(stored->centroids->shape, &shape, &ignored))
        return false;
    shape = bare_shape(VALUE_F64, shape.rows, shape.columns, shape.sparse);
    if (!wire_read_table(stored->centroids, shape, &model->centroids, &ignored))
        return false;
    model->centres = model->centroids;
    return !stored->centres || wire_read_table(stored->centres, shape, &model->centres, &ignored);
}

static bool all_finite(const double *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

/* Another program may have written it, with a right checksum. */
static bool is_consistent(const struct model *model, const Lloyd__Model *stored)
{
    const Lloyd__View *view = stored->view;
    const size_t columns = model->centroids.columns;
    return view && !view->n_columns && !view->weights_column &&
           (view->n_means == 0 || view->n_means == columns) &&
           (view->n_factors == 0 || view->n_factors == columns) &&
           (view->standardize ? view->n_factors && view->n_means : !view->n_factors) &&
           (stored->n_column_names == 0 || stored->n_column_names == columns) &&
           (stored->n_dresses == 0 || stored->n_dresses == columns) &&
           stored->n_sizes == model->centroids.rows && stored->index_base <= 1 &&
           all_finite(&stored->cost, 1) && all_finite(view->means, view->n_means) &&
           all_finite(view->factors, view->n_factors);
}

static bool unpack(struct model *model, const struct buffer *packed, struct error *error)
{
    const Lloyd__Model *stored =
        wire_unpack(&model->arena, &lloyd__model__descriptor, packed, error);
    if (!stored || !read_tables(model, stored) || !is_consistent(model, stored))
        return refuse(model, "is not a valid model: its parts do not fit together", error);
    if (stored->view->base.n_unknown_fields)
        return refuse(model, "treats rows in a way that is not known here: use a newer lloyd",
                      error);
    model->stored = stored;
    for (size_t c = 0; c < stored->n_column_names; c++)
        string_list_add(&model->column_names,
                        alloc_printf("%s", wire_read_text(&model->arena, stored->column_names[c])));
    model->id_name = stored->id_name.len ? wire_read_text(&model->arena, stored->id_name) : NULL;
    return true;
}

bool model_is_at(const char *path)
{
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    const bool found = stream && read_magic(stream, &(struct header){0});
    if (stream)
        fclose(stream);
    return found;
}

bool model_read(struct model *model, const char *path, struct error *error)
{
    const bool standard = path_is_standard(path);
    *model = (struct model){.name = standard ? "standard input" : path};
    FILE *stream = standard ? stdin : fopen(path, "re");
    if (!stream)
        return path_refuse(path, error);
    struct buffer *packed = NULL;
    const bool ok = (fstat(fileno(stream), &model->status) == 0 || path_refuse(path, error)) &&
                    read_packed(model, stream, &packed, error) && unpack(model, packed, error);
    buffer_release(packed);
    if (!standard)
        fclose(stream);
    return ok;
}

void model_free(struct model *model)
{
    string_list_free(&model->column_names);
    arena_free(&model->arena);
    *model = (struct model){0};
}
