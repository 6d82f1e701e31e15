#include "client/cli/json.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "client/cli/terminal.h"

static json_t *make_text(const char *text)
{
    char *printable = terminal_printable(text);
    json_t *string = json_string(printable);
    free(printable);
    return string;
}

/* jansson's integers are signed, so the few that are larger become strings. */
static json_t *make_whole(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

static json_t *make_texts(const struct string_list *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, make_text(texts->items[i]));
    return array;
}

static json_t *make_sizes(const struct fit_result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->centroids.rows; i++)
        json_array_append_new(array, make_whole(result->sizes[i]));
    return array;
}

static json_t *make_left_out(const struct input *data)
{
    json_t *array = json_array();
    for (size_t i = 0; i < data->left_out_count; i++)
        json_array_append_new(array, json_pack("{so ss}", "name", make_text(data->left_out[i].name),
                                               "reason", data->left_out[i].reason));
    return array;
}

static void print_and_release(json_t *object, FILE *stream)
{
    json_dumpf(object, stream, 0);
    fputc('\n', stream);
    json_decref(object);
}

void json_print_summary(const struct fit_summary *summary, FILE *stream)
{
    const struct fit_result *result = summary->result;
    json_t *object = json_object();
    json_object_set_new(object, "rows", make_whole(result->rows));
    json_object_set_new(object, "columns", make_whole(summary->data->columns));
    json_object_set_new(object, "k", make_whole(result->centroids.rows));
    json_object_set_new(object, "cost", json_real(result->cost));
    json_object_set_new(object, "iterations", make_whole(result->iterations));
    json_object_set_new(object, "converged", json_boolean(result->converged));
    json_object_set_new(object, "method", make_text(result->method));
    json_object_set_new(object, "seed", make_whole(summary->options->seed));
    json_object_set_new(object, "seconds",
                        json_pack("{sf sf sf sf}", "load", summary->load_seconds, "init",
                                  result->init_seconds, "lloyd", result->lloyd_seconds, "total",
                                  summary->total_seconds));
    json_object_set_new(object, "warnings", make_texts(summary->warnings));
    json_object_set_new(object, "column_names", make_texts(&summary->data->column_names));
    json_object_set_new(object, "left_out", make_left_out(summary->data));
    json_object_set_new(object, "sizes", make_sizes(result));
    print_and_release(object, stream);
}

void json_print_step(const struct fit_progress *progress, FILE *stream)
{
    static const char *const phases[] = {
        [PHASE_SURVEY] = "survey", [PHASE_INIT] = "init", [PHASE_LLOYD] = "lloyd"};
    json_t *object = json_object();
    json_object_set_new(object, "step", make_text(progress->step));
    json_object_set_new(object, "method", make_text(progress->method));
    json_object_set_new(object, "phase", json_string(phases[progress->phase]));
    json_object_set_new(object, "done", make_whole(progress->done));
    json_object_set_new(object, "total", make_whole(progress->total));
    if (progress->changed >= 0)
        json_object_set_new(object, "changed", json_integer(progress->changed));
    if (isfinite(progress->cost))
        json_object_set_new(object, "cost", json_real(progress->cost));
    json_object_set_new(object, "seconds", json_real(progress->seconds));
    print_and_release(object, stream);
}
