/* Splits delimited text into records and cells. A record is a line, unless quotes hold a line
 * break.
 *
 *     while (record_next(&reader, reader.end))
 *         while (reader.has_cell)
 *             use(record_cell(&reader));
 */
#pragma once

#include "common/format/number.h"
#include "common/format/text.h"

#define SEPARATOR_BLANKS ' ' /* runs of spaces and tabs */

struct record_reader {
    const char *at, *end;
    char separator;
    bool has_cell;      /* the record has another */
    size_t named_width; /* of rows that start with a name, if they do */

    /* These are set when met, and never cleared. */
    const char *bad_quote;      /* a quote that is not closed at the end of a cell */
    bool quote_is_open;         /* and no other follows it, so that more text might close it */
    const char *bare_row;       /* the first row of separators alone */
    const char *comment;        /* the latest */
    const char *row_in_comment; /* the first comment that has the shape of a named row */
};

/* Passes over empty rows and comments to the start of a record. Returns false on reaching `limit`,
 * which is the start of a line or the end. */
bool record_next(struct record_reader *reader, const char *limit);

struct cell {
    struct span
        text; /* between the quotes, where inner ones are doubled, or else without padding */
    bool quoted;
};

struct cell record_take_cell(struct record_reader *reader);

/* Returns the next cell's text without any outer blanks. */
struct span record_cell(struct record_reader *reader);

/* Writes at most as many bytes as the text has, with no terminator, and returns how many. */
size_t cell_copy(struct cell cell, char *to);

/* The next cell as a string without outer blanks, for the caller to free. */
char *record_take_name(struct record_reader *reader);

/* Moves on from the end of a cell. */
static inline void record_end_cell(struct record_reader *reader, const char *at)
{
    const bool blanks = reader->separator == SEPARATOR_BLANKS;
    at = blanks ? text_skip_blanks(at, reader->end) : at;
    reader->has_cell = at < reader->end && !text_is_line_end(*at);
    reader->at = at + (reader->has_cell && !blanks);
}

/* The fast path: takes up to `most` cells, while they are finite numbers with nothing around them,
 * and of known `shapes`. Returns how many. */
static inline size_t record_take_numbers(struct record_reader *reader, char decimal_mark,
                                         const uint8_t *shapes, double *values, size_t most)
{
    const char *at = reader->at;
    const size_t count =
        number_parse_run(&at, reader->end, decimal_mark, reader->separator, shapes, values, most);
    if (count)
        record_end_cell(reader, at);
    return count;
}
