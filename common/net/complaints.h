/* Log lines about peers. One that is turned away comes back every second, so a line is not repeated
 * within a minute, and only so many are written in one. */
#pragma once

#include <stdint.h>

#define COMPLAINTS_A_MINUTE 128

/* A zeroed one has made none. */
struct complaints {
    struct {
        uint64_t digest;
        double expiry;
    } recent[COMPLAINTS_A_MINUTE];
};

void complain(struct complaints *complaints, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
