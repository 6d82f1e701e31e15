#include "client/cli/job/embedded.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/net/shell.h"
#include "master/master.h"
#include "worker/worker.h"

#define WORKERS_ENDPOINT "inproc://workers"
/* Each worker takes one. These are for the loop, the other sockets and the files. */
#define SPARE_DESCRIPTORS 24

/* The master and the workers share one loop, so a step passes between them with no thread woken. */
struct embedded {
    void *zmq_context;
    uv_loop_t loop;
    uv_async_t stop;
    pthread_t thread;
    bool running;
    struct store *store;
    struct master *master;
    struct worker *workers[EMBEDDED_MAX_WORKERS];
    struct vault *vaults[EMBEDDED_MAX_WORKERS];
    char names[EMBEDDED_MAX_WORKERS][sizeof "4294967295"];
    struct pool *pools[EMBEDDED_MAX_WORKERS];
    unsigned worker_count;
    struct shell *shells[1 + EMBEDDED_MAX_WORKERS];
};

/* Gives each worker an equal run of the rows. A run that spans parts is a shard in each. */
static void lend_rows(struct embedded *embedded, const struct table *parts, size_t part_count)
{
    struct shape shape = tables_shape(parts, part_count);
    const size_t share = divide_up(shape.rows, embedded->worker_count);
    size_t *shard_rows = alloc_array(part_count + embedded->worker_count, sizeof *shard_rows);
    size_t shards = 0, offset = 0;
    for (const struct table *part = parts; part < parts + part_count; part++)
        for (size_t first = 0, rows = 0; first < part->rows; first += rows, offset += rows) {
            rows = shard_rows[shards++] = MIN(part->rows - first, share - offset % share);
            const struct table shard = table_slice(part, first, rows);
            vault_lend(embedded->vaults[offset / share], EMBEDDED_DATASET, offset, &shard);
        }
    const uint64_t dataset = master_expect_dataset(embedded->master, shape, shard_rows, shards);
    assert(dataset == EMBEDDED_DATASET);
    free(shard_rows);
}

/* What each worker may take, of what the parsed rows have left. Mapped ones can be paged out. */
static size_t budget(const struct embedded_options *options)
{
    const size_t in_use = memory_in_use(), all = memory_for_work();
    const size_t share = all > in_use ? (all - in_use) / options->workers : 0;
    return MAX(options->memory ? options->memory : share, 1);
}

static bool open_cores(struct embedded *embedded, const struct table *parts, size_t part_count,
                       const struct embedded_options *options, struct error *error)
{
    const struct kernel *kernel = kernel_choose(error);
    if (!kernel)
        return false;
    const size_t memory = memory_size();
    const unsigned threads =
        options->threads ? options->threads : pool_default_threads() / options->workers;
    embedded->worker_count = options->workers;
    for (unsigned w = 0; w < embedded->worker_count; w++) {
        embedded->pools[w] = pool_new(threads);
        embedded->vaults[w] = vault_in_memory();
    }
    /* The workers are idle while the master computes, so it borrows a pool. */
    embedded->master = master_open(
        &(struct master_options){.store = embedded->store,
                                 .memory = memory,
                                 .thrift = budget(options),
                                 .patience = MASTER_DEFAULT_PATIENCE,
                                 .engine = {.kernel = kernel, .pool = embedded->pools[0]}},
        error);
    if (!embedded->master)
        return false;
    lend_rows(embedded, parts, part_count);
    for (unsigned w = 0; w < embedded->worker_count; w++) {
        snprintf(embedded->names[w], sizeof embedded->names[w], "%u", w + 1);
        const struct worker_options worker = {
            .name = embedded->names[w],
            .id = w + 1,
            .memory = memory,
            .engine = {.kernel = kernel, .pool = embedded->pools[w]},
            .vault = embedded->vaults[w],
        };
        embedded->workers[w] = worker_open(&worker, error);
        if (!embedded->workers[w])
            return false;
    }
    return true;
}

/* Short of descriptors, ZeroMQ blames something else and libuv may abort. */
static bool reserve_descriptors(uint64_t workers, struct error *error)
{
    const rlim_t needed = workers + SPARE_DESCRIPTORS;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
        return true;
    limit.rlim_cur = needed;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
           error_set(error, ERROR_FAILED,
                     "--workers %" PRIu64 " needs %ju open files, and the limit is %ju: raise it "
                     "with ulimit -n, or use fewer workers",
                     workers, (uintmax_t)needed, (uintmax_t)limit.rlim_max);
}

static bool start_shells(struct embedded *embedded, struct error *error)
{
    struct shell_options options = {
        .zmq_context = embedded->zmq_context,
        .ports = {[MASTER_PORT_CLIENTS] = {EMBEDDED_ENDPOINT, CHANNEL_CLIENT, .listens = true},
                  [MASTER_PORT_WORKERS] = {WORKERS_ENDPOINT, CHANNEL_WORKER, .listens = true}},
        .quiet = true,
    };
    struct shell **shell = embedded->shells;
    *shell = shell_start(&embedded->loop, master_core(embedded->master), &options, error);
    options.ports[0] = (struct channel_options){WORKERS_ENDPOINT, .role = CHANNEL_WORKER};
    options.ports[1] = (struct channel_options){0};
    for (unsigned w = 0; *shell && w < embedded->worker_count; w++)
        *++shell = shell_start(&embedded->loop, worker_core(embedded->workers[w]), &options, error);
    return *shell != NULL;
}

static void on_stop(uv_async_t *stop)
{
    const struct embedded *embedded = stop->data;
    for (unsigned s = 0; s <= embedded->worker_count && embedded->shells[s]; s++)
        shell_stop(embedded->shells[s]);
    uv_close((uv_handle_t *)stop, NULL);
}

static void *run_loop(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

/* Signals are for the CLI's own thread, and threads started from this one inherit its mask. */
static bool start_thread(struct embedded *embedded, struct error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&embedded->thread, NULL, run_loop, &embedded->loop);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    embedded->running = !failure;
    return !failure ||
           error_set(error, ERROR_FAILED, "cannot start a thread: %s", strerror(failure));
}

struct embedded *embedded_start(const struct table *parts, size_t part_count,
                                const struct embedded_options *options, struct error *error)
{
    assert(options->workers >= 1 && options->workers <= EMBEDDED_MAX_WORKERS);
    if (!reserve_descriptors(options->workers, error))
        return NULL;
    struct embedded *embedded = alloc_zeroed(1, sizeof *embedded);
    const int failure = uv_loop_init(&embedded->loop);
    if (failure) {
        free(embedded);
        error_set(error, ERROR_FAILED, "cannot start the event loop: %s", uv_strerror(failure));
        return NULL;
    }
    uv_async_init(&embedded->loop, &embedded->stop, on_stop);
    embedded->stop.data = embedded;

    /* One task runs at a time for each worker, or one for the master. */
    char *tasks = alloc_printf("%" PRIu64, options->workers);
    setenv("UV_THREADPOOL_SIZE", tasks, true);
    free(tasks);
    embedded->zmq_context = zmq_ctx_new();
    zmq_ctx_set(embedded->zmq_context, ZMQ_IO_THREADS, 0);

    embedded->store = store_in_memory();
    if (open_cores(embedded, parts, part_count, options, error) && start_shells(embedded, error) &&
        start_thread(embedded, error))
        return embedded;
    embedded_stop(embedded);
    return NULL;
}

void *embedded_zmq_context(const struct embedded *embedded)
{
    return embedded->zmq_context;
}

void embedded_stop(struct embedded *embedded)
{
    if (!embedded)
        return;
    uv_async_send(&embedded->stop);
    if (embedded->running)
        pthread_join(embedded->thread, NULL);
    else
        run_loop(&embedded->loop);
    uv_loop_close(&embedded->loop);
    TEMP_FAILURE_RETRY(zmq_ctx_term(embedded->zmq_context));

    master_free(embedded->master);
    embedded->store->close(embedded->store);
    shell_free(embedded->shells[0]);
    for (unsigned w = 0; w < embedded->worker_count; w++) {
        shell_free(embedded->shells[1 + w]);
        worker_free(embedded->workers[w]);
        embedded->vaults[w]->close(embedded->vaults[w]);
        pool_free(embedded->pools[w]);
    }
    free(embedded);
}
