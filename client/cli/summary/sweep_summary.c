#include "client/cli/summary/sweep_summary.h"

#include <inttypes.h>

#include "client/cli/summary/summary.h"
#include "client/cli/text/json.h"
#include "client/cli/text/listing.h"
#include "client/cli/text/words.h"
#include "client/explain/figures.h"

static struct figure fixed(double score)
{
    struct figure made = {"-"};
    if (!isnan(score))
        snprintf(made.text, sizeof made.text, "%.3f", score);
    return made;
}

static void list_trial(struct listing *table, const struct trial *trial, bool chosen)
{
    listing_add(table, "%" PRIu64, trial->k);
    listing_add(table, "%s", figure(trial->cost).text);
    listing_add(table, "%s", fixed(trial->silhouette).text);
    listing_add(table, "%s", fixed(trial->davies_bouldin).text);
    listing_add(table, "%s", figure(trial->calinski_harabasz).text);
    listing_add(table, "%" PRIu64, trial->smallest);
    listing_add(table, "%" PRIu64, trial->largest);
    if (chosen || trial->clusters == trial->k)
        listing_add(table, "%s", chosen ? "<- suggested" : trial->converged ? "" : "not converged");
    else
        listing_add(table, "only %zu cluster%s", trial->clusters, plural(trial->clusters));
}

static void print_trials(const struct sweep_summary *summary, FILE *stream)
{
    struct listing table = {.stream = stream,
                            .headings = {">k", ">cost", ">silhouette", ">Davies-Bouldin",
                                         ">Calinski-Harabasz", ">smallest", ">largest", ""}};
    for (size_t t = 0; t < summary->count; t++)
        list_trial(&table, &summary->trials[t], &summary->trials[t] == summary->choice.trial);
    listing_finish(&table);
    fputs("Higher is better for the silhouette and Calinski-Harabasz, lower for Davies-Bouldin.\n",
          stream);
}

void sweep_summary_print(const struct sweep_summary *summary, FILE *stream)
{
    const Lloyd__FitDone *done = summary->any->done;
    const size_t columns = summary->any->centroids.columns, sampled = summary->any->sample.rows;
    const uint64_t rows = done->rows - done->skipped;
    fprintf(stream, "Tried %zu value%s of k on %" PRIu64 " row%s of %zu column%s.\n\n",
            summary->count, plural(summary->count), rows, plural(rows), columns, plural(columns));
    summary_print_columns(summary->data, stream);
    summary_print_view(summary->fit->view, done->skipped, done->filled, stream);
    if (sampled < done->counting)
        fprintf(stream, FIELD_LABEL "of a sample of %zu rows\n", "silhouette", sampled);
    fprintf(stream, FIELD_LABEL "%.3f\n\n", "seconds", summary->total_seconds);
    print_trials(summary, stream);
    if (summary->remark)
        fprintf(stream, "\n%s\n", summary->remark);

    const struct choice *choice = &summary->choice;
    if (!choice->trial) {
        fputs("\nThere is no k to suggest, since none has a silhouette.\n", stream);
        return;
    }
    fprintf(stream, "\nThe suggested k is %" PRIu64 ".%s%s\nTo see its clusters:\n  %s\n",
            choice->trial->k, choice->doubt ? " " : "", choice->doubt ? choice->doubt : "",
            summary->command);
}

static json_t *make_score(double score)
{
    return isfinite(score) ? json_real(score) : json_null();
}

static json_t *make_trial(const struct trial *trial)
{
    json_t *object = json_object();
    json_put_whole(object, "k", trial->k);
    json_put_whole(object, "clusters", trial->clusters);
    json_object_set_new(object, "cost", make_score(trial->cost));
    json_object_set_new(object, "silhouette", make_score(trial->silhouette));
    json_object_set_new(object, "davies_bouldin", make_score(trial->davies_bouldin));
    json_object_set_new(object, "calinski_harabasz", make_score(trial->calinski_harabasz));
    json_put_whole(object, "smallest", trial->smallest);
    json_put_whole(object, "largest", trial->largest);
    json_put_whole(object, "iterations", trial->iterations);
    json_object_set_new(object, "converged", json_boolean(trial->converged));
    return object;
}

void sweep_summary_print_json(const struct sweep_summary *summary, FILE *stream)
{
    const struct choice *choice = &summary->choice;
    json_t *object = json_pack("{so? ss? ss?}", "suggested_k",
                               choice->trial ? json_of_whole(choice->trial->k) : NULL, "doubt",
                               choice->doubt, "command", summary->command);
    json_put_whole(object, "rows", summary->any->done->rows);
    json_put_whole(object, "columns", summary->any->centroids.columns);
    json_put_whole(object, "skipped", summary->any->done->skipped);
    json_put_whole(object, "silhouette_rows", summary->any->sample.rows);
    json_put_whole(object, "seed", summary->fit->seed);
    json_object_set_new(
        object, "seconds",
        json_pack("{sf sf}", "load", summary->load_seconds, "total", summary->total_seconds));
    json_object_set_new(object, "warnings", json_of_texts(&summary->data->warnings));
    json_t *results = json_array();
    for (size_t t = 0; t < summary->count; t++)
        json_array_append_new(results, make_trial(&summary->trials[t]));
    json_object_set_new(object, "results", results);
    json_print(object, stream);
}
