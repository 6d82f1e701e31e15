/* Text from files and peers, made safe to show. */
#pragma once

/* Returns a copy for the caller to free. It is valid UTF-8, and has '?' in place of any control
 * character, which could otherwise drive the terminal. */
char *terminal_printable(const char *text);

/* Prints "lloyd: LABELMESSAGE" on standard error. */
void terminal_say(const char *label, const char *message);
