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
    size_t line_ends;   /* that have been passed */

    /* These are set when met, and never cleared. */
    const char *bad_quote;      /* a quote that is not closed at the end of a cell */
    bool quote_is_open;         /* and no other follows it, so that more text might close it */
    const char *bare_row;       /* the first row of separators alone */
    const char *comment;        /* the latest */
    const char *row_in_comment; /* the first comment that has the shape of a named row */
};

/* The general case of record_next(). */
bool record_find_next(struct record_reader *reader, const char *limit);

/* Whether a line is a record by its first bytes, as most are. */
static inline bool record_plainly_starts(const char *line, const char *limit, char separator)
{
    return ((unsigned char)*line > '#' && *line != separator) ||
           (*line == '"' && line + 1 < limit && line[1] != '"');
}

/* Passes over empty rows and comments to the start of a record. Returns false on reaching `limit`,
 * which is the start of a line or the end. */
static inline bool record_next(struct record_reader *reader, const char *limit)
{
    const char *at = reader->at;
    if (limit - at <= 1 || *at != '\n' || !record_plainly_starts(at + 1, limit, reader->separator))
        return record_find_next(reader, limit);
    reader->at = at + 1;
    reader->line_ends++;
    return reader->has_cell = true;
}

struct cell {
    struct span text; /* between the quotes, or else without padding */
    bool quoted;
    bool has_inner_quotes; /* which are doubled */
};

/* The general case of record_take_cell(). */
struct cell record_take_any_cell(struct record_reader *reader);

/* Returns the next cell's text without any outer blanks. */
struct span record_cell(struct record_reader *reader);

/* Writes at most as many bytes as the text has, with no terminator, and returns how many. */
static inline size_t cell_copy(struct cell cell, char *to)
{
    if (!cell.has_inner_quotes) {
        memcpy(to, cell.text.begin, span_size(cell.text));
        return span_size(cell.text);
    }
    size_t size = 0;
    for (const char *c = cell.text.begin; c < cell.text.end; c += 1 + (*c == '"'))
        to[size++] = *c;
    return size;
}

/* The next cell as a string without outer blanks, for the caller to free. */
char *record_take_name(struct record_reader *reader);

/* Moves on from the end of a cell. */
static inline void record_end_cell(struct record_reader *reader, const char *at)
{
    if (reader->separator == SEPARATOR_BLANKS) {
        reader->at = text_skip_blanks(at, reader->end);
        reader->has_cell = reader->at < reader->end && !text_is_line_end(*reader->at);
    } else if (at < reader->end && *at == reader->separator) {
        reader->at = at + 1;
        reader->has_cell = true;
    } else {
        reader->at = at;
        reader->has_cell = false;
    }
}

/* Most cells have no padding, and no quotes or line breaks within their quotes. */
__attribute__((always_inline)) static inline struct cell
record_take_cell(struct record_reader *reader)
{
    const char *at = reader->at;
    if (at < reader->end && *at == '"') {
        const char *end = text_scan(at + 1, reader->end, '"');
        if (end && *end == '"' && (end[1] == reader->separator || text_is_line_end(end[1]))) {
            record_end_cell(reader, end + 1);
            return (struct cell){{at + 1, end}, .quoted = true};
        }
    } else {
        const char *end = text_scan(at, reader->end, reader->separator);
        if (end && (*end == reader->separator || text_is_line_end(*end)) &&
            (end == at || (*at != ' ' && end[-1] != ' '))) {
            record_end_cell(reader, end);
            return (struct cell){.text = {at, end}};
        }
    }
    return record_take_any_cell(reader);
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
