#include "client/cli/fit.h"

#include <inttypes.h>
#include <unistd.h>

#include "client/cli/fit_outputs.h"
#include "client/cli/json.h"
#include "client/cli/progress.h"
#include "client/cli/signals.h"
#include "client/cli/summary.h"
#include "client/cli/terminal.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

struct run {
    struct fit_arguments arguments;
    struct fit_outputs outputs;
    struct pool *pool; /* for reading and writing */
    struct input data, start;
    struct progress_bar bar;
    struct fit_result result;
    struct string_list warnings;
    double began, loaded;
};

static void warn(struct run *run, char *const *warnings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        terminal_say("warning: ", warnings[i]);
        string_list_add(&run->warnings, alloc_printf("%s", warnings[i]));
    }
}

static bool read_input(struct run *run, struct input *input, const char *const *paths, size_t count,
                       const struct input_options *options, struct error *error)
{
    if (!input_read(input, paths, count, options, run->pool, error))
        return false;
    warn(run, input->warnings.items, input->warnings.count);
    return fit_outputs_spare(&run->outputs, input, error);
}

static bool read_data(struct run *run, struct error *error)
{
    const struct fit_arguments *arguments = &run->arguments;
    const enum value_type type = arguments->precision == PRECISION_FLOAT ? VALUE_F32 : VALUE_F64;
    return read_input(run, &run->data, arguments->data, arguments->data_count, &arguments->reading,
                      error) &&
           (arguments->precision == PRECISION_AUTO || input_convert(&run->data, type, error));
}

static bool read_start(struct run *run, struct error *error)
{
    const char *path = run->arguments.start;
    struct fit_options *fit = &run->arguments.fit;
    if (!read_input(run, &run->start, &path, 1, &(struct input_options){0}, error) ||
        !input_align(&run->start, &run->data, error))
        return false;
    if (run->start.part_count > 1)
        return error_set(error, ERROR_INPUT, "%s: the centres must be in one file", path);
    if (fit->k && fit->k != run->start.rows)
        return error_set(error, ERROR_INPUT, "%s has %zu rows, but -k is %" PRIu64, path,
                         run->start.rows, fit->k);
    fit->k = run->start.rows;
    fit->start = run->start.parts;
    return true;
}

static void on_upload(void *context, uint64_t rows)
{
    struct run *run = context;
    progress_show_upload(&run->bar, rows, run->data.rows);
}

static void on_step(void *context, const struct fit_progress *progress)
{
    struct run *run = context;
    const struct output *trace = &run->outputs.files[OUTPUT_TRACE];
    if (trace->stream) {
        json_print_step(progress, trace->stream);
        if (!trace->target)
            fflush(trace->stream); /* someone may be watching */
    }
    progress_show_fit(&run->bar, progress);
}

static bool fit_with(struct run *run, struct client *client, struct error *error)
{
    const struct fit_arguments *arguments = &run->arguments;
    uint64_t dataset = EMBEDDED_DATASET;
    if (arguments->master && !client_upload(client, run->data.parts, run->data.part_count,
                                            on_upload, run, &dataset, error))
        return false;
    run->loaded = clock_seconds();

    struct fit_options options = arguments->fit;
    options.every_step = arguments->trace != NULL;
    options.want_labels = arguments->labels != NULL;
    options.want_distances = options.want_labels && run->outputs.label_format == RESULT_CSV;
    if (client_fit(client, dataset, &options, on_step, run, &run->result, error))
        return true;
    if (run->result.has_bad_value)
        input_blame(&run->data, run->result.bad_row, run->result.bad_column, error);
    return false;
}

/* A signal waits until the master has been told to cancel the job. */
static bool fit_at(struct run *run, void *zmq_context, const char *endpoint, struct error *error)
{
    struct client *client = client_open(zmq_context, endpoint, signals_defer(), error);
    const bool ok = client && fit_with(run, client, error);
    progress_clear(&run->bar);
    client_close(client);
    signals_resume();
    return ok;
}

static bool fit_embedded(struct run *run, struct error *error)
{
    struct embedded *cluster =
        embedded_start(run->data.parts, run->data.part_count, &run->arguments.embedded, error);
    const bool ok = cluster && fit_at(run, embedded_zmq_context(cluster), EMBEDDED_ENDPOINT, error);
    embedded_stop(cluster);
    return ok;
}

static bool fit(struct run *run, struct error *error)
{
    struct output *trace = &run->outputs.files[OUTPUT_TRACE];
    if (trace->path && !output_open(trace, error))
        return false;
    if (!trace->stream || !isatty(fileno(trace->stream)))
        run->bar = progress_bar_new();
    const char *master = run->arguments.master;
    return master ? fit_at(run, NULL, master, error) : fit_embedded(run, error);
}

static void report(struct run *run)
{
    warn(run, run->result.warnings, run->result.warning_count);
    const struct fit_summary summary = {.data = &run->data,
                                        .options = &run->arguments.fit,
                                        .result = &run->result,
                                        .warnings = &run->warnings,
                                        .load_seconds = run->loaded - run->began,
                                        .total_seconds = clock_seconds() - run->began};
    if (run->arguments.json)
        json_print_summary(&summary, run->outputs.summary);
    else
        summary_print(&summary, run->outputs.summary);
}

bool fit_command(int argc, char **argv, struct error *error)
{
    struct run run = {.began = clock_seconds()};
    if (!fit_arguments_parse(&run.arguments, argc, argv, error))
        return false;
    if (run.arguments.answered)
        return true;

    alloc_keep_freed();
    const unsigned threads = run.arguments.embedded.threads * run.arguments.embedded.workers;
    run.pool = pool_new(threads ? threads : pool_default_threads());
    const bool ok =
        fit_outputs_plan(&run.outputs, &run.arguments, error) && read_data(&run, error) &&
        (!run.arguments.start || read_start(&run, error) || error_prefix(error, "--start")) &&
        fit(&run, error) &&
        fit_outputs_finish(&run.outputs, &run.result, &run.data.column_names, run.pool, error);
    if (ok)
        report(&run);

    string_list_free(&run.warnings);
    fit_result_free(&run.result);
    input_free(&run.start);
    input_free(&run.data);
    fit_outputs_free(&run.outputs);
    pool_free(run.pool);
    return ok;
}
