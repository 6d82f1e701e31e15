#include "common/net/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <time.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/base/log.h"
#include "common/base/numbers.h"
#include "common/net/endpoint.h"

#define SECONDS_TO_STOP 4
/* Eight running jobs, the lanes to the disk, and the rest for those who read labels. */
#define TASK_THREADS "32"
#define TRIM_MILLISECONDS 2000
/* Of processor time in that long. Heartbeats and scrubbing take less. */
#define BUSY_SECONDS 0.1
#define MOST_TRIMS_PUT_OFF 30
#define FEEDS_PER_TIMEOUT 4

static atomic_int stop_signal;
static uv_async_t stop_request;

/* --- Stopping --- */

/* What is durable was made so as it happened, so this loses no more than a crash would. */
static void on_alarm(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

/* Not a uv_signal_t, which could not set the alarm while the loop is held up. */
static void on_signal(int number)
{
    const int interrupted_errno = errno;
    if (atomic_compare_exchange_strong(&stop_signal, &(int){0}, number)) {
        alarm(SECONDS_TO_STOP);
        uv_async_send(&stop_request); /* safe in a handler, says libuv */
    }
    errno = interrupted_errno;
}

static void on_stop_request(uv_async_t *request)
{
    log_line("stopping on SIG%s", sigabbrev_np(stop_signal));
    sd_notify(false, "STOPPING=1");
    if (request->data)
        shell_stop(request->data);
}

static void handle_signal(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static void take_over_signals(void)
{
    uv_async_init(uv_default_loop(), &stop_request, on_stop_request);
    uv_unref((uv_handle_t *)&stop_request);
    handle_signal(SIGALRM, on_alarm);
    handle_signal(SIGTERM, on_signal);
    handle_signal(SIGINT, on_signal);
    /* There is nothing to reload, and systemd would take a death by it for a clean exit. */
    handle_signal(SIGHUP, SIG_IGN);
    /* The write fails instead, and with it only what it was for. */
    handle_signal(SIGPIPE, SIG_IGN);
    handle_signal(SIGXFSZ, SIG_IGN);
}

/* --- Starting --- */

/* What is synced in a new folder is durable only once the folder's own name is. */
static bool make_folder(const char *folder)
{
    if (mkdir(folder, 0750) != 0)
        return errno == EEXIST;
    char *path = alloc_printf("%s/..", folder);
    const int parent = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return true;
}

static bool claim_folder(const char *folder, struct error *error)
{
    const int lock = make_folder(folder) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    error_set(error, ERROR_INPUT, "the state folder %s: %s", folder,
              errno == EWOULDBLOCK ? "it is in use by another daemon" : strerror(errno));
    if (lock >= 0)
        close(lock);
    return false;
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* When things are quiet rather than at each free(), so that a step reuses the pages of the last. */
static void give_back_memory(uv_timer_t *timer)
{
    (void)timer;
    static clock_t last;
    static unsigned put_off;
    const bool busy = (double)(clock() - last) / CLOCKS_PER_SEC > BUSY_SECONDS;
    put_off = busy && put_off < MOST_TRIMS_PUT_OFF ? put_off + 1 : 0;
    if (!put_off)
        malloc_trim(0);
    last = clock();
}

bool daemon_begin(const char *state_folder, struct error *error)
{
    static uv_timer_t trimmer;
    log_reserve_streams();
    raise_descriptor_limit();
    setenv("UV_THREADPOOL_SIZE", TASK_THREADS, true);
    /* Any further arena would unmap what is freed at once, or else keep it through a trim. */
    mallopt(M_ARENA_MAX, 1);
    alloc_keep_freed();
    if (!uv_default_loop())
        return error_set(error, ERROR_FAILED, "cannot start the event loop");
    uv_timer_init(uv_default_loop(), &trimmer);
    uv_timer_start(&trimmer, give_back_memory, TRIM_MILLISECONDS, TRIM_MILLISECONDS);
    uv_unref((uv_handle_t *)&trimmer);
    take_over_signals();
    return claim_folder(state_folder, error);
}

/* --- Serving --- */

static void feed_watchdog(uv_timer_t *timer)
{
    (void)timer;
    sd_notify(false, "WATCHDOG=1");
}

/* The watchdog is fed from the loop, so that systemd restarts a daemon whose loop has hung. */
static void report_ready(const char *ready)
{
    static uv_timer_t feeder;
    uint64_t microseconds = 0;
    log_line("%s", ready);
    sd_notifyf(false, "READY=1\nSTATUS=%s", ready);
    if (sd_watchdog_enabled(false, &microseconds) <= 0)
        return;
    uv_timer_init(uv_default_loop(), &feeder);
    uv_timer_start(&feeder, feed_watchdog, 0, MAX(microseconds / 1000 / FEEDS_PER_TIMEOUT, 1));
    uv_unref((uv_handle_t *)&feeder);
}

static bool run_shell(struct core *core, struct shell_options options, const char *ready,
                      struct error *error)
{
    options.zmq_context = zmq_ctx_new();
    struct shell *shell = shell_start(uv_default_loop(), core, &options, error);
    const bool started = shell != NULL;
    if (started) {
        report_ready(ready);
        stop_request.data = shell;
        uv_run(uv_default_loop(), UV_RUN_DEFAULT);
        stop_request.data = NULL;
    }
    shell_free(shell);
    TEMP_FAILURE_RETRY(zmq_ctx_term(options.zmq_context));
    return started;
}

bool daemon_serve(struct core *core, const struct daemon_options *options, struct error *error)
{
    struct metrics *metrics = NULL;
    if (options->metrics) {
        metrics = metrics_start(uv_default_loop(), options->metrics, options->describe,
                                options->described, error);
        if (!metrics)
            return false;
    }
    const bool served = run_shell(core, options->shell, options->ready, error);
    metrics_stop(metrics);
    return served;
}

uint64_t daemon_random_id(void)
{
    uint64_t id = 0;
    while (!id)
        arc4random_buf(&id, sizeof id);
    return id;
}
