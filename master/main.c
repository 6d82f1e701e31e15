/* lloyd-master: the master core in a daemon's shell. */
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/log.h"
#include "common/base/numbers.h"
#include "common/base/options.h"
#include "common/net/daemon.h"
#include "master/master.h"

static bool run(int argc, char **argv, struct error *error)
{
    const char *state = NULL, *clients = NULL, *workers = NULL;
    const struct option_spec options[] = {
        {"state", .value_name = "DIR", .text = &state, .environment = "LLOYD_STATE",
         .required = true, .help = "a folder for this master alone"},
        {"clients", .value_name = "ENDPOINT", .text = &clients, .environment = "LLOYD_CLIENTS",
         .required = true, .help = "where to listen for clients: ipc://PATH"},
        {"workers", .value_name = "ENDPOINT", .text = &workers, .environment = "LLOYD_WORKERS",
         .required = true, .help = "where to listen for workers: ipc://PATH"},
    };
    struct command_line line = {
        .usage = "lloyd-master --state DIR --clients ENDPOINT --workers ENDPOINT",
        .about = "Runs k-means jobs for clients, on the lloyd-workers that connect to it.",
        .examples = "  lloyd-master --state master --clients ipc://clients.sock "
                    "--workers ipc://workers.sock",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    if (!options_parse(&line, argc, argv, error) || line.answered)
        return line.answered;
    struct master_options settings = {.memory = memory_size(),
                                      .engine.kernel = kernel_choose(error)};
    if (!settings.engine.kernel)
        return false;
    arc4random_buf(&settings.id, sizeof settings.id);

    settings.engine.pool = pool_new(pool_default_threads());
    struct master *master = master_new(&settings);
    char *ready = alloc_printf("listening for clients on %s and workers on %s", clients, workers);
    const struct shell_options shell = {
        .ports = {[MASTER_PORT_CLIENTS] = {CHANNEL_LISTEN, clients},
                  [MASTER_PORT_WORKERS] = {CHANNEL_LISTEN, workers}}};
    const bool served = daemon_run(master_core(master), state, shell, ready, error);
    free(ready);
    master_free(master);
    pool_free(settings.engine.pool);
    return served;
}

int main(int argc, char **argv)
{
    struct error error = {0};
    if (!run(argc, argv, &error))
        log_line("%s", error.message);
    return (int)error.kind;
}
