#include "client/cli/data/start.h"

#include "client/cli/data/outline.h"
#include "common/base/numbers.h"

Lloyd__Reading start_reading(const struct model *model, const struct reading_options *options)
{
    Lloyd__Reading reading = options->reading;
    if (model->stored) {
        reading.wanted_columns = model->stored->column_names;
        reading.n_wanted_columns = model->stored->n_column_names;
        reading.wanted_id = model->stored->id_name;
        reading.missing = options->missing_given ? reading.missing : model->stored->view->missing;
    }
    /* A file with only such numbers as 25.311 would not show it. */
    if (model->stored && model->stored->points_group && !reading.decimal) {
        reading.decimal = LLOYD__READING__DECIMAL__COMMA;
        reading.formatted = true;
    }
    return reading;
}

Lloyd__View__Missing start_missing(const struct model *model, const struct reading_options *options,
                                   const struct input *data)
{
    const Lloyd__View__Missing rule = start_reading(model, options).missing;
    return rule || options->missing_given ? rule : (Lloyd__View__Missing)data->missing;
}

bool start_scaling_suits(const struct model *model, bool sparse)
{
    return !model->stored->centres || table_is_sparse(&model->centres) == sparse;
}

bool start_align_indices(const struct model *model, struct input *files, struct error *error)
{
    if (!files->sparse || !table_is_sparse(&model->centres))
        return true;
    Lloyd__Schema__Source source = LLOYD__SCHEMA__SOURCE__INIT;
    source.path = wire_text(model->name);
    Lloyd__Schema schema = LLOYD__SCHEMA__INIT;
    schema.counts_from_zero = model->stored->index_base == 0;
    schema.sources = (Lloyd__Schema__Source *[]){&source};
    schema.n_sources = 1;
    struct input outline = {0};
    const bool aligned =
        outline_dataset(&outline, model->stored->centroids->shape, &schema, error) &&
        input_align(files, &outline, error);
    input_free(&outline);
    return aligned;
}

bool start_check_index_base(const struct model *model, const struct input *dataset,
                            struct error *error)
{
    return !dataset->sparse || !table_is_sparse(&model->centres) ||
           dataset->index_base == model->stored->index_base ||
           error_set(error, ERROR_INPUT,
                     "the dataset's indices were read as starting at %u, but those of %s start at "
                     "%u: give the files instead",
                     dataset->index_base, model->name, (unsigned)model->stored->index_base);
}

static void widen(double **values, size_t *count, size_t columns, double filler,
                  struct arena *arena)
{
    if (*count == 0)
        return;
    double *wide = arena_alloc(arena, columns, sizeof *wide);
    for (size_t c = 0; c < columns; c++)
        wide[c] = c < *count ? (*values)[c] : filler;
    *values = wide;
    *count = columns;
}

struct table start_of_model(const struct model *model, struct shape rows, Lloyd__Fit *fit,
                            struct arena *arena)
{
    struct table start = fit->start_in_view ? model->centres : model->centroids;
    fit->k = start.rows;
    if (!rows.sparse)
        return start;
    if (!table_is_sparse(&start))
        start = table_in_arena(arena, table_convert(&start, VALUE_F64, true));
    /* A column that the model never saw was all zeros to it. */
    Lloyd__View *view = fit->view;
    start.columns = view->width = (uint32_t)MAX(start.columns, rows.columns);
    widen(&view->means, &view->n_means, start.columns, 0, arena);
    widen(&view->factors, &view->n_factors, start.columns, 1, arena);
    return start;
}
