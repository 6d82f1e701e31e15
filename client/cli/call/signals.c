#include "client/cli/call/signals.h"

#include <stdatomic.h>

#include "common/base/numbers.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};

static const struct output *_Atomic guarded;
static atomic_size_t guarded_count;
static atomic_bool deferring;
static volatile sig_atomic_t deferred_signal;

/* Ending by the signal, and not with a status, tells a calling script to stop as well. */
static void end_by(int number)
{
    for (size_t i = 0; i < guarded_count; i++)
        output_abandon(&guarded[i]);
    signal(number, SIG_DFL);
    raise(number);
}

static void handle(int number)
{
    if (!deferring || (deferred_signal && number == SIGINT))
        end_by(number);
    else if (!deferred_signal)
        deferred_signal = number;
}

void signals_install(void)
{
    /* Without SA_RESTART, so that a deferred signal ends a blocking call. */
    struct sigaction action = {.sa_handler = handle}, before;
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
}

void signals_guard(const struct output *outputs, size_t count)
{
    guarded_count = 0;
    guarded = outputs;
    guarded_count = count;
}

const volatile sig_atomic_t *signals_defer(void)
{
    deferring = true;
    return &deferred_signal;
}

void signals_resume(void)
{
    deferring = false;
    if (deferred_signal)
        end_by(deferred_signal);
}
