/* Text from files and peers, made safe to show. */
#pragma once

#include <stdio.h>

#include "common/format/string_list.h"

/* Leaves valid UTF-8, with '?' in place of any control character, which could otherwise drive the
 * terminal. */
void terminal_clean(char *text, size_t size);

/* The same in a copy, for the caller to free. */
char *terminal_printable(const char *text);
struct string_list terminal_printable_list(const struct string_list *texts);

/* Cuts a name to `most` characters, and pads it on the left to `least`. */
void terminal_print_name(const char *name, int least, int most, FILE *stream);

/* Prints "lloyd: LABELMESSAGE" on standard error. */
void terminal_say(const char *label, const char *message);
