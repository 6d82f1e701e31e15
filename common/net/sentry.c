#include "common/net/sentry.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "common/base/alloc.h"
#include "common/net/frames.h"
#include "common/net/sockets.h"

#define ALERT_KINDS 4
#define EVENTS                                                                                     \
    (ZMQ_EVENT_CONNECTED | ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED |                           \
     ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |                             \
     ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL)

struct sentry {
    int epoll, ticker;
    void *watched, *monitor;
};

static void add_descriptor(struct sentry *sentry, int descriptor, enum sentry_alert alert)
{
    epoll_ctl(sentry->epoll, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){.events = EPOLLIN, .data.u32 = alert});
}

void sentry_add(struct sentry *sentry, void *socket, enum sentry_alert alert)
{
    add_descriptor(sentry, socket_get(socket, ZMQ_FD), alert);
}

static void remove_socket(struct sentry *sentry, void *socket)
{
    epoll_ctl(sentry->epoll, EPOLL_CTL_DEL, socket_get(socket, ZMQ_FD), NULL);
}

struct sentry *sentry_open(struct error *error)
{
    struct sentry *sentry = alloc_zeroed(1, sizeof *sentry);
    sentry->epoll = epoll_create1(EPOLL_CLOEXEC);
    sentry->ticker = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (sentry->epoll < 0 || sentry->ticker < 0) {
        error_set(error, ERROR_FAILED, "cannot watch a socket: %s", strerror(errno));
        sentry_close(sentry);
        return NULL;
    }
    const struct timespec second = {.tv_sec = 1};
    timerfd_settime(sentry->ticker, 0, &(struct itimerspec){second, second}, NULL);
    add_descriptor(sentry, sentry->ticker, ALERT_TICK);
    return sentry;
}

void sentry_close(struct sentry *sentry)
{
    if (!sentry)
        return;
    if (sentry->epoll >= 0)
        close(sentry->epoll);
    if (sentry->ticker >= 0)
        close(sentry->ticker);
    free(sentry);
}

bool sentry_watch(struct sentry *sentry, void *zmq_context, void *socket, struct error *error)
{
    /* libzmq frees a name some time after its socket is closed, so none is used twice. */
    static atomic_ulong monitors;
    char name[64];
    snprintf(name, sizeof name, "inproc://monitor-%lu", atomic_fetch_add(&monitors, 1));
    void *monitor = zmq_socket(zmq_context, ZMQ_PAIR);
    if (!monitor || zmq_socket_monitor(socket, name, EVENTS) != 0) {
        error_set(error, ERROR_FAILED, "cannot watch a socket: %s", zmq_strerror(errno));
        zmq_close(monitor);
        return false;
    }
    /* A full queue would block libzmq's thread. */
    socket_set(monitor, ZMQ_RCVHWM, 0);
    TEMP_FAILURE_RETRY(zmq_connect(monitor, name));
    /* It raises no wake-up until it has been found empty. */
    socket_get(monitor, ZMQ_EVENTS);
    sentry->watched = socket;
    sentry->monitor = monitor;
    sentry_add(sentry, socket, ALERT_INPUT);
    sentry_add(sentry, monitor, ALERT_CONNECTION);
    return true;
}

void sentry_unwatch(struct sentry *sentry)
{
    remove_socket(sentry, sentry->watched);
    remove_socket(sentry, sentry->monitor);
    /* First, since an event with nowhere to go would block libzmq's thread too. */
    zmq_socket_monitor(sentry->watched, NULL, 0);
    zmq_close(sentry->monitor);
    sentry->watched = sentry->monitor = NULL;
}

int sentry_descriptor(const struct sentry *sentry)
{
    return sentry->epoll;
}

unsigned sentry_wait(struct sentry *sentry, int milliseconds)
{
    struct epoll_event ready[ALERT_KINDS];
    unsigned alerts = 0;
    for (int count = epoll_wait(sentry->epoll, ready, ALERT_KINDS, milliseconds); count > 0;)
        alerts |= ready[--count].data.u32;
    if (alerts & ALERT_TICK && read(sentry->ticker, &(uint64_t){0}, sizeof(uint64_t)) < 0)
        alerts &= ~ALERT_TICK;
    return alerts;
}

bool sentry_next_event(struct sentry *sentry, int *event, int *value)
{
    struct buffer *part = NULL;
    if (!sentry->monitor || !parts_receive(sentry->monitor, &part, 1))
        return false;
    uint16_t number;
    memcpy(&number, part->bytes, sizeof number);
    memcpy(value, part->bytes + sizeof number, sizeof *value);
    *event = number;
    buffer_release(part);
    return true;
}
