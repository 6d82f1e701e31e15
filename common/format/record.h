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

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte is the lowest");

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
    struct span text; /* between the quotes, or else without padding */
    bool quoted;
    bool has_inner_quotes; /* which are doubled */
};

/* The general case of record_take_cell(). */
struct cell record_take_any_cell(struct record_reader *reader);

/* Returns the next cell's text without any outer blanks. */
struct span record_cell(struct record_reader *reader);

/* Writes at most as many bytes as the text has, with no terminator, and returns how many. */
size_t cell_copy(const struct cell *cell, char *to);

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

/* Finds the first byte that may end a cell: `stop`, or a control byte up to CR. It goes eight bytes
 * at a time, and gives up with NULL near the end of the text. */
static inline const char *record_scan(const char *at, const char *end, char stop)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    for (uint64_t bytes; end - at > (ptrdiff_t)sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);
        const uint64_t others = bytes ^ ones * (uint8_t)stop;
        const uint64_t found =
            (((others - ones) & ~others) | ((bytes - ones * ('\r' + 1)) & ~bytes)) & ones << 7;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    return NULL;
}

/* Most cells have no padding, and no quotes or line breaks within their quotes. */
__attribute__((always_inline)) static inline struct cell
record_take_cell(struct record_reader *reader)
{
    const char *at = reader->at;
    if (at == reader->end || text_is_blank(*at))
        return record_take_any_cell(reader);
    const bool quoted = *at == '"';
    const char *end = record_scan(at + quoted, reader->end, quoted ? *at : reader->separator);
    if (!end || (quoted ? *end != '"' : end > at && text_is_blank(end[-1])) ||
        (end[quoted] != reader->separator && !text_is_line_end(end[quoted])))
        return record_take_any_cell(reader);
    record_end_cell(reader, end + quoted);
    return (struct cell){{at + quoted, end}, .quoted = quoted};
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
