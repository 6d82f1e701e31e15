/* The daemons' log: one line per event on standard error. The supervisor adds the time. */
#pragma once

/* Control characters become '?', since a line may quote a peer. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Call it first. If a standard stream is closed, the next file to be opened would take its number
 * and the log's lines, and libuv aborts when it closes such a number. The stream stays unusable. */
void log_reserve_streams(void);
