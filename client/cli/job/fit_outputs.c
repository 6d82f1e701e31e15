#include "client/cli/job/fit_outputs.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/cli/call/signals.h"
#include "client/cli/text/terminal.h"
#include "client/lib/model.h"
#include "common/format/paths.h"

static const struct {
    const char *name, *help;
} kinds[OUTPUT_COUNT] = {
    [OUTPUT_LABELS] = {"labels",
                       "write each row's cluster: .csv or - (with id and distance), .npy"},
    [OUTPUT_CENTROIDS] = {"centroids", "write the centroids: .csv or -, .npy, .fvecs"},
    [OUTPUT_MODEL] = {"model", "write a model, for lloyd predict, lloyd show and --start"},
    [OUTPUT_REPORT] = {"report", "write an HTML page with plots"},
    [OUTPUT_TRACE] = {"trace", "write a JSON line for each step"},
};

void fit_outputs_declare(struct fit_outputs *outputs, unsigned offered, struct call *call)
{
    call_declare(call, &(struct option_spec){.help = "Outputs"}, 1);
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++) {
        const struct option_spec option = {kinds[which].name, 0, "FILE",
                                           .text = &outputs->paths[which],
                                           .help = kinds[which].help};
        if (offered >> which & 1)
            call_declare(call, &option, 1);
    }
}

static bool refuse_terminal(struct error *error)
{
    return error_set(error, ERROR_INPUT, "binary output is not for a terminal: name a file");
}

static bool plan_one(struct fit_outputs *outputs, enum fit_output which, const char *path,
                     struct error *error)
{
    struct output *file = &outputs->files[which];
    if (!output_plan(file, path, error))
        return false;
    for (enum fit_output other = 0; other < which; other++)
        if (outputs->files[other].path && output_collides(file, &outputs->files[other]))
            return error_set(error, ERROR_INPUT, "%s is already taken by --%s", file->path,
                             kinds[other].name);
    if (which == OUTPUT_CENTROIDS)
        return results_centroid_format(file, &outputs->centroid_format, error);
    if (which == OUTPUT_MODEL && file->standard && isatty(fileno(file->standard)))
        return refuse_terminal(error);
    return which != OUTPUT_LABELS || results_label_format(file, &outputs->labels.format, error);
}

static bool is_apart_from_parts(const struct output *file, const struct command_line *line,
                                struct error *error)
{
    for (size_t i = 0; file->target && !file->exists && i < line->operand_count; i++)
        if (path_would_be_part(file->target, line->operands[i]))
            return error_set(error, ERROR_INPUT,
                             "%s would be read as data from then on, since it is in %s: write it "
                             "elsewhere, or start its name with _",
                             file->path, line->operands[i]);
    return true;
}

bool fit_outputs_plan(struct fit_outputs *outputs, const struct call *call, struct error *error)
{
    const char *const *paths = outputs->paths;
    outputs->summary = stdout;
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++) {
        if (paths[which] && !(plan_one(outputs, which, paths[which], error) &&
                              is_apart_from_parts(&outputs->files[which], &call->line, error)))
            return error_prefix(error, "--%s", kinds[which].name);
        if (outputs->files[which].standard != stdout)
            continue;
        if (call->json)
            return error_set(error, ERROR_INPUT, "--%s and --json cannot share standard output",
                             kinds[which].name);
        outputs->summary = stderr;
    }
    signals_guard(outputs->files, OUTPUT_COUNT);
    return true;
}

bool fit_outputs_spare_file(const struct fit_outputs *outputs, const struct stat *status,
                            struct error *error)
{
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++)
        if (output_replaces(&outputs->files[which], status))
            return error_set(error, ERROR_INPUT, "--%s: %s would overwrite an input",
                             kinds[which].name, outputs->files[which].path);
    return true;
}

bool fit_outputs_spare(const struct fit_outputs *outputs, const struct input *input,
                       struct error *error)
{
    for (size_t i = 0; i < input->file_count; i++)
        if (!fit_outputs_spare_file(outputs, &input->files[i].status, error))
            return false;
    return !input->weights || fit_outputs_spare(outputs, input->weights, error);
}

bool fit_outputs_allow_any_count(const struct fit_outputs *outputs, struct error *error)
{
    const struct output *file = &outputs->files[OUTPUT_LABELS];
    return outputs->labels.format != RESULT_NPY || file->target ||
           error_set(
               error, ERROR_INPUT,
               "--labels: %s must be a regular file, since .npy starts with the number of rows",
               file->path);
}

static bool is_terminal(const struct output *file)
{
    return isatty(fileno(file->stream));
}

static bool open_file(struct output *file, bool binary, struct error *error)
{
    return output_open(file, error) && (!binary || !is_terminal(file) || refuse_terminal(error));
}

bool fit_outputs_put_labels(struct fit_outputs *outputs, const struct table *labels,
                            const double *distances, struct error *error)
{
    struct output *file = &outputs->files[OUTPUT_LABELS];
    struct label_writer *writer = &outputs->labels;
    if (!file->stream && !open_file(file, writer->format != RESULT_CSV, error))
        return false;
    writer->stream = file->stream;
    char *printable = NULL;
    if (table_has_ids(labels) && is_terminal(file)) {
        writer->id_name = printable = terminal_printable(writer->id_name ? writer->id_name : "");
        for (size_t r = 0, size = 0; r < labels->rows; r++) {
            char *id = (char *)table_ids(labels, r, 1, &size);
            terminal_clean(id, size);
        }
    }
    labels_write(writer, labels, distances);
    writer->id_name = NULL; /* the header has been written */
    free(printable);
    return !ferror(file->stream) || output_fail(file, error);
}

bool fit_outputs_put_centroids(struct fit_outputs *outputs, const struct table *centroids,
                               const struct string_list *names, struct error *error)
{
    struct output *file = &outputs->files[OUTPUT_CENTROIDS];
    if (!file->path)
        return true;
    if (!open_file(file, outputs->centroid_format != RESULT_CSV, error))
        return false;
    const bool terminal = is_terminal(file);
    struct string_list printable =
        terminal ? terminal_printable_list(names) : (struct string_list){0};
    const bool ok = results_write_centroids(file->stream, outputs->centroid_format, centroids,
                                            terminal ? &printable : names, error);
    string_list_free(&printable);
    return ok && output_close(file, error);
}

bool fit_outputs_put_model(struct fit_outputs *outputs, const Lloyd__JobInfo *job,
                           const struct fit_result *result, const struct input *columns,
                           struct error *error)
{
    struct output *file = &outputs->files[OUTPUT_MODEL];
    return !file->path ||
           (open_file(file, true, error) &&
            model_write(file->stream, job, result, columns, error) && output_close(file, error));
}

bool fit_outputs_finish(struct fit_outputs *outputs, struct error *error)
{
    struct output *files = outputs->files;
    bool ok = labels_finish(&outputs->labels) || output_fail(&files[OUTPUT_LABELS], error);
    for (enum fit_output which = 0; ok && which < OUTPUT_COUNT; which++)
        ok = !files[which].stream || output_close(&files[which], error);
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
    labels_free(&outputs->labels);
    for (enum fit_output which = 0; which < OUTPUT_COUNT; which++)
        output_free(&outputs->files[which]);
}
