/* `lloyd status` and `lloyd worker`. */
#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/text/json.h"
#include "client/cli/text/listing.h"
#include "client/cli/text/words.h"

static struct words worker_state(const Lloyd__WorkerInfo *worker)
{
    return enum_word(&lloyd__worker_info__state__descriptor, worker->state);
}

static struct words job_state(size_t state)
{
    return enum_word(&lloyd__job_info__state__descriptor, state);
}

static json_t *json_of_worker(const Lloyd__WorkerInfo *worker)
{
    json_t *object = json_object();
    json_put_text(object, "name", worker->name);
    json_put_text(object, "state", worker_state(worker).text);
    json_put_whole(object, "threads", worker->threads);
    json_put_text(object, "kernel", worker->kernel);
    json_put_whole(object, "memory", worker->memory);
    json_put_whole(object, "memory_reserved", worker->memory_reserved);
    json_put_whole(object, "shards", worker->shards);
    json_put_whole(object, "bytes", worker->bytes);
    return object;
}

static json_t *json_of_status(const Lloyd__Status *status)
{
    json_t *object = json_object(), *workers = json_array(), *jobs = json_object();
    for (size_t w = 0; w < status->n_workers; w++)
        json_array_append_new(workers, json_of_worker(status->workers[w]));
    for (size_t state = 0; state < status->n_jobs; state++)
        json_put_whole(jobs, job_state(state).text, status->jobs[state]);
    json_put_text(object, "version", status->version);
    json_object_set_new(object, "cluster", json_sprintf("%016" PRIx64, status->cluster));
    json_object_set_new(object, "workers", workers);
    json_put_whole(object, "datasets", status->datasets);
    json_put_whole(object, "shards", status->shards);
    json_put_whole(object, "shards_missing", status->shards_missing);
    json_put_whole(object, "shards_short", status->shards_short);
    json_object_set_new(object, "jobs", jobs);
    return object;
}

static void print_workers(const Lloyd__Status *status)
{
    struct listing table = {.headings = {"worker", "state", ">threads", "kernel", ">memory",
                                         ">reserved", ">shards", ">stored"}};
    for (size_t w = 0; w < status->n_workers; w++) {
        const Lloyd__WorkerInfo *worker = status->workers[w];
        listing_add(&table, "%s", worker->name);
        listing_add(&table, "%s", worker_state(worker).text);
        listing_add(&table, "%" PRIu32, worker->threads);
        listing_add(&table, "%s", worker->kernel);
        listing_add(&table, "%s", size_in_words(worker->memory).text);
        listing_add(&table, "%s", size_in_words(worker->memory_reserved).text);
        listing_add(&table, "%" PRIu64, worker->shards);
        listing_add(&table, "%s", size_in_words(worker->bytes).text);
    }
    listing_finish(&table);
}

static void print_status(const Lloyd__Status *status)
{
    print_field("cluster", "%016" PRIx64 ", lloyd %s", status->cluster, status->version);
    print_field("datasets", "%" PRIu64, status->datasets);
    print_field("shards", "%" PRIu64 ", %" PRIu64 " missing, %" PRIu64 " short of replicas",
                status->shards, status->shards_missing, status->shards_short);
    printf(FIELD_LABEL, "jobs");
    for (size_t state = 0; state < status->n_jobs; state++)
        printf("%s%" PRIu64 " %s", state ? ", " : "", status->jobs[state], job_state(state).text);
    puts("\n");
    if (status->n_workers)
        print_workers(status);
    else
        puts("There are no workers: start a lloyd-worker.");
}

static bool run_status(struct call *call, struct error *error)
{
    if (!call_parse_for_master(call, error) || !call_dial(call, error))
        return false;
    const Lloyd__Status *status = client_status(call->client, &call->arena, error);
    if (status && call->json)
        json_print(json_of_status(status), stdout);
    else if (status)
        print_status(status);
    return status != NULL;
}

static bool run_drain(struct call *call, struct error *error)
{
    if (!call_parse_for_master(call, error) || !call_dial(call, error))
        return false;
    const char *name = call->line.operands[0];
    if (!client_drain_worker(call->client, name, error))
        return false;
    if (call->json)
        json_print(json_pack("{so sb}", "worker", json_of_text(name), "draining", true), stdout);
    else
        print_line("Worker %s is draining. Stop it when lloyd status says that it is drained.",
                   name);
    return true;
}

static bool run_forget(struct call *call, struct error *error)
{
    if (!call_parse_for_master(call, error) || !call_dial(call, error))
        return false;
    const char *name = call->line.operands[0];
    if (!client_forget_worker(call->client, name, error))
        return false;
    if (call->json)
        json_print(json_pack("{so sb}", "worker", json_of_text(name), "forgotten", true), stdout);
    else
        print_line("Forgot worker %s.", name);
    return true;
}

const struct command status_command = {
    .name = "status",
    .operands = "",
    .summary = "show the cluster's workers, shards and jobs",
    .about = "Shows the cluster. A worker is ready, draining, drained or lost. A missing shard is "
             "on no\n"
             "connected worker, and a short one is on fewer than it should be.",
    .examples =
        "  lloyd status --master ipc:///run/lloyd/clients\n"
        "  lloyd status --master tcp://hub:7470 --key me.key --master-key master.pub --json",
    .run = run_status,
};

const struct command worker_drain_command = {
    .name = "worker drain",
    .operands = "NAME",
    .summary = "move a worker's shards to the others",
    .about =
        "Starts to move a worker's shards to the others, and returns. The worker can be stopped\n"
        "once lloyd status says that it is drained.",
    .examples = "  lloyd worker drain node3",
    .run = run_drain,
};

const struct command worker_forget_command = {
    .name = "worker forget",
    .operands = "NAME",
    .summary = "strike off a worker that is gone for good",
    .about = "Strikes off a worker that has been stopped or lost, and will not come back.",
    .examples = "  lloyd worker forget node3",
    .run = run_forget,
};
