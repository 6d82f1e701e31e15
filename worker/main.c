/* lloyd-worker: a worker core in a daemon's shell. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/log.h"
#include "common/base/numbers.h"
#include "common/base/options.h"
#include "common/net/daemon.h"
#include "worker/worker.h"

static bool run(int argc, char **argv, struct error *error)
{
    char host[HOST_NAME_MAX + 1] = "worker";
    gethostname(host, sizeof host);
    const char *state = NULL, *master = NULL, *name = host;
    uint64_t threads = pool_default_threads();
    struct engine engine = {0};
    const struct option_spec options[] = {
        {"state", .value_name = "DIR", .text = &state, .environment = "LLOYD_STATE",
         .required = true, .help = "a folder for this worker alone"},
        {"master", .value_name = "ENDPOINT", .text = &master, .environment = "LLOYD_MASTER",
         .required = true, .help = "the master's socket for workers"},
        {"name", .value_name = "NAME", .text = &name, .environment = "LLOYD_NAME",
         .help = "what logs and messages call it"},
        {"threads", .value_name = "N", .whole = &threads, .least = 1, .most = POOL_MAX_THREADS,
         .environment = "LLOYD_THREADS", .help = "threads to compute on"},
        {"memory", .value_name = "SIZE", .size = &engine.memory, .least = 1,
         .environment = "LLOYD_MEMORY", .help = "limit on what a job keeps only for speed"},
    };
    struct command_line line = {
        .usage = "lloyd-worker --state DIR --master ENDPOINT [options]",
        .about = "Holds shards of rows and computes on them for a lloyd-master.",
        .examples = "  lloyd-worker --state worker1 --master ipc://workers.sock --threads 4",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    if (!options_parse(&line, argc, argv, error) || line.answered)
        return line.answered;
    engine.kernel = kernel_choose(error);
    if (!engine.kernel)
        return false;

    engine.pool = pool_new((unsigned)threads);
    struct worker *worker = worker_new(name, &engine);
    char *ready = alloc_printf("dialling %s, with %u threads and the %s kernel", master,
                               pool_threads(engine.pool), engine.kernel->name);
    const struct shell_options shell = {.ports = {{CHANNEL_DIAL_LIVE, master}}};
    const bool served = daemon_run(worker_core(worker), state, shell, ready, error);
    free(ready);
    worker_free(worker);
    pool_free(engine.pool);
    return served;
}

int main(int argc, char **argv)
{
    struct error error = {0};
    if (!run(argc, argv, &error))
        log_line("%s", error.message);
    return (int)error.kind;
}
