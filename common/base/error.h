/* Failures that carry a message for a person.
 *
 * A function that can fail returns false or NULL and fills the caller's `struct error`. */
#pragma once

#include <stdbool.h>

/* The values are the programs' exit statuses. */
enum error_kind {
    ERROR_NONE = 0,
    ERROR_FAILED = 1,      /* the work could not be finished */
    ERROR_INPUT = 2,       /* bad usage or bad data: trying again will not help */
    ERROR_UNREACHABLE = 3, /* no master, or it refused us */
};

struct error {
    enum error_kind kind;
    char message[768];
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts "CONTEXT: " before the message. */
bool error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
