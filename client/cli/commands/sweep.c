/* `lloyd sweep`: brings the rows to a cluster once, fits them with each k, and scores the fits. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/k_list.h"
#include "client/cli/commands/retype.h"
#include "client/cli/job/fit_rows.h"
#include "client/cli/job/report.h"
#include "client/cli/summary/sweep_summary.h"
#include "client/cli/text/terminal.h"
#include "client/explain/traits.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/numbers.h"

/* The silhouette's sample: unless it is given, so many rows for each cluster, within bounds. */
#define ROWS_PER_CLUSTER 20
#define LEAST_USUAL_ROWS 3000
#define MOST_USUAL_ROWS 10000
#define MOST_ROWS 65536

struct sweep {
    struct call *call;
    struct fit_arguments arguments;
    struct k_list ks;
    struct follower follower;

    /* For each k so far. Results but the first are kept only for a report. */
    struct trial *trials;
    struct fit_result *results;
    size_t count;
    bool warned;
    char *remark; /* from the largest k, which shows the most of how the rows vary */
    double began, loaded;
};

static uint64_t largest_k(const struct sweep *sweep)
{
    return sweep->ks.values[sweep->ks.count - 1];
}

static bool parse(struct sweep *sweep, struct error *error)
{
    const char *ks = "2..12";
    uint64_t rows = 0;
    const struct option_spec own[] = {
        {"clusters", 'k', "LIST", .text = &ks,
         .help = "the values of k, also like 10..100:5 or 2,4,8"},
        {"silhouette-rows", 0, "N", .whole = &rows, .least = 2, .most = MOST_ROWS,
         .help = "its sample (default 3000, and more for a large k)"},
    };
    fit_arguments_declare(&sweep->arguments, own, COUNT_OF(own), &sweep->follower.outputs,
                          1U << OUTPUT_REPORT, sweep->call);
    if (!fit_arguments_parse(&sweep->arguments, sweep->call, error))
        return false;
    if (!k_list_parse(&sweep->ks, ks, error))
        return error_prefix(error, "-k %s", ks);
    const size_t usual = MIN(largest_k(sweep), MOST_USUAL_ROWS) * ROWS_PER_CLUSTER;
    sweep->arguments.fit.explain =
        (uint32_t)(rows ? rows : clamp_size(usual, LEAST_USUAL_ROWS, MOST_USUAL_ROWS));
    return true;
}

static bool load(struct sweep *sweep, struct error *error)
{
    struct follower *follower = &sweep->follower;
    if (!fit_rows_find(&sweep->arguments, &(struct model){0}, follower, sweep->call, error))
        return false;
    if (largest_k(sweep) > follower->data.rows)
        return error_set(error, ERROR_INPUT, "-k goes up to %" PRIu64 ", but the data has %zu rows",
                         largest_k(sweep), follower->data.rows);
    return fit_rows_bring(&sweep->arguments, &follower->data, sweep->call, error);
}

/* The earlier job is released only now, so that uploaded rows are needed by some job throughout,
 * and outlast a restart of the master. */
static bool run_job(struct sweep *sweep, uint64_t k, struct error *error)
{
    struct call *call = sweep->call;
    struct follower *follower = &sweep->follower;
    Lloyd__Submit request = LLOYD__SUBMIT__INIT;
    request.fit = &sweep->arguments.fit;
    request.fit->k = call->progress.k = k;
    const Lloyd__JobInfo *job = client_submit(call->client, request, NULL, &call->arena, error);
    if (!job)
        return false;
    if (follower->job)
        client_release_job(call->client, follower->job->job);
    follower->job = job;
    return follower_wait(follower, call, error);
}

/* Larger values of k would mostly repeat them. */
static void keep_first_warnings(struct sweep *sweep, uint64_t k, const Lloyd__FitDone *done)
{
    for (size_t w = 0; !sweep->warned && w < done->n_warnings; w++) {
        char *warning = alloc_printf("k=%" PRIu64 ": %s", k, done->warnings[w]);
        progress_end(&sweep->call->progress);
        terminal_say("warning: ", warning);
        string_list_add(&sweep->follower.data.warnings, warning);
    }
    sweep->warned |= done->n_warnings > 0;
}

static bool try_next(struct sweep *sweep, struct error *error)
{
    struct follower *follower = &sweep->follower;
    const size_t t = sweep->count;
    const uint64_t k = sweep->ks.values[t];
    if (!run_job(sweep, k, error))
        return t == 0 ? false : error_prefix(error, "k=%" PRIu64, k);
    const size_t sampled = follower->result.sample.rows;
    if (sampled == 0 || (t && sampled != sweep->results->sample.rows))
        return error_set(error, ERROR_FAILED, "the master sent the wrong sample of rows");
    keep_first_warnings(sweep, k, follower->result.done);

    const struct input columns = follower_columns(follower, &sweep->arguments.fit, sweep->call);
    struct clustering clustering =
        clustering_new(&follower->result, &sweep->arguments.view, &columns);
    sweep->trials[sweep->count++] = trial_new(k, &clustering, follower->pool);
    if (k == largest_k(sweep) && (sweep->remark = remark_on_scale(&clustering)))
        terminal_clean(sweep->remark, strlen(sweep->remark));
    clustering_free(&clustering);
    if (t == 0 || follower->outputs.paths[OUTPUT_REPORT])
        sweep->results[t] = follower->result;
    else
        arena_free(&follower->result.arena);
    follower->result = (struct fit_result){0};
    return true;
}

static bool try_all(struct sweep *sweep, struct error *error)
{
    bool ok = load(sweep, error);
    sweep->loaded = clock_seconds();
    while (ok && sweep->count < sweep->ks.count)
        ok = try_next(sweep, error);
    venue_leave(&sweep->arguments.venue, sweep->call, sweep->follower.job, false);
    if (!ok)
        return false;
    struct clustering first =
        clustering_new(sweep->results, &sweep->arguments.view, &sweep->follower.data);
    trials_add_silhouettes(sweep->trials, sweep->count, &first, sweep->follower.pool);
    clustering_free(&first);
    return true;
}

static const char *command_for(const struct trial *trial, struct call *call)
{
    static const char *const own[] = {"clusters", "silhouette-rows", "report", "json", NULL};
    char *rest = arena_adopt(&call->arena, retype_arguments(&call->line, own));
    return arena_adopt(&call->arena, alloc_printf("lloyd fit%s -k %" PRIu64, rest, trial->k));
}

static bool conclude(struct sweep *sweep, struct error *error)
{
    struct call *call = sweep->call;
    struct follower *follower = &sweep->follower;
    const Lloyd__Fit *fit = &sweep->arguments.fit;
    const struct input columns = follower_columns(follower, fit, call);
    const struct choice choice = choose_trial(sweep->trials, sweep->count);
    const struct fit_result *shown =
        &sweep->results[choice.trial ? choice.trial - sweep->trials : 0];
    const struct report report = {&follower->data, &columns,      fit,
                                  shown,           sweep->trials, sweep->count};
    if (!report_write(&report, &follower->outputs, error) ||
        !fit_outputs_finish(&follower->outputs, error))
        return false;
    const struct sweep_summary summary = {
        .data = &columns,
        .fit = fit,
        .any = sweep->results,
        .trials = sweep->trials,
        .count = sweep->count,
        .choice = choice,
        .command = choice.trial ? command_for(choice.trial, call) : NULL,
        .remark = sweep->remark,
        .load_seconds = sweep->loaded - sweep->began,
        .total_seconds = clock_seconds() - sweep->began,
    };
    (call->json ? sweep_summary_print_json : sweep_summary_print)(&summary,
                                                                  follower->outputs.summary);
    return true;
}

static bool run_sweep(struct call *call, struct error *error)
{
    struct sweep sweep = {.call = call, .began = clock_seconds()};
    if (!parse(&sweep, error))
        return false;
    alloc_keep_freed();
    sweep.follower.pool = venue_new_pool(&sweep.arguments.venue);
    sweep.trials = arena_alloc(&call->arena, sweep.ks.count, sizeof *sweep.trials);
    sweep.results = arena_alloc(&call->arena, sweep.ks.count, sizeof *sweep.results);
    const bool ok = fit_outputs_plan(&sweep.follower.outputs, call, error) &&
                    try_all(&sweep, error) && conclude(&sweep, error);
    for (size_t t = 0; t < sweep.count; t++) {
        trial_free(&sweep.trials[t]);
        arena_free(&sweep.results[t].arena);
    }
    free(sweep.remark);
    follower_free(&sweep.follower);
    return ok;
}

const struct command sweep_command = {
    .name = "sweep",
    .operands = "DATA...",
    .summary = "try several numbers of clusters, and suggest one",
    .about =
        "Reads DATA once, clusters it with each k as lloyd fit would, and scores the results.\n"
        "It suggests the k that is best by the silhouette and Calinski-Harabasz together.\n"
        "Ctrl-C cancels it.",
    .examples = "  lloyd sweep customers.csv -k 2..12 --standardize --report sweep.html\n"
                "  lloyd sweep documents.svm -k 10..100:10 --metric cosine --json\n"
                "  lloyd sweep @vectors -k 64,256,1024 --master ipc:///run/lloyd/clients",
    .run = run_sweep,
};
