/* Aligned text on standard output: tables, and lists of labelled fields. All of it is made
 * printable, since much comes from files and peers. */
#pragma once

#include <stdio.h>

#include "common/format/string_list.h"

#define LISTING_MAX_COLUMNS 10
#define FIELD_LABEL "%-12s"

/* Fill in the headings, and leave the rest zeroed. */
struct listing {
    const char *headings[LISTING_MAX_COLUMNS]; /* one that starts with '>' is aligned right */
    FILE *stream;                              /* in place of standard output, or NULL */
    struct string_list cells;
};

/* Adds the next cell, row after row. */
void listing_add(struct listing *listing, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints the table, and frees its cells. */
void listing_finish(struct listing *listing);

void print_field(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A line of prose. */
void print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
