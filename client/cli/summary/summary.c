#include "client/cli/summary/summary.h"

#include <inttypes.h>
#include <string.h>

#include "client/cli/summary/cluster_table.h"
#include "client/cli/text/listing.h"
#include "client/cli/text/terminal.h"
#include "client/cli/text/words.h"
#include "common/base/numbers.h"

#define MOST_NAMES 12
#define NAME_WIDTH 40

static void print_named(const char *label, const char *name, FILE *stream)
{
    fprintf(stream, FIELD_LABEL, label);
    terminal_print_name(name, 0, NAME_WIDTH, stream);
    fputc('\n', stream);
}

static void begin_item(const char *label, size_t item, FILE *stream)
{
    if (item == 0)
        fprintf(stream, FIELD_LABEL, label);
    else
        fputs(", ", stream);
}

static void end_list(size_t count, FILE *stream)
{
    if (count > MOST_NAMES)
        fprintf(stream, " and %zu more", count - MOST_NAMES);
    fputc('\n', stream);
}

static void print_names(const struct string_list *names, FILE *stream)
{
    for (size_t i = 0; i < MIN(names->count, MOST_NAMES); i++) {
        begin_item("columns", i, stream);
        terminal_print_name(names->items[i], 0, NAME_WIDTH, stream);
    }
    if (names->count)
        end_list(names->count, stream);
}

void summary_print_columns(const struct input *data, FILE *stream)
{
    print_names(&data->column_names, stream);
    for (size_t i = 0; i < MIN(data->left_out_count, MOST_NAMES); i++) {
        begin_item("left out", i, stream);
        terminal_print_name(data->left_out[i].name, 0, NAME_WIDTH, stream);
        fprintf(stream, " (%s)", data->left_out[i].reason);
    }
    if (data->left_out_count)
        end_list(data->left_out_count, stream);
}

void summary_print_view(const Lloyd__View *view, uint64_t skipped, uint64_t filled, FILE *stream)
{
    if (view->standardize)
        fprintf(stream, FIELD_LABEL "standardised; the centroids are in the data's own units\n",
                "scale");
    if (view->missing == LLOYD__VIEW__MISSING__SKIP)
        fprintf(stream, FIELD_LABEL "%" PRIu64 " row%s%s\n", "skipped", skipped, plural(skipped),
                skipped ? ", whose cluster is -1" : "");
    if (view->missing == LLOYD__VIEW__MISSING__MEAN)
        fprintf(stream, FIELD_LABEL "%" PRIu64 " gap%s, with the column's mean\n", "filled", filled,
                plural(filled));
}

static void print_method(const char *method, uint64_t seed, FILE *stream)
{
    fprintf(stream, FIELD_LABEL, "start");
    terminal_print_name(method, 0, NAME_WIDTH, stream);
    if (strcmp(method, "given") != 0)
        fprintf(stream, ", seed %" PRIu64, seed);
    fputc('\n', stream);
}

static void print_iterations(uint64_t iterations, const char *ending, FILE *stream)
{
    fprintf(stream, FIELD_LABEL "%" PRIu64 ", %s\n", "iterations", iterations, ending);
}

static void print_cost(double cost, const Lloyd__View *view, FILE *stream)
{
    const unsigned metric = view->metric;
    fprintf(stream, FIELD_LABEL "%.10g (sum of %s distances%s)\n", "cost", cost,
            metric ? enum_word(&lloyd__view__metric__descriptor, metric).text : "squared",
            view->standardize ? ", once standardised" : "");
}

static const char *describe_ending(const Lloyd__FitDone *result, const Lloyd__Fit *fit)
{
    if (result->converged)
        return "converged";
    return result->iterations < fit->max_iterations ? "stopped on request before converging"
                                                    : "stopped by --max-iter before converging";
}

static void print_run(const struct fit_summary *summary, FILE *stream)
{
    const Lloyd__FitDone *result = summary->result->done;
    const Lloyd__Fit *fit = summary->fit;
    summary_print_view(fit->view, result->skipped, result->filled, stream);
    if (!fit->predict) {
        print_method(result->method, fit->seed, stream);
        print_iterations(result->iterations, describe_ending(result, fit), stream);
    }
    print_cost(result->cost, fit->view, stream);
    fprintf(stream, FIELD_LABEL "%.3f", "seconds", summary->total_seconds);
    if (!fit->predict)
        fprintf(stream, " (load %.3f, initialisation %.3f, Lloyd %.3f)", summary->load_seconds,
                result->init_seconds, result->lloyd_seconds);
    fputc('\n', stream);
}

static void print_title(const char *verb, uint64_t rows, const char *preposition,
                        const struct table *centroids, FILE *stream)
{
    fprintf(stream, "%s %" PRIu64 " row%s of %zu column%s %s %zu cluster%s.\n\n", verb, rows,
            plural(rows), centroids->columns, plural(centroids->columns), preposition,
            centroids->rows, plural(centroids->rows));
}

static void explain_clusters(const struct fit_summary *summary, FILE *stream)
{
    struct clustering clustering =
        clustering_new(summary->result, summary->fit->view, summary->data);
    cluster_table_explain(&clustering, stream);
    clustering_free(&clustering);
}

void summary_print(const struct fit_summary *summary, FILE *stream)
{
    const struct fit_result *result = summary->result;
    const bool predict = summary->fit->predict;
    print_title(predict ? "Assigned" : "Clustered", result->done->rows - result->done->skipped,
                predict ? "to" : "into", &result->centroids, stream);
    if (summary->job)
        fprintf(stream, FIELD_LABEL "%" PRIu64 "\n", "job", summary->job);
    summary_print_columns(summary->data, stream);
    print_run(summary, stream);
    if (!predict) {
        explain_clusters(summary, stream);
        return;
    }
    cluster_table_print(&result->centroids, result->sizes, &summary->data->column_names, stream);
    if (!summary->has_labels)
        fputs("--labels writes each row's cluster.\n", stream);
}

void summary_print_model(const struct model *model, FILE *stream)
{
    const Lloyd__Model *stored = model->stored;
    print_title("A model of", stored->rows - stored->skipped, "in", &model->centroids, stream);
    print_names(&model->column_names, stream);
    if (model->id_name)
        print_named("ids", model->id_name, stream);
    fprintf(stream, FIELD_LABEL "%s, %s", "rows",
            table_is_sparse(&model->centroids) ? "sparse" : "dense",
            enum_word(&lloyd__value_type__descriptor, stored->precision).text);
    if (table_is_sparse(&model->centroids))
        fprintf(stream, ", with indices from %" PRIu32, stored->index_base);
    fputc('\n', stream);
    summary_print_view(stored->view, stored->skipped, stored->filled, stream);
    print_method(stored->method, stored->seed, stream);
    print_iterations(stored->iterations, stored->converged ? "converged" : "not converged", stream);
    print_cost(stored->cost, stored->view, stream);
    print_named("lloyd", stored->lloyd_version, stream);
    if (cluster_table_print(&model->centroids, stored->sizes, &model->column_names, stream))
        fprintf(stream, "--centroids writes all %zu columns.\n", model->centroids.columns);
}
