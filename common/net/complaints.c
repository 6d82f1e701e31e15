#include "common/net/complaints.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "common/base/clock.h"
#include "common/base/log.h"

#define MINUTE 60

void complain(struct complaints *complaints, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    const uint64_t digest = XXH3_64bits(line, strlen(line));
    const double now = clock_seconds();
    size_t vacant = COMPLAINTS_A_MINUTE;
    for (size_t i = 0; i < COMPLAINTS_A_MINUTE; i++) {
        if (complaints->recent[i].expiry <= now)
            vacant = i;
        else if (complaints->recent[i].digest == digest)
            return;
    }
    if (vacant == COMPLAINTS_A_MINUTE)
        return;
    complaints->recent[vacant].digest = digest;
    complaints->recent[vacant].expiry = now + MINUTE;
    log_line("%s", line);
}
