#include "client/cli/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/cli/terminal.h"
#include "client/cli/words.h"

json_t *json_of_text(const char *text)
{
    char *printable = terminal_printable(text);
    json_t *string = json_string(printable);
    free(printable);
    return string;
}

/* jansson's integers are signed, so the few that are larger become strings. */
json_t *json_of_whole(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

json_t *json_of_texts(const struct string_list *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, json_of_text(texts->items[i]));
    return array;
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_of_text(text));
}

void json_put_whole(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_of_whole(value));
}

static json_t *make_sizes(const struct fit_result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->centroids.rows; i++)
        json_array_append_new(array, json_of_whole(result->sizes[i]));
    return array;
}

static json_t *make_left_out(const struct input *data)
{
    json_t *array = json_array();
    for (size_t i = 0; i < data->left_out_count; i++)
        json_array_append_new(array,
                              json_pack("{so ss}", "name", json_of_text(data->left_out[i].name),
                                        "reason", data->left_out[i].reason));
    return array;
}

void json_print(json_t *object, FILE *stream)
{
    json_dumpf(object, stream, 0);
    fputc('\n', stream);
    json_decref(object);
}

void json_print_summary(const struct fit_summary *summary, FILE *stream)
{
    const struct fit_result *result = summary->result;
    const Lloyd__FitDone *done = result->done;
    json_t *object = json_object();
    if (summary->job)
        json_put_whole(object, "job", summary->job);
    json_put_whole(object, "rows", done->rows);
    json_put_whole(object, "columns", summary->data->columns);
    json_put_whole(object, "k", result->centroids.rows);
    json_object_set_new(object, "cost", json_real(done->cost));
    json_put_whole(object, "iterations", done->iterations);
    json_object_set_new(object, "converged", json_boolean(done->converged));
    json_put_text(object, "method", done->method);
    json_put_whole(object, "seed", summary->fit->seed);
    json_object_set_new(object, "seconds",
                        json_pack("{sf sf sf sf}", "load", summary->load_seconds, "init",
                                  done->init_seconds, "lloyd", done->lloyd_seconds, "total",
                                  summary->total_seconds));
    json_object_set_new(object, "warnings", json_of_texts(summary->warnings));
    json_object_set_new(object, "column_names", json_of_texts(&summary->data->column_names));
    json_object_set_new(object, "left_out", make_left_out(summary->data));
    json_object_set_new(object, "sizes", make_sizes(result));
    json_print(object, stream);
}

void json_print_step(const Lloyd__Progress *progress, FILE *stream)
{
    json_t *object = json_object();
    json_put_text(object, "step", progress->step);
    json_put_text(object, "method", progress->method);
    json_put_text(object, "phase",
                  enum_word(&lloyd__progress__phase__descriptor, progress->phase).text);
    json_put_whole(object, "done", progress->done);
    json_put_whole(object, "total", progress->total);
    if (progress->changed >= 0)
        json_object_set_new(object, "changed", json_integer(progress->changed));
    if (isfinite(progress->cost))
        json_object_set_new(object, "cost", json_real(progress->cost));
    json_object_set_new(object, "seconds", json_real(progress->seconds));
    json_print(object, stream);
}
