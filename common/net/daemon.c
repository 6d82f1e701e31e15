#include "common/net/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/log.h"
#include "common/base/numbers.h"

static const int stop_signals[] = {SIGTERM, SIGINT};

/* Returns a descriptor that holds the lock, or -1. */
static int claim_folder(const char *folder, struct error *error)
{
    const bool exists = mkdir(folder, 0750) == 0 || errno == EEXIST;
    const int lock = exists ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    error_set(error, ERROR_INPUT, "the state folder %s: %s", folder,
              errno == EWOULDBLOCK ? "it is in use by another daemon" : strerror(errno));
    if (lock >= 0)
        close(lock);
    return -1;
}

static void on_signal(uv_signal_t *watcher, int number)
{
    log_line("stopping on SIG%s", sigabbrev_np(number));
    shell_stop(watcher->data);
}

static void serve(uv_loop_t *loop, struct shell *shell, const char *ready)
{
    /* Unreferenced, so that they let the loop end but absorb a second signal until it has. */
    uv_signal_t watchers[COUNT_OF(stop_signals)];
    for (size_t i = 0; i < COUNT_OF(watchers); i++) {
        uv_signal_init(loop, &watchers[i]);
        watchers[i].data = shell;
        uv_signal_start(&watchers[i], on_signal, stop_signals[i]);
        uv_unref((uv_handle_t *)&watchers[i]);
    }
    log_line("%s", ready);
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < COUNT_OF(watchers); i++)
        uv_close((uv_handle_t *)&watchers[i], NULL);
    uv_run(loop, UV_RUN_DEFAULT);
}

bool daemon_run(struct core *core, const char *state_folder, struct shell_options options,
                const char *ready, struct error *error)
{
    const int lock = claim_folder(state_folder, error);
    if (lock < 0)
        return false;
    signal(SIGPIPE, SIG_IGN);
    uv_loop_t *loop = uv_default_loop();
    options.zmq_context = zmq_ctx_new();
    struct shell *shell = shell_start(loop, core, &options, error);
    const bool started = shell != NULL;
    if (started)
        serve(loop, shell, ready);
    shell_free(shell);
    uv_loop_close(loop);
    TEMP_FAILURE_RETRY(zmq_ctx_term(options.zmq_context));
    close(lock);
    return started;
}
