/* `lloyd job`. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "client/cli/commands/commands.h"
#include "client/cli/data/outline.h"
#include "client/cli/data/reading.h"
#include "client/cli/job/follower.h"
#include "client/cli/text/json.h"
#include "client/cli/text/listing.h"
#include "client/cli/text/words.h"
#include "common/base/alloc.h"
#include "common/wire/wire.h"

/* --- Describing --- */

static struct words state_of(const Lloyd__JobInfo *job)
{
    return enum_word(&lloyd__job_info__state__descriptor, job->state);
}

static struct words init_of(const Lloyd__JobInfo *job)
{
    return enum_word(&lloyd__fit__init__descriptor, job->fit->init);
}

static const char *dataset_of(const Lloyd__JobInfo *job)
{
    return *job->dataset ? job->dataset : "(files)";
}

/* Why it is not running, or has no result; or else "". */
static const char *remark_on(const Lloyd__JobInfo *job)
{
    return job->failure ? job->failure->message : job->note;
}

/* Puts the file, row and column of a bad value in the job's failure. */
static void place_failure(Lloyd__JobInfo *job, struct arena *arena)
{
    const Lloyd__Failure__Place *place = job->failure ? job->failure->place : NULL;
    struct input data = {0};
    struct error error;
    if (place && outline_dataset(&data, job->shape, job->schema, &error)) {
        error_set(&error, ERROR_INPUT, "%s", job->failure->message);
        outline_blame(&data, 0, place, &error);
        job->failure->message = arena_adopt(arena, alloc_printf("%s", error.message));
    }
    input_free(&data);
}

static json_t *json_of_job(const Lloyd__JobInfo *job)
{
    json_t *object = json_object();
    json_put_whole(object, "job", job->job);
    json_put_text(object, "state", state_of(job).text);
    json_object_set_new(object, "dataset",
                        *job->dataset ? json_of_text(job->dataset) : json_null());
    json_put_whole(object, "rows", job->shape->rows);
    json_put_whole(object, "columns", job->shape->columns);
    json_put_whole(object, "k", job->fit->k);
    json_put_text(object, "init", init_of(job).text);
    json_put_whole(object, "seed", job->fit->seed);
    json_put_whole(object, "iterations", job->iterations);
    json_put_whole(object, "max_iterations", job->fit->max_iterations);
    json_object_set_new(object, "stopped", json_boolean(job->stopped));
    json_object_set_new(object, "submitted", json_integer(job->submitted));
    if (job->finished)
        json_object_set_new(object, "finished", json_integer(job->finished));
    if (*remark_on(job))
        json_put_text(object, job->failure ? "error" : "note", remark_on(job));
    if (job->progress)
        json_put_text(object, "phase",
                      enum_word(&lloyd__progress__phase__descriptor, job->progress->phase).text);
    if (job->result) {
        json_object_set_new(object, "cost", json_real(job->result->cost));
        json_object_set_new(object, "converged", json_boolean(job->result->converged));
        json_put_text(object, "method", job->result->method);
    }
    return object;
}

static void print_job(const Lloyd__JobInfo *job)
{
    const int64_t now = time(NULL);
    print_field("job", "%" PRIu64 ", %s%s", job->job, state_of(job).text,
                job->stopped ? ", told to stop" : "");
    if (*remark_on(job))
        print_field(job->failure ? "error" : "waiting", "%s", remark_on(job));
    if (job->progress)
        print_field("progress", "%s, %" PRIu64 " of %" PRIu64, progress_activity(job->progress),
                    job->progress->done, job->progress->total);
    print_field("data", "%s, %" PRIu64 " row%s of %" PRIu64 " column%s", dataset_of(job),
                job->shape->rows, plural(job->shape->rows), job->shape->columns,
                plural(job->shape->columns));
    print_field("k", "%" PRIu64, job->fit->k);
    print_field("start", "%s, seed %" PRIu64, job->result ? job->result->method : init_of(job).text,
                job->fit->seed);
    print_field("iterations", "%" PRIu64 " of at most %" PRIu64 "%s", job->iterations,
                job->fit->max_iterations,
                job->result && job->result->converged ? ", converged" : "");
    if (job->result)
        print_field("cost", "%.10g", job->result->cost);
    print_field("submitted", "%s ago", duration_in_words(now - job->submitted).text);
    if (job->finished)
        print_field("finished", "%s later", duration_in_words(job->finished - job->submitted).text);
}

static void print_list(const Lloyd__JobList *list)
{
    const int64_t now = time(NULL);
    struct listing table = {
        .headings = {">job", "state", "data", ">rows", ">k", ">iterations", ">age", "note"}};
    for (size_t j = 0; j < list->n_jobs; j++) {
        const Lloyd__JobInfo *job = list->jobs[j];
        listing_add(&table, "%" PRIu64, job->job);
        listing_add(&table, "%s", state_of(job).text);
        listing_add(&table, "%s", dataset_of(job));
        listing_add(&table, "%" PRIu64, job->shape->rows);
        listing_add(&table, "%" PRIu64, job->fit->k);
        listing_add(&table, "%" PRIu64, job->iterations);
        listing_add(&table, "%s", duration_in_words(now - job->submitted).text);
        listing_add(&table, "%s",
                    job->progress ? progress_activity(job->progress) : remark_on(job));
    }
    listing_finish(&table);
}

static json_t *json_of_list(const Lloyd__JobList *list)
{
    json_t *jobs = json_array();
    for (size_t j = 0; j < list->n_jobs; j++)
        json_array_append_new(jobs, json_of_job(list->jobs[j]));
    return json_pack("{so}", "jobs", jobs);
}

/* --- The commands --- */

static bool parse_id(struct call *call, uint64_t *id, struct error *error)
{
    if (!call_parse_for_master(call, error))
        return false;
    const char *text = call->line.operands[0];
    char *rest = NULL;
    errno = 0;
    *id = strtoull(text, &rest, 10);
    return (isdigit((unsigned char)*text) && !*rest && errno == 0) ||
           error_set(error, ERROR_INPUT, "'%s' is not a job's number; see lloyd job list", text);
}

static bool run_list(struct call *call, struct error *error)
{
    if (!call_parse_for_master(call, error) || !call_dial(call, error))
        return false;
    const Lloyd__JobList *list = client_list_jobs(call->client, &call->arena, error);
    if (list && call->json)
        json_print(json_of_list(list), stdout);
    else if (list)
        print_list(list);
    return list != NULL;
}

typedef Lloyd__JobInfo *job_request_fn(struct client *client, uint64_t job, struct arena *arena,
                                       struct error *error);

static bool ask_and_show(struct call *call, job_request_fn *ask, struct error *error)
{
    uint64_t id = 0;
    if (!parse_id(call, &id, error) || !call_dial(call, error))
        return false;
    Lloyd__JobInfo *job = ask(call->client, id, &call->arena, error);
    if (!job)
        return false;
    place_failure(job, &call->arena);
    if (call->json)
        json_print(json_of_job(job), stdout);
    else
        print_job(job);
    return true;
}

static bool run_show(struct call *call, struct error *error)
{
    return ask_and_show(call, client_show_job, error);
}

static bool run_stop(struct call *call, struct error *error)
{
    return ask_and_show(call, client_stop_job, error);
}

static bool run_cancel(struct call *call, struct error *error)
{
    return ask_and_show(call, client_cancel_job, error);
}

static bool follow(struct follower *follower, struct call *call, uint64_t id, struct error *error)
{
    if (!fit_outputs_plan(&follower->outputs, call, error) ||
        !follower_listen(follower, call, error) || !call_dial(call, error))
        return false;
    const Lloyd__JobInfo *job = client_show_job(call->client, id, &call->arena, error);
    follower->job = job;
    if (!job || !outline_dataset(&follower->data, job->shape, job->schema, error))
        return false;
    if (!job->fit->view) /* other clients may leave it out */
        job->fit->view = wire_new(&call->arena, &lloyd__view__descriptor);
    reading_warn(&follower->data);
    return follower_wait(follower, call, error);
}

static bool run_wait(struct call *call, struct error *error)
{
    struct follower follower = {0};
    uint64_t id = 0;
    fit_outputs_declare(&follower.outputs, ALL_OUTPUTS, call);
    if (!parse_id(call, &id, error))
        return false;
    follower.pool = pool_new(pool_default_threads());
    bool ok = follow(&follower, call, id, error);
    call_hang_up(call);
    ok = ok && follower_write(&follower, call, error);
    const Lloyd__FitDone *done = follower.result.done;
    if (ok)
        follower_report(
            &follower, call,
            (struct fit_summary){.total_seconds = done->init_seconds + done->lloyd_seconds});
    follower_free(&follower);
    return ok;
}

static bool run_remove(struct call *call, struct error *error)
{
    uint64_t id = 0;
    if (!parse_id(call, &id, error) || !call_dial(call, error) ||
        !client_remove_job(call->client, id, error))
        return false;
    if (call->json)
        json_print(json_pack("{so sb}", "job", json_of_whole(id), "removed", true), stdout);
    else
        print_line("Removed job %" PRIu64 ".", id);
    return true;
}

const struct command job_list_command = {
    .name = "job list",
    .operands = "",
    .summary = "list the jobs",
    .about = "Lists the jobs, oldest first. One is queued, running, waiting (for a shard), done, "
             "failed\n"
             "or cancelled.",
    .examples = "  lloyd job list --master ipc:///run/lloyd/clients",
    .run = run_list,
};

const struct command job_show_command = {
    .name = "job show",
    .operands = "ID",
    .summary = "show how far a job has come",
    .about = "Shows a job's state, and what it is waiting for or why it failed.",
    .examples = "  lloyd job show 17 --json",
    .run = run_show,
};

const struct command job_wait_command = {
    .name = "job wait",
    .operands = "ID",
    .summary = "follow a job to its end, and fetch its results",
    .about = "Follows a job to its end, and then does as lloyd fit does. It can be run again "
             "later, though\n"
             "a trace has only the steps that it saw. Ctrl-C leaves the job running.",
    .examples = "  job=$(lloyd fit @vectors -k 4096 --detach)\n"
                "  lloyd job wait $job --centroids centroids.npy --labels labels.npy",
    .run = run_wait,
};

const struct command job_stop_command = {
    .name = "job stop",
    .operands = "ID",
    .summary = "end a job early, and keep its result so far",
    .about = "Tells a job to end after its current iteration, with the result so far.",
    .examples = "  lloyd job stop 17 && lloyd job wait 17 --centroids centroids.npy",
    .run = run_stop,
};

const struct command job_cancel_command = {
    .name = "job cancel",
    .operands = "ID",
    .summary = "end a job at once, with no result",
    .about = "Ends a job at once, with no result. A job that has finished stays as it is.",
    .examples = "  lloyd job cancel 17",
    .run = run_cancel,
};

const struct command job_remove_command = {
    .name = "job remove",
    .operands = "ID",
    .summary = "delete a finished job and its result",
    .about = "Deletes a finished job, its result, and any rows that were uploaded just for it.",
    .examples = "  lloyd job remove 17",
    .run = run_remove,
};
