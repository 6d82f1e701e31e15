#include "client/cli/text/listing.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/text/terminal.h"
#include "common/base/numbers.h"

#define MOST_TEXT_BYTES 4096
#define GAP 2

__attribute__((format(printf, 1, 0))) static char *format_printable(const char *format,
                                                                    va_list arguments)
{
    char text[MOST_TEXT_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    return terminal_printable(text);
}

void listing_add(struct listing *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string_list_add(&listing->cells, format_printable(format, arguments));
    va_end(arguments);
}

/* Padding is printed only ahead of text, so that no line ends in blanks. */
static void print_row(const struct listing *listing, const char *const *cells, const int *widths,
                      size_t columns)
{
    FILE *stream = listing->stream ? listing->stream : stdout;
    int owed = 0;
    for (size_t c = 0; c < columns; c++) {
        const bool right = *listing->headings[c] == '>';
        const int slack = widths[c] - (int)strlen(cells[c]);
        owed += right ? slack : 0;
        if (*cells[c]) {
            fprintf(stream, "%*s%s", owed, "", cells[c]);
            owed = 0;
        }
        owed += GAP + (right ? 0 : slack);
    }
    fputc('\n', stream);
}

void listing_finish(struct listing *listing)
{
    const char *titles[LISTING_MAX_COLUMNS];
    int widths[LISTING_MAX_COLUMNS];
    size_t columns = 0;
    do {
        titles[columns] = listing->headings[columns] + (*listing->headings[columns] == '>');
        widths[columns] = (int)strlen(titles[columns]);
    } while (++columns < LISTING_MAX_COLUMNS && listing->headings[columns]);

    const char *const *cells = (const char *const *)listing->cells.items;
    for (size_t i = 0; i < listing->cells.count; i++)
        widths[i % columns] = MAX(widths[i % columns], (int)strlen(cells[i]));
    print_row(listing, titles, widths, columns);
    for (size_t i = 0; i + columns <= listing->cells.count; i += columns)
        print_row(listing, cells + i, widths, columns);
    string_list_free(&listing->cells);
}

void print_field(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_printable(format, arguments);
    va_end(arguments);
    printf(FIELD_LABEL "%s\n", label, text);
    free(text);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_printable(format, arguments);
    va_end(arguments);
    puts(text);
    free(text);
}
