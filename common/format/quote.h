/* A user's text as a CSV cell: quoted where a reader could split it, and with an apostrophe first
 * where a spreadsheet would run it as a formula. */
#pragma once

#include <stddef.h>

/* The most that a cell takes, beyond twice its text. */
#define QUOTE_OVERHEAD 3

/* Returns the end of what it wrote, with no terminator. */
char *quote_cell(char *at, const char *text, size_t size);
