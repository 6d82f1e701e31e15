/* Text from files and peers, made safe to show. */
#pragma once

#include <stddef.h>

/* Leaves valid UTF-8, with '?' in place of any control character, which could otherwise drive the
 * terminal. */
void terminal_clean(char *text, size_t size);

/* The same in a copy, for the caller to free. */
char *terminal_printable(const char *text);

/* Prints "lloyd: LABELMESSAGE" on standard error. */
void terminal_say(const char *label, const char *message);
