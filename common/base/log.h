/* The daemons' log: one line per event on standard error. The supervisor adds the time. */
#pragma once

/* Control characters become '?', since a line may quote a peer. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
