#include "client/embedded/switchboard.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/pool.h"
#include "master/master.h"

#define PATIENCE_SECONDS 0.05
#define MASTER 0 /* among the cores. A worker's place there is its id as a peer. */
#define THE_CLIENT ((struct peer){MASTER_PORT_CLIENTS, 1})

struct letter {
    size_t core;
    struct event event; /* which owns its message */
    STAILQ_ENTRY(letter) link;
};

STAILQ_HEAD(tray, letter);

struct line {
    struct core *core;
    double deadline;
};

/* The lock is held whenever a core or a tray is touched. */
struct switchboard {
    pthread_mutex_t lock;
    pthread_cond_t task_posted, reply_posted;
    pthread_t runner;
    bool has_runner, stopping;
    double patience; /* until when the client waits */
    struct tray events, tasks, replies;
    size_t line_count;
    struct line lines[];
};

static void post(struct tray *tray, size_t core, struct event event)
{
    struct letter *letter = alloc_zeroed(1, sizeof *letter);
    letter->core = core;
    letter->event = event;
    STAILQ_INSERT_TAIL(tray, letter, link);
}

static void post_message(struct tray *tray, size_t core, struct peer sender,
                         const struct message *message)
{
    const struct message shared = {sender, buffer_retain(message->head),
                                   .body = buffer_retain(message->body)};
    post(tray, core, (struct event){EVENT_MESSAGE, .message = shared});
}

static bool take(struct tray *tray, struct letter *taken)
{
    struct letter *letter = STAILQ_FIRST(tray);
    if (!letter)
        return false;
    STAILQ_REMOVE_HEAD(tray, link);
    *taken = *letter;
    free(letter);
    return true;
}

/* --- Actions --- */

static void route(struct switchboard *board, size_t from, const struct message *message)
{
    if (board->stopping)
        return;
    if (from != MASTER) {
        post_message(&board->events, MASTER, (struct peer){MASTER_PORT_WORKERS, from}, message);
    } else if (message->peer.port == MASTER_PORT_WORKERS) {
        post_message(&board->events, message->peer.id, (struct peer){0}, message);
    } else {
        post_message(&board->replies, MASTER, (struct peer){0}, message);
        pthread_cond_signal(&board->reply_posted);
    }
}

static void *run_tasks(void *argument);

/* With no thread to be had, the job only takes longer to interrupt. */
static void start_task(struct switchboard *board, size_t core, struct task *task)
{
    const struct event done = {EVENT_TASK_DONE, .task = task};
    if (!task->brief && !board->has_runner && !board->stopping)
        board->has_runner = thread_start(&board->runner, run_tasks, board);
    if (task->brief || !board->has_runner) {
        task->run(task);
        post(&board->events, core, done);
    } else {
        post(&board->tasks, core, done);
        pthread_cond_signal(&board->task_posted);
    }
}

/* --- Events --- */

static bool deliver_next(struct switchboard *board)
{
    struct letter letter;
    if (!take(&board->events, &letter))
        return false;
    struct line *line = &board->lines[letter.core];
    struct outbox outbox = {.deadline = line->deadline, .has_no_log = true};
    letter.event.now = clock_seconds();
    letter.event.date = time(NULL);
    line->core->handle(line->core, &letter.event, &outbox);
    message_release(&letter.event.message);
    line->deadline = outbox.deadline;
    for (size_t a = 0; a < outbox.count; a++) {
        const struct action *action = &outbox.actions[a];
        if (action->kind == ACTION_SEND)
            route(board, letter.core, &action->message);
        else if (action->kind == ACTION_RUN)
            start_task(board, letter.core, action->task);
    }
    outbox_clear(&outbox);
    return true;
}

static void deliver_all(struct switchboard *board)
{
    while (deliver_next(board))
        continue;
}

static void post_deadlines(struct switchboard *board)
{
    const double now = clock_seconds();
    for (size_t core = 0; core < board->line_count; core++)
        if (board->lines[core].deadline <= now) {
            board->lines[core].deadline = INFINITY;
            post(&board->events, core, (struct event){.kind = EVENT_DEADLINE});
        }
}

static bool client_waits(const struct switchboard *board)
{
    return STAILQ_EMPTY(&board->replies) && clock_seconds() < board->patience;
}

static void *run_tasks(void *argument)
{
    struct switchboard *board = argument;
    pthread_mutex_lock(&board->lock);
    while (!board->stopping || !STAILQ_EMPTY(&board->tasks)) {
        struct letter letter;
        if (!take(&board->tasks, &letter)) {
            pthread_cond_wait(&board->task_posted, &board->lock);
            continue;
        }
        pthread_mutex_unlock(&board->lock);
        letter.event.task->run(letter.event.task);
        pthread_mutex_lock(&board->lock);
        post(&board->events, letter.core, letter.event);
        while (client_waits(board) && deliver_next(board))
            continue;
    }
    pthread_mutex_unlock(&board->lock);
    return NULL;
}

/* --- The client's calls --- */

struct switchboard *switchboard_start(struct core *const *cores, size_t count)
{
    struct switchboard *board = alloc_zeroed(1, sizeof *board + count * sizeof(struct line));
    pthread_mutex_init(&board->lock, NULL);
    pthread_cond_init(&board->task_posted, NULL);
    pthread_cond_init(&board->reply_posted, NULL);
    STAILQ_INIT(&board->events);
    STAILQ_INIT(&board->tasks);
    STAILQ_INIT(&board->replies);
    board->line_count = count;
    for (size_t core = 0; core < count; core++)
        board->lines[core].core = cores[core];
    pthread_mutex_lock(&board->lock);
    post_deadlines(board);
    deliver_all(board);
    pthread_mutex_unlock(&board->lock);
    return board;
}

void switchboard_send(struct switchboard *board, const struct message *message)
{
    pthread_mutex_lock(&board->lock);
    post_message(&board->events, MASTER, THE_CLIENT, message);
    pthread_mutex_unlock(&board->lock);
}

/* Another library in the process may round its own way, or flush tiny values to zero. Jobs run only
 * here and on threads that start here, which inherit the way. */
bool switchboard_receive(struct switchboard *board, struct message *message)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&board->lock);
    board->patience = clock_seconds() + PATIENCE_SECONDS;
    const struct timespec until = {(time_t)board->patience, (long)(1e9 * fmod(board->patience, 1))};
    post_deadlines(board);
    while (client_waits(board))
        if (!deliver_next(board))
            pthread_cond_clockwait(&board->reply_posted, &board->lock, CLOCK_MONOTONIC, &until);
    board->patience = 0;
    struct letter letter = {0};
    const bool replied = take(&board->replies, &letter);
    pthread_mutex_unlock(&board->lock);
    fesetenv(&callers);
    *message = letter.event.message;
    return replied;
}

void switchboard_stop(struct switchboard *board)
{
    pthread_mutex_lock(&board->lock);
    board->stopping = true;
    for (size_t core = 0; core < board->line_count; core++)
        post(&board->events, core, (struct event){.kind = EVENT_SHUTDOWN});
    deliver_all(board);
    pthread_cond_signal(&board->task_posted);
    pthread_mutex_unlock(&board->lock);
    if (board->has_runner)
        pthread_join(board->runner, NULL);
    board->has_runner = false;
    deliver_all(board);

    for (struct letter letter; take(&board->replies, &letter);)
        message_release(&letter.event.message);
    pthread_cond_destroy(&board->reply_posted);
    pthread_cond_destroy(&board->task_posted);
    pthread_mutex_destroy(&board->lock);
    free(board);
}
