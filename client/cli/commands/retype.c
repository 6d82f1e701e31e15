#include "client/cli/commands/retype.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/text/terminal.h"
#include "common/base/alloc.h"
#include "common/format/number.h"

#define HARMLESS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_"

/* Takes over both. */
static void append(char **text, char *more)
{
    char *longer = alloc_printf("%s%s", *text, more);
    free(*text);
    free(more);
    *text = longer;
}

/* A byte that a terminal must not be sent is spelt out, in a way that bash and zsh know. */
static char *quote(const char *word)
{
    if (*word && !word[strspn(word, HARMLESS)])
        return alloc_printf("%s", word);
    char *printable = terminal_printable(word), *quoted = alloc_printf("'");
    for (size_t i = 0; word[i]; i++)
        append(&quoted, word[i] == '\''           ? alloc_printf("'\\''")
                        : word[i] == printable[i] ? alloc_printf("%c", word[i])
                                                  : alloc_printf("'$'\\x%02x''", (uint8_t)word[i]));
    append(&quoted, alloc_printf("'"));
    free(printable);
    return quoted;
}

static char *value_of(const struct option_spec *option)
{
    if (option->text || option->choice)
        return quote(option->text ? *option->text : option->choices[*option->choice]);
    if (option->whole || option->size)
        return alloc_printf("%" PRIu64, option->whole ? *option->whole : *option->size);
    char digits[NUMBER_MAX_LENGTH];
    return alloc_printf("%.*s", (int)(number_print_real(digits, *option->real) - digits), digits);
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

char *retype_arguments(const struct command_line *line, const char *const *left_out)
{
    char *text = alloc_printf("%s", "");
    for (size_t i = 0; i < line->operand_count; i++) {
        const char *operand = line->operands[i];
        append(&text, alloc_printf(" %s", operand[0] == '-' && operand[1] ? "./" : ""));
        append(&text, quote(operand));
    }
    for (size_t i = 0; i < line->option_count; i++) {
        const struct option_spec *option = &line->options[i];
        if (!line->given[i] || is_among(option->name, left_out))
            continue;
        append(&text, alloc_printf(" --%s%s", option->name, option->flag ? "" : " "));
        if (!option->flag)
            append(&text, value_of(option));
    }
    return text;
}
