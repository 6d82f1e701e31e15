/* Ending on a signal: Ctrl-C, SIGTERM, a hang-up, a closed pipe or a file size limit.
 *
 * By default the handler removes the temporary files and ends the process by the same signal, so
 * the program stops at once wherever it is. Work that must be wound up first defers that. */
#pragma once

#include <signal.h>
#include <stddef.h>

#include "common/format/output.h"

/* Signals that the process was told to ignore, as under nohup, stay ignored. */
void signals_install(void);

/* Borrows planned outputs, whose temporary files a signal must remove, until the next call. */
void signals_guard(const struct output *outputs, size_t count);

/* From now on a signal only sets the returned flag. A second Ctrl-C still ends the process. */
const volatile sig_atomic_t *signals_defer(void);

/* Does not return if a signal came while they were deferred. */
void signals_resume(void);
