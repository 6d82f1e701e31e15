#include "client/cli/job/follower.h"

#include "client/cli/data/outline.h"
#include "client/cli/data/selection.h"
#include "client/cli/job/report.h"
#include "client/cli/text/terminal.h"
#include "common/base/alloc.h"

bool follower_read(struct follower *follower, struct input *input, const char *const *paths,
                   size_t count, const Lloyd__Reading *reading, struct error *error)
{
    return reading_load(input, paths, count, reading, follower->pool, error) &&
           fit_outputs_spare(&follower->outputs, input, error);
}

bool follower_listen(struct follower *follower, struct call *call, struct error *error)
{
    struct output *trace = &follower->outputs.files[OUTPUT_TRACE];
    if (trace->path && !output_open(trace, error))
        return false;
    call->progress.trace = trace->path ? trace : NULL;
    return true;
}

static bool put_labels(void *outputs, const struct table *labels, const double *distances,
                       struct error *error)
{
    return fit_outputs_put_labels(outputs, labels, distances, error);
}

static bool fetch_labels(struct follower *follower, struct call *call, struct error *error)
{
    struct label_writer *writer = &follower->outputs.labels;
    const Lloyd__FitDone *done = follower->result.done;
    writer->pool = follower->pool;
    if (writer->rows == 0) {
        writer->expected = done->rows;
        writer->id_name = follower->data.id_name;
    }
    progress_end(&call->progress);
    return client_read_labels(call->client, done, writer->format == RESULT_CSV, put_labels,
                              &follower->outputs, error);
}

bool follower_wait(struct follower *follower, struct call *call, struct error *error)
{
    struct fit_result *result = &follower->result;
    if (client_wait(call->client, follower->job->job, call->progress.trace != NULL, result, error))
        return !follower->outputs.paths[OUTPUT_LABELS] || fetch_labels(follower, call, error);
    if (result->bad_value)
        outline_blame(&follower->data, follower->first_row, result->bad_value, error);
    return false;
}

struct input follower_columns(const struct follower *follower, const Lloyd__Fit *fit,
                              struct call *call)
{
    return selection_outline(&follower->data, fit->view,
                             follower->by_model ? "not in the model" : "excluded", &call->arena);
}

bool follower_write(struct follower *follower, struct call *call, struct error *error)
{
    struct fit_outputs *outputs = &follower->outputs;
    const struct fit_result *result = &follower->result;
    const struct input columns = follower_columns(follower, follower->job->fit, call);
    const struct report report = {
        .data = &follower->data, .columns = &columns, .fit = follower->job->fit, .result = result};
    return fit_outputs_put_centroids(outputs, &result->centroids, &columns.column_names, error) &&
           fit_outputs_put_model(outputs, follower->job, result, &columns, error) &&
           report_write(&report, outputs, error) && fit_outputs_finish(outputs, error);
}

void follower_report(struct follower *follower, struct call *call, struct fit_summary summary)
{
    if (!summary.result) {
        summary.fit = follower->job->fit;
        summary.result = &follower->result;
    }
    const Lloyd__FitDone *done = summary.result->done;
    for (size_t w = 0; w < done->n_warnings; w++) {
        terminal_say("warning: ", done->warnings[w]);
        string_list_add(&follower->data.warnings, alloc_printf("%s", done->warnings[w]));
    }
    const struct input columns = follower_columns(follower, summary.fit, call);
    const bool embedded = call->dialling.switchboard != NULL;
    summary.data = &columns;
    summary.job = embedded ? 0 : done->job;
    summary.has_labels = follower->outputs.paths[OUTPUT_LABELS] != NULL;
    (call->json ? summary_print_json : summary_print)(&summary, follower->outputs.summary);
}

void follower_free(struct follower *follower)
{
    arena_free(&follower->result.arena);
    input_free(&follower->data);
    fit_outputs_free(&follower->outputs);
    pool_free(follower->pool);
}
