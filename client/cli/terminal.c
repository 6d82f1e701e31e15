#include "client/cli/terminal.h"

#include <ctype.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    const bool valid = string != NULL;
    json_decref(string);
    return valid;
}

/* U+0080 to U+009F. */
static bool is_upper_control(const unsigned char *c)
{
    return c[0] == 0xC2 && c[1] >= 0x80 && c[1] <= 0x9F;
}

char *terminal_printable(const char *text)
{
    char *copy = alloc_printf("%s", text);
    const bool utf8 = is_utf8(text);
    for (unsigned char *c = (unsigned char *)copy; *c; c++) {
        if (is_upper_control(c))
            c[0] = c[1] = '?';
        else if (iscntrl(*c) || (!utf8 && !isascii(*c)))
            *c = '?';
    }
    return copy;
}

void terminal_say(const char *label, const char *message)
{
    char *printable = terminal_printable(message);
    fprintf(stderr, "lloyd: %s%s\n", label, printable);
    free(printable);
}
