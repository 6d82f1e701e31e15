#include "client/cli/text/terminal.h"

#include <ctype.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

static bool is_utf8(const char *text, size_t size)
{
    json_t *string = json_stringn(text, size);
    const bool valid = string != NULL;
    json_decref(string);
    return valid;
}

/* U+0080 to U+009F, in valid UTF-8. */
static bool is_upper_control(const unsigned char *c)
{
    return c[0] == 0xC2 && c[1] <= 0x9F;
}

void terminal_clean(char *text, size_t size)
{
    const bool utf8 = is_utf8(text, size);
    for (unsigned char *c = (unsigned char *)text; c < (unsigned char *)text + size; c++) {
        if (utf8 && is_upper_control(c))
            c[0] = c[1] = '?';
        else if (iscntrl(*c) || (!utf8 && !isascii(*c)))
            *c = '?';
    }
}

char *terminal_printable(const char *text)
{
    char *copy = alloc_printf("%s", text);
    terminal_clean(copy, strlen(copy));
    return copy;
}

struct string_list terminal_printable_list(const struct string_list *texts)
{
    struct string_list copies = {0};
    for (size_t i = 0; i < texts->count; i++)
        string_list_add(&copies, terminal_printable(texts->items[i]));
    return copies;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

void terminal_print_name(const char *name, int least, int most, FILE *stream)
{
    char *printable = terminal_printable(name);
    int bytes = 0, characters = 0;
    for (; printable[bytes] && (characters < most || continues_character(printable[bytes]));
         bytes++)
        characters += !continues_character(printable[bytes]);
    fprintf(stream, "%*s%.*s", MAX(least - characters, 0), "", bytes, printable);
    free(printable);
}

void terminal_say(const char *label, const char *message)
{
    char *printable = terminal_printable(message);
    fprintf(stderr, "lloyd: %s%s\n", label, printable);
    free(printable);
}
