#include "common/net/metrics.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/net/endpoint.h"

#define MOST_CONNECTIONS 64U
#define IDLE_SECONDS 10U

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define PROMETHEUS_TEXT "text/plain; version=0.0.4; charset=utf-8"

struct metrics {
    struct MHD_Daemon *server;
    metrics_fn *describe;
    void *context;
    uv_poll_t poll;
    uv_timer_t timer;
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    const enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* NOLINTBEGIN(readability-non-const-parameter): libmicrohttpd sets the types. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state)
/* NOLINTEND(readability-non-const-parameter) */
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    const struct metrics *metrics = context;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN_TEXT, "use GET\n");
    if (strcmp(path, "/health") == 0)
        return respond(connection, MHD_HTTP_OK, PLAIN_TEXT, "ok\n");
    if (strcmp(path, "/metrics") != 0)
        return respond(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, "try /metrics or /health\n");
    char *text = metrics->describe(metrics->context);
    const enum MHD_Result queued = respond(connection, MHD_HTTP_OK, PROMETHEUS_TEXT, text);
    free(text);
    return queued;
}

static bool is_full(const struct metrics *metrics)
{
    return MHD_get_daemon_info(metrics->server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)
               ->num_connections == MOST_CONNECTIONS;
}

static void on_timeout(uv_timer_t *timer)
{
    struct metrics *metrics = timer->data;
    const bool was_full = is_full(metrics);
    MHD_run(metrics->server);
    /* It listens again only in the run after the one that made room, and asks for no such run. */
    if (was_full && !is_full(metrics))
        MHD_run(metrics->server);
    /* A timer that restarts itself with no delay would starve the loop. */
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    if (MHD_get_timeout(metrics->server, &milliseconds) == MHD_YES)
        uv_timer_start(timer, on_timeout, milliseconds + 1, 0);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    on_timeout(&((struct metrics *)poll->data)->timer);
}

/* Ours rather than libmicrohttpd's, which would not say why it failed. Returns -1 then. */
static int listen_on(const char *text, struct error *error)
{
    struct sockaddr_storage address;
    socklen_t size = 0;
    if (!address_resolve(text, &address, &size, error))
        return -1;
    const int listener = socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    error_set(error, ERROR_INPUT, "%s", strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool start_server(struct metrics *metrics, const char *address, struct error *error)
{
    const int listener = listen_on(address, error);
    if (listener < 0)
        return false;
    metrics->server = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, metrics,
                                       MHD_OPTION_LISTEN_SOCKET, listener,
                                       MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
                                       MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    return metrics->server || error_set(error, ERROR_FAILED, "libmicrohttpd would not start");
}

struct metrics *metrics_start(uv_loop_t *loop, const char *address, metrics_fn *describe,
                              void *context, struct error *error)
{
    struct metrics *metrics = alloc_zeroed(1, sizeof *metrics);
    metrics->describe = describe;
    metrics->context = context;
    if (!start_server(metrics, address, error)) {
        error_prefix(error, "cannot serve metrics on %s", address);
        free(metrics);
        return NULL;
    }
    uv_poll_init(loop, &metrics->poll,
                 MHD_get_daemon_info(metrics->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &metrics->timer);
    metrics->poll.data = metrics->timer.data = metrics;
    uv_poll_start(&metrics->poll, UV_READABLE, on_readable);
    uv_unref((uv_handle_t *)&metrics->poll);
    uv_unref((uv_handle_t *)&metrics->timer);
    return metrics;
}

void metrics_stop(struct metrics *metrics)
{
    if (!metrics)
        return;
    uv_close((uv_handle_t *)&metrics->poll, NULL);
    uv_close((uv_handle_t *)&metrics->timer, NULL);
    uv_run(metrics->poll.loop, UV_RUN_NOWAIT);
    MHD_stop_daemon(metrics->server);
    free(metrics);
}
