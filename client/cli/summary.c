#include "client/cli/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/cli/terminal.h"
#include "client/cli/words.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define MOST_NAMES 12
#define NAME_WIDTH 40
#define MOST_CLUSTERS 16
#define MOST_COLUMNS 4
#define COLUMN_WIDTH 13

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Cuts a name to `most` characters, and pads it on the left to `least`. */
static void print_name(const char *name, int least, int most, FILE *stream)
{
    char *printable = terminal_printable(name);
    int bytes = 0, characters = 0;
    for (; printable[bytes] && (characters < most || continues_character(printable[bytes]));
         bytes++)
        characters += !continues_character(printable[bytes]);
    fprintf(stream, "%*s%.*s", MAX(least - characters, 0), "", bytes, printable);
    free(printable);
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

void summary_print_columns(const struct input *data, FILE *stream)
{
    const struct string_list *names = &data->column_names;
    for (size_t i = 0; i < MIN(names->count, MOST_NAMES); i++) {
        begin_item("columns", i, stream);
        print_name(names->items[i], 0, NAME_WIDTH, stream);
    }
    if (names->count)
        end_list(names->count, stream);
    for (size_t i = 0; i < MIN(data->left_out_count, MOST_NAMES); i++) {
        begin_item("left out", i, stream);
        print_name(data->left_out[i].name, 0, NAME_WIDTH, stream);
        fprintf(stream, " (%s)", data->left_out[i].reason);
    }
    if (data->left_out_count)
        end_list(data->left_out_count, stream);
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
    fprintf(stream, FIELD_LABEL, "start");
    print_name(result->method, 0, NAME_WIDTH, stream);
    if (strcmp(result->method, "given") != 0)
        fprintf(stream, ", seed %" PRIu64, summary->fit->seed);
    fprintf(stream, "\n" FIELD_LABEL "%" PRIu64 ", %s\n", "iterations", result->iterations,
            describe_ending(result, summary->fit));
    fprintf(stream, FIELD_LABEL "%.10g (sum of squared distances)\n", "cost", result->cost);
    fprintf(stream, FIELD_LABEL "%.3f (load %.3f, initialisation %.3f, Lloyd %.3f)\n", "seconds",
            summary->total_seconds, summary->load_seconds, result->init_seconds,
            result->lloyd_seconds);
}

static int compare_by_falling_size(const void *a, const void *b, void *context)
{
    const uint64_t *sizes = context;
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return sizes[first] != sizes[second] ? COMPARE(sizes[second], sizes[first])
                                         : COMPARE(first, second);
}

static void print_heading(const struct input *data, size_t columns, FILE *stream)
{
    fprintf(stream, "\n%7s %10s %6s", "cluster", "rows", "share");
    for (size_t c = 0; c < columns; c++) {
        char number[32];
        snprintf(number, sizeof number, "column %zu", c + 1);
        print_name(data->column_names.count ? data->column_names.items[c] : number, COLUMN_WIDTH,
                   COLUMN_WIDTH - 1, stream);
    }
    fputs(columns && columns < data->columns ? " ..\n" : "\n", stream);
}

static void print_cluster(const struct fit_result *result, size_t cluster, size_t columns,
                          FILE *stream)
{
    fprintf(stream, "%7zu %10" PRIu64 " %5.1f%%", cluster, result->sizes[cluster],
            100 * (double)result->sizes[cluster] / (double)result->done->rows);
    const struct row centroid = table_row(&result->centroids, cluster);
    for (size_t c = 0; c < columns; c++)
        fprintf(stream, "%*.6g", COLUMN_WIDTH,
                value_at(result->centroids.type, centroid.values, c));
    fputc('\n', stream);
}

static void print_clusters(const struct fit_summary *summary, FILE *stream)
{
    const struct fit_result *result = summary->result;
    const size_t k = result->centroids.rows;
    size_t *order = alloc_array(k, sizeof *order);
    for (size_t i = 0; i < k; i++)
        order[i] = i;
    if (k > MOST_CLUSTERS)
        qsort_r(order, k, sizeof *order, compare_by_falling_size, result->sizes);

    /* The first few columns of sparse data say nothing. */
    const size_t columns =
        table_is_sparse(&result->centroids) ? 0 : MIN(result->centroids.columns, MOST_COLUMNS);
    print_heading(summary->data, columns, stream);
    for (size_t i = 0; i < MIN(k, MOST_CLUSTERS); i++)
        print_cluster(result, order[i], columns, stream);
    if (k > MOST_CLUSTERS)
        fprintf(stream,
                "These are the %d largest. The median size is %" PRIu64 ", the least %" PRIu64
                ".\n",
                MOST_CLUSTERS, result->sizes[order[k / 2]], result->sizes[order[k - 1]]);
    free(order);
}

void summary_print(const struct fit_summary *summary, FILE *stream)
{
    const struct input *data = summary->data;
    const size_t k = summary->result->centroids.rows;
    fprintf(stream, "Clustered %zu row%s of %zu column%s into %zu cluster%s.\n\n", data->rows,
            plural(data->rows), data->columns, plural(data->columns), k, plural(k));
    if (summary->job)
        fprintf(stream, FIELD_LABEL "%" PRIu64 "\n", "job", summary->job);
    summary_print_columns(data, stream);
    print_run(summary, stream);
    print_clusters(summary, stream);
}
