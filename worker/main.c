/* lloyd-worker: a worker core in a daemon's shell. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/log.h"
#include "common/base/numbers.h"
#include "common/base/options.h"
#include "common/net/daemon.h"
#include "worker/worker.h"

struct arguments {
    const char *state, *name, *metrics;
    struct channel_options master;
    uint64_t threads;
    size_t memory;
    struct option_list allowed_paths;
};

/* The host's name, up to the first character that a master would refuse. */
static const char *default_name(char host[HOST_NAME_MAX + 1])
{
    size_t length = 0;
    if (gethostname(host, HOST_NAME_MAX + 1) == 0)
        while (host[length] &&
               (isalnum((unsigned char)host[length]) || strchr("._-", host[length])))
            length++;
    host[length] = '\0';
    return length ? host : "worker";
}

static char *describe(void *worker)
{
    return alloc_printf("# HELP lloyd_joined Whether this worker has joined its master.\n"
                        "# TYPE lloyd_joined gauge\n"
                        "lloyd_joined %d\n",
                        worker_has_joined(worker));
}

static bool serve(const struct worker_options *options, const struct arguments *arguments,
                  struct error *error)
{
    struct worker *worker = worker_open(options, error);
    if (!worker)
        return false;
    char *ready = alloc_printf("dialling %s, with %u threads, %zu MiB and the %s kernel",
                               arguments->master.endpoint, pool_threads(options->engine.pool),
                               options->memory / MIB, options->engine.kernel->name);
    const struct shell_options shell = {.ports = {arguments->master}};
    const struct daemon_options daemon = {shell, ready, arguments->metrics, describe, worker};
    const bool served = daemon_serve(worker_core(worker), &daemon, error);
    free(ready);
    worker_free(worker);
    return served;
}

static bool run(const struct arguments *arguments, struct error *error)
{
    memory_limit(arguments->memory);
    struct worker_options options = {.name = arguments->name,
                                     .id = daemon_random_id(),
                                     .memory = memory_for_work(),
                                     .memory_is_limit = memory_is_limited(),
                                     .engine.kernel = kernel_choose(error)};
    if (!options.engine.kernel || !daemon_begin(arguments->state, error))
        return false;
    options.engine.pool = pool_new((unsigned)arguments->threads);
    struct files *files = files_under(arguments->allowed_paths.items,
                                      arguments->allowed_paths.count, options.engine.pool, error);
    options.files = files;
    options.vault = files ? vault_on_disk(arguments->state, error) : NULL;
    const bool served = options.vault && serve(&options, arguments, error);
    if (options.vault)
        options.vault->close(options.vault);
    if (files)
        files->close(files);
    pool_free(options.engine.pool);
    return served;
}

int main(int argc, char **argv)
{
    char host[HOST_NAME_MAX + 1];
    struct arguments arguments = {.name = default_name(host),
                                  .master.role = CHANNEL_WORKER,
                                  .threads = pool_default_threads()};
    const struct option_spec options[] = {
        {"state", .value_name = "DIR", .text = &arguments.state, .environment = "LLOYD_STATE",
         .required = true, .help = "a folder for this worker alone"},
        {"master", .value_name = "ENDPOINT", .text = &arguments.master.endpoint,
         .environment = "LLOYD_MASTER", .required = true,
         .help = "the master's socket for workers"},
        {"name", .value_name = "NAME", .text = &arguments.name, .environment = "LLOYD_NAME",
         .help = "what logs and messages call it"},
        {"threads", .value_name = "N", .whole = &arguments.threads, .least = 1,
         .most = POOL_MAX_THREADS, .environment = "LLOYD_THREADS", .help = "threads to compute on"},
        {"memory", .value_name = "SIZE", .size = &arguments.memory, .least = 1,
         .environment = "LLOYD_MEMORY",
         .help = "the most to use, besides mapped shards, such as 4G"},
        {"allow-path", .value_name = "DIR", .list = &arguments.allowed_paths,
         .environment = "LLOYD_ALLOW_PATH",
         .help = "where clients may attach files; may be repeated"},
        {"metrics", .value_name = "HOST:PORT", .text = &arguments.metrics,
         .environment = "LLOYD_METRICS", .help = "serve /metrics and /health, to anyone"},
        {.help = "Keys, which tcp:// needs"},
        {"key", .value_name = "FILE", .text = &arguments.master.key, .environment = "LLOYD_KEY",
         .help = "this worker's secret key, from 'lloyd keygen'"},
        {"master-key", .value_name = "FILE", .text = &arguments.master.master_key,
         .environment = "LLOYD_MASTER_KEY", .help = "the master's public key"},
    };
    struct command_line line = {
        .usage = "lloyd-worker --state DIR --master ENDPOINT [options]",
        .about = "Holds shards of rows and computes on them for a lloyd-master.\n"
                 "An ENDPOINT is ipc://PATH or tcp://HOST:PORT.",
        .examples = "  lloyd-worker --state worker1 --master ipc://workers.sock --threads 4\n"
                    "  lloyd-worker --state worker1 --master tcp://hub:7471 \\\n"
                    "      --key worker1.key --master-key master.pub --allow-path /data",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct error error = {0};
    const bool succeeded =
        options_parse(&line, argc, argv, &error) && (line.answered || run(&arguments, &error));
    if (!succeeded)
        log_line("%s", error.message);
    free(arguments.allowed_paths.storage);
    return succeeded ? EXIT_SUCCESS : (int)error.kind;
}
