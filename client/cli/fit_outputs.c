#include "client/cli/fit_outputs.h"

#include "client/cli/signals.h"
#include "common/base/numbers.h"

static const char *const option_names[OUTPUT_COUNT] = {
    [OUTPUT_CENTROIDS] = "--centroids", [OUTPUT_LABELS] = "--labels", [OUTPUT_TRACE] = "--trace"};

void fit_outputs_declare(struct fit_outputs *outputs, struct call *call)
{
    const struct option_spec options[] = {
        {.help = "Outputs"},
        {"centroids", 0, "FILE", .text = &outputs->paths[OUTPUT_CENTROIDS],
         .help = "write the centroids: .npy, .csv, .fvecs or -"},
        {"labels", 0, "FILE", .text = &outputs->paths[OUTPUT_LABELS],
         .help = "write each row's cluster: .npy, .csv or -"},
        {"trace", 0, "FILE", .text = &outputs->paths[OUTPUT_TRACE],
         .help = "write a JSON line for each step"},
    };
    call_declare(call, options, COUNT_OF(options));
}

static bool plan_one(struct fit_outputs *outputs, enum fit_output which, const char *path,
                     struct error *error)
{
    struct output *file = &outputs->files[which];
    if (!output_plan(file, path, error))
        return false;
    for (enum fit_output other = 0; other < which; other++)
        if (outputs->files[other].path && output_collides(file, &outputs->files[other]))
            return error_set(error, ERROR_INPUT, "%s is already taken by %s", file->path,
                             option_names[other]);
    if (which == OUTPUT_CENTROIDS)
        return results_centroid_format(file, &outputs->centroid_format, error);
    return which != OUTPUT_LABELS || results_label_format(file, &outputs->label_format, error);
}

bool fit_outputs_plan(struct fit_outputs *outputs, bool json, struct error *error)
{
    const char *const *paths = outputs->paths;
    outputs->summary = stdout;
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++) {
        if (paths[which] && !plan_one(outputs, which, paths[which], error))
            return error_prefix(error, "%s", option_names[which]);
        if (outputs->files[which].standard != stdout)
            continue;
        if (json)
            return error_set(error, ERROR_INPUT, "%s and --json cannot share standard output",
                             option_names[which]);
        outputs->summary = stderr;
    }
    signals_guard(outputs->files, OUTPUT_COUNT);
    return true;
}

bool fit_outputs_spare(const struct fit_outputs *outputs, const struct input *input,
                       struct error *error)
{
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++)
        for (size_t i = 0; i < input->file_count; i++)
            if (output_replaces(&outputs->files[which], &input->files[i].source.status))
                return error_set(error, ERROR_INPUT, "%s: %s would overwrite an input",
                                 option_names[which], outputs->files[which].path);
    return true;
}

static bool write_centroids(struct fit_outputs *outputs, const struct fit_result *result,
                            const struct string_list *names, struct error *error)
{
    struct output *file = &outputs->files[OUTPUT_CENTROIDS];
    return output_open(file, error) &&
           results_write_centroids(file->stream, outputs->centroid_format, &result->centroids,
                                   names, error) &&
           output_close(file, error);
}

static bool write_labels(struct fit_outputs *outputs, const struct fit_result *result,
                         struct pool *pool, struct error *error)
{
    struct output *file = &outputs->files[OUTPUT_LABELS];
    if (!output_open(file, error))
        return false;
    results_write_labels(file->stream, outputs->label_format, result->labels, result->distances,
                         result->done->rows, pool);
    return output_close(file, error);
}

bool fit_outputs_finish(struct fit_outputs *outputs, const struct fit_result *result,
                        const struct string_list *column_names, struct pool *pool,
                        struct error *error)
{
    struct output *files = outputs->files;
    bool ok =
        (!files[OUTPUT_TRACE].path || output_close(&files[OUTPUT_TRACE], error)) &&
        (!files[OUTPUT_CENTROIDS].path || write_centroids(outputs, result, column_names, error)) &&
        (!files[OUTPUT_LABELS].path || write_labels(outputs, result, pool, error));
    signals_defer();
    for (enum fit_output which = 0; ok && which < OUTPUT_COUNT; which++)
        ok = output_commit(&files[which], error);
    signals_resume();
    return ok;
}

void fit_outputs_free(struct fit_outputs *outputs)
{
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++)
        output_abandon(&outputs->files[which]);
    signals_guard(NULL, 0);
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++)
        output_free(&outputs->files[which]);
}
