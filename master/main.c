/* lloyd-master: the master core in a daemon's shell. */
#include <limits.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/log.h"
#include "common/base/numbers.h"
#include "common/base/options.h"
#include "common/net/daemon.h"
#include "master/master.h"

struct arguments {
    const char *state, *clients, *workers, *metrics;
    const char *key, *client_keys, *worker_keys;
    uint64_t patience;
};

static char *describe(void *master)
{
    return master_metrics(master);
}

static bool serve(struct master *master, const struct arguments *arguments, struct error *error)
{
    const struct shell_options shell = {
        .ports[MASTER_PORT_CLIENTS] = {arguments->clients, CHANNEL_CLIENT, arguments->key,
                                       .listens = true, .peer_keys = arguments->client_keys},
        .ports[MASTER_PORT_WORKERS] = {arguments->workers, CHANNEL_WORKER, arguments->key,
                                       .listens = true, .peer_keys = arguments->worker_keys},
    };
    char *ready = alloc_printf("listening for clients on %s and workers on %s", arguments->clients,
                               arguments->workers);
    const struct daemon_options daemon = {shell, ready, arguments->metrics, describe, master};
    const bool served = daemon_serve(master_core(master), &daemon, error);
    free(ready);
    return served;
}

static bool run(const struct arguments *arguments, struct error *error)
{
    struct master_options options = {.cluster = daemon_random_id(),
                                     .memory = memory_size(),
                                     .patience = (unsigned)arguments->patience,
                                     .engine.kernel = kernel_choose(error)};
    if (!options.engine.kernel || !daemon_begin(arguments->state, error))
        return false;
    options.store = store_in_database(arguments->state, error);
    if (!options.store)
        return false;
    options.engine.pool = pool_new(pool_default_threads());
    struct master *master = master_open(&options, error);
    const bool served = master && serve(master, arguments, error);
    master_free(master);
    pool_free(options.engine.pool);
    options.store->close(options.store);
    return served;
}

int main(int argc, char **argv)
{
    struct arguments arguments = {.patience = MASTER_DEFAULT_PATIENCE};
    const struct option_spec options[] = {
        {"state", .value_name = "DIR", .text = &arguments.state, .environment = "LLOYD_STATE",
         .required = true, .help = "a folder for this master alone"},
        {"clients", .value_name = "ENDPOINT", .text = &arguments.clients,
         .environment = "LLOYD_CLIENTS", .required = true, .help = "where to listen for clients"},
        {"workers", .value_name = "ENDPOINT", .text = &arguments.workers,
         .environment = "LLOYD_WORKERS", .required = true, .help = "where to listen for workers"},
        {"metrics", .value_name = "HOST:PORT", .text = &arguments.metrics,
         .environment = "LLOYD_METRICS", .help = "serve /metrics and /health, to anyone"},
        {"patience", .value_name = "SECONDS", .whole = &arguments.patience, .least = 1,
         .most = INT_MAX, .environment = "LLOYD_PATIENCE",
         .help = "how long a job waits for a missing shard"},
        {.help = "Keys, which tcp:// needs"},
        {"key", .value_name = "FILE", .text = &arguments.key, .environment = "LLOYD_KEY",
         .help = "the master's secret key, from 'lloyd keygen'"},
        {"client-keys", .value_name = "DIR", .text = &arguments.client_keys,
         .environment = "LLOYD_CLIENT_KEYS", .help = "the .pub files of the clients to admit"},
        {"worker-keys", .value_name = "DIR", .text = &arguments.worker_keys,
         .environment = "LLOYD_WORKER_KEYS", .help = "the .pub files of the workers to admit"},
    };
    struct command_line line = {
        .usage = "lloyd-master --state DIR --clients ENDPOINT --workers ENDPOINT [options]",
        .about =
            "Runs k-means jobs for clients, on the lloyd-workers that connect to it.\n"
            "An ENDPOINT is ipc://PATH or tcp://HOST:PORT. Keys can be added to their folders\n"
            "and removed from them while it runs.",
        .examples = "  lloyd-master --state master --clients ipc://clients.sock "
                    "--workers ipc://workers.sock\n"
                    "  lloyd-master --state master --clients 'tcp://*:7470' "
                    "--workers 'tcp://*:7471' \\\n"
                    "      --key master.key --client-keys clients --worker-keys workers",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct error error = {0};
    if (options_parse(&line, argc, argv, &error) && (line.answered || run(&arguments, &error)))
        return EXIT_SUCCESS;
    log_line("%s", error.message);
    return (int)error.kind;
}
