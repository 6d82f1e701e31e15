#include "common/net/shell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/numbers.h"
#include "common/net/endpoint.h"
#include "common/net/gate.h"

/* Frames taken from one socket before the others, the timer and finished tasks get their turn. */
#define FRAMES_PER_TURN 64

struct shell {
    uv_loop_t *loop;
    struct core *core;
    bool stopped;
    double deadline;
    struct error trouble; /* with the master, as last logged */
    struct gate *gate;
    struct channel *channels[SHELL_MAX_PORTS];
    uv_poll_t polls[SHELL_MAX_PORTS];
    unsigned port_count;
    uv_timer_t timer;
    uv_prepare_t before_sleep;
    uv_idle_t stay_awake;
};

struct work {
    uv_work_t request;
    struct shell *shell;
    struct task *task;
};

/* Events that actions give rise to at once. They wait their turn, which keeps actions in order. */
struct backlog {
    struct event *events;
    size_t count, capacity;
};

static void dispatch(struct shell *shell, struct event event);

static void postpone(struct backlog *backlog, struct event event)
{
    backlog->events =
        alloc_reserve(backlog->events, &backlog->capacity, backlog->count + 1, sizeof event);
    backlog->events[backlog->count++] = event;
}

static void run_work(uv_work_t *request)
{
    struct task *task = ((struct work *)request)->task;
    task->run(task);
}

static void after_work(uv_work_t *request, int status)
{
    (void)status;
    struct work *work = (struct work *)request;
    dispatch(work->shell, (struct event){EVENT_TASK_DONE, .task = work->task});
    free(work);
}

static void run_task(struct shell *shell, struct task *task, struct backlog *backlog)
{
    if (task->brief) {
        task->run(task);
        postpone(backlog, (struct event){EVENT_TASK_DONE, .task = task});
        return;
    }
    struct work *work = alloc_zeroed(1, sizeof *work);
    work->shell = shell;
    work->task = task;
    uv_queue_work(shell->loop, &work->request, run_work, after_work);
}

static void carry_out(struct shell *shell, const struct action *action, struct backlog *backlog)
{
    const struct peer peer = action->message.peer;
    struct channel *channel = shell->channels[peer.port];
    switch (action->kind) {
    case ACTION_SEND:
        if (channel && !channel_send(channel, &action->message) && !shell->stopped)
            postpone(backlog, (struct event){EVENT_PEER_GONE, .message.peer = peer});
        break;
    case ACTION_FORGET:
        if (channel)
            channel_forget(channel, peer.id);
        break;
    case ACTION_RUN:
        run_task(shell, action->task, backlog);
        break;
    case ACTION_LOG:
        log_line("%s", action->text);
        break;
    }
}

static void on_deadline(uv_timer_t *timer)
{
    dispatch(timer->data, (struct event){.kind = EVENT_DEADLINE});
}

static void dispatch(struct shell *shell, struct event event)
{
    struct backlog backlog = {0};
    struct outbox outbox = {.deadline = shell->deadline};
    postpone(&backlog, event);
    for (size_t e = 0; e < backlog.count; e++) {
        event = backlog.events[e];
        event.now = clock_seconds();
        event.date = time(NULL);
        shell->core->handle(shell->core, &event, &outbox);
        for (size_t a = 0; a < outbox.count; a++)
            carry_out(shell, &outbox.actions[a], &backlog);
        outbox_clear(&outbox);
    }
    free(backlog.events);

    if (!shell->stopped && outbox.deadline != shell->deadline) {
        shell->deadline = outbox.deadline;
        const double wait = ceil(1000 * (shell->deadline - event.now));
        uv_update_time(shell->loop);
        uv_timer_start(&shell->timer, on_deadline, (uint64_t)MAX(wait, 1), 0);
    }
}

/* A worker keeps dialling, and says only once why that fails. */
static void note_trouble(struct shell *shell, const struct error *error)
{
    if (strcmp(error->message, shell->trouble.message) != 0)
        log_line("%s; trying again", error->message);
    shell->trouble = *error;
}

static void take_input(struct shell *shell, unsigned port)
{
    for (int turn = 0; turn < FRAMES_PER_TURN && channel_has_input(shell->channels[port]); turn++) {
        struct message message;
        struct error error;
        error.kind = ERROR_NONE;
        const enum channel_result result = channel_receive(shell->channels[port], &message, &error);
        message.peer.port = port;
        if (error.kind)
            note_trouble(shell, &error);
        if (result == CHANNEL_MESSAGE) {
            *shell->trouble.message = '\0';
            dispatch(shell, (struct event){EVENT_MESSAGE, .message = message});
            message_release(&message);
        } else if (result == CHANNEL_LOST || result == CHANNEL_REFUSED) {
            dispatch(shell, (struct event){EVENT_PEER_GONE, .message = message});
        }
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct shell *shell = poll->data;
    const unsigned port = (unsigned)(poll - shell->polls);
    channel_attend(shell->channels[port]);
    take_input(shell, port);
}

static void on_awake(uv_idle_t *idle)
{
    struct shell *shell = idle->data;
    for (unsigned port = 0; port < shell->port_count; port++)
        take_input(shell, port);
}

/* A send can swallow a socket's wake-up, and input left over raises no new one. */
static void on_before_sleep(uv_prepare_t *prepare)
{
    struct shell *shell = prepare->data;
    uv_idle_stop(&shell->stay_awake);
    for (unsigned port = 0; port < shell->port_count; port++)
        if (channel_has_input(shell->channels[port]))
            uv_idle_start(&shell->stay_awake, on_awake);
}

static void close_channels(struct shell *shell)
{
    for (unsigned port = 0; port < shell->port_count; port++) {
        channel_close(shell->channels[port]);
        shell->channels[port] = NULL;
    }
    gate_close(shell->gate);
}

static bool open_port(struct shell *shell, void *zmq_context, struct channel_options port,
                      struct error *error)
{
    if (port.listens && endpoint_needs_keys(port.endpoint) && !shell->gate) {
        shell->gate = gate_open(zmq_context, error);
        if (!shell->gate)
            return false;
    }
    port.gate = shell->gate;
    struct channel *channel = channel_open(zmq_context, &port, error);
    if (channel)
        shell->channels[shell->port_count++] = channel;
    return channel != NULL;
}

struct shell *shell_start(uv_loop_t *loop, struct core *core, const struct shell_options *options,
                          struct error *error)
{
    struct shell *shell = alloc_zeroed(1, sizeof *shell);
    shell->loop = loop;
    shell->core = core;
    for (unsigned port = 0; port < SHELL_MAX_PORTS && options->ports[port].endpoint; port++) {
        if (!open_port(shell, options->zmq_context, options->ports[port], error)) {
            close_channels(shell);
            free(shell);
            return NULL;
        }
    }

    for (unsigned port = 0; port < shell->port_count; port++) {
        uv_poll_init(loop, &shell->polls[port], channel_descriptor(shell->channels[port]));
        shell->polls[port].data = shell;
        uv_poll_start(&shell->polls[port], UV_READABLE, on_readable);
    }
    uv_timer_init(loop, &shell->timer);
    uv_prepare_init(loop, &shell->before_sleep);
    uv_idle_init(loop, &shell->stay_awake);
    shell->timer.data = shell->before_sleep.data = shell->stay_awake.data = shell;
    uv_prepare_start(&shell->before_sleep, on_before_sleep);
    uv_timer_start(&shell->timer, on_deadline, 0, 0);
    return shell;
}

void shell_stop(struct shell *shell)
{
    if (shell->stopped)
        return;
    shell->stopped = true;
    dispatch(shell, (struct event){.kind = EVENT_SHUTDOWN});
    for (unsigned port = 0; port < shell->port_count; port++)
        uv_close((uv_handle_t *)&shell->polls[port], NULL);
    uv_close((uv_handle_t *)&shell->timer, NULL);
    uv_close((uv_handle_t *)&shell->before_sleep, NULL);
    uv_close((uv_handle_t *)&shell->stay_awake, NULL);
    close_channels(shell);
}

void shell_free(struct shell *shell)
{
    free(shell);
}
