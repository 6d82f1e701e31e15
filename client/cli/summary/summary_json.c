/* The summaries of a fit, a prediction and a model, for --json. */
#include "client/cli/summary/summary.h"
#include "client/cli/text/json.h"
#include "client/cli/text/words.h"

static json_t *make_sizes(const uint64_t *sizes, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_of_whole(sizes[i]));
    return array;
}

static json_t *make_reals(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(values[i]));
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

static void put_clustering(json_t *object, uint64_t rows, const struct table *centroids,
                           double cost)
{
    json_put_whole(object, "rows", rows);
    json_put_whole(object, "columns", centroids->columns);
    json_put_whole(object, "k", centroids->rows);
    json_object_set_new(object, "cost", json_real(cost));
}

static void put_run(json_t *object, uint64_t iterations, bool converged, const char *method,
                    uint64_t seed)
{
    json_put_whole(object, "iterations", iterations);
    json_object_set_new(object, "converged", json_boolean(converged));
    json_put_text(object, "method", method);
    json_put_whole(object, "seed", seed);
}

static void put_view(json_t *object, const Lloyd__View *view, uint64_t skipped, uint64_t filled)
{
    const unsigned missing = view->missing;
    json_put_text(object, "metric", enum_word(&lloyd__view__metric__descriptor, view->metric).text);
    json_object_set_new(object, "standardized", json_boolean(view->standardize));
    json_put_text(object, "missing",
                  missing ? enum_word(&lloyd__view__missing__descriptor, missing).text : "error");
    json_put_whole(object, "skipped", skipped);
    json_put_whole(object, "filled", filled);
}

static void put_names(json_t *object, const struct string_list *names, const char *id_name)
{
    json_object_set_new(object, "column_names", json_of_texts(names));
    json_object_set_new(object, "id_column", id_name ? json_of_text(id_name) : json_null());
}

static json_t *make_seconds(const struct fit_summary *summary)
{
    const Lloyd__FitDone *done = summary->result->done;
    if (summary->fit->predict)
        return json_pack("{sf}", "total", summary->total_seconds);
    return json_pack("{sf sf sf sf}", "load", summary->load_seconds, "init", done->init_seconds,
                     "lloyd", done->lloyd_seconds, "total", summary->total_seconds);
}

void summary_print_json(const struct fit_summary *summary, FILE *stream)
{
    const struct fit_result *result = summary->result;
    const Lloyd__FitDone *done = result->done;
    json_t *object = json_object();
    if (summary->job)
        json_put_whole(object, "job", summary->job);
    put_clustering(object, done->rows, &result->centroids, done->cost);
    if (!summary->fit->predict)
        put_run(object, done->iterations, done->converged, done->method, summary->fit->seed);
    json_object_set_new(object, "seconds", make_seconds(summary));
    json_object_set_new(object, "warnings", json_of_texts(&summary->data->warnings));
    put_view(object, summary->fit->view, done->skipped, done->filled);
    put_names(object, &summary->data->column_names, summary->data->id_name);
    json_object_set_new(object, "left_out", make_left_out(summary->data));
    json_object_set_new(object, "sizes", make_sizes(result->sizes, result->centroids.rows));
    json_print(object, stream);
}

void summary_print_model_json(const struct model *model, FILE *stream)
{
    const Lloyd__Model *stored = model->stored;
    const Lloyd__View *view = stored->view;
    json_t *object = json_object();
    put_clustering(object, stored->rows, &model->centroids, stored->cost);
    put_run(object, stored->iterations, stored->converged, stored->method, stored->seed);
    json_put_text(object, "lloyd_version", stored->lloyd_version);
    json_put_text(object, "precision",
                  enum_word(&lloyd__value_type__descriptor, stored->precision).text);
    json_object_set_new(object, "sparse", json_boolean(table_is_sparse(&model->centroids)));
    json_put_whole(object, "index_base", stored->index_base);
    put_view(object, view, stored->skipped, stored->filled);
    put_names(object, &model->column_names, model->id_name);
    json_object_set_new(object, "means", make_reals(view->means, view->n_means));
    json_object_set_new(object, "factors", make_reals(view->factors, view->n_factors));
    json_object_set_new(object, "sizes", make_sizes(stored->sizes, stored->n_sizes));
    json_print(object, stream);
}
