/* The frame of a report: one page that loads nothing and runs nothing. Any text that is not ours
 * goes through html_text(). A failed write is left in the stream. */
#pragma once

#include <stdio.h>

#include "client/explain/clustering.h"
#include "client/explain/figures.h"

/* Borrows all that it points to. */
struct page {
    FILE *stream;
    const char *subject;  /* what the data is called */
    const char *settings; /* a line on how it was clustered */
    const struct string_list *warnings;
};

/* The title is ours, and the subject follows it. */
void html_begin(const struct page *page, const char *title);
void html_end(const struct page *page);

/* Safe between tags and in a quoted attribute, whatever its bytes. */
void html_text(FILE *stream, const char *text);

/* A column's name, cut short on the screen if it is long. */
void html_column(FILE *stream, const struct clustering *clustering, size_t column);

/* A remark that stands out. Does nothing for NULL. */
void html_note(FILE *stream, const char *text);

/* One of the large numbers in a <dl>. */
void html_fact(FILE *stream, const char *label, struct figure value);

/* For CSS and SVG. */
struct figure html_colour(size_t cluster);
