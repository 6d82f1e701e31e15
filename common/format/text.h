/* What the text formats share: lines, pieces to parse in parallel, and places in messages.
 *
 * Text is bytes. A line ends with LF, CR or both. Spans borrow from their source. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/pool.h"
#include "common/format/source.h"

struct span {
    const char *begin, *end;
};

/* The start of a span, as a string that is short enough for a message. */
struct excerpt {
    char text[48];
};

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.begin);
}

static inline bool text_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool text_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool text_is_line_end(char c)
{
    return (c == '\n') | (c == '\r'); /* without a branch, so that counting is vectorised */
}

static inline const char *text_skip_blanks(const char *at, const char *end)
{
    while (at < end && text_is_blank(*at))
        at++;
    return at;
}

static inline bool text_starts_with(struct span text, const char *prefix)
{
    const size_t size = strlen(prefix);
    return span_size(text) >= size && memcmp(text.begin, prefix, size) == 0;
}

/* All of a source but its byte-order mark. */
struct span text_of(const struct source *source);

const char *text_find_line_end(const char *at, const char *end);

size_t text_count_byte(struct span text, char byte);
size_t text_count_filled_lines(struct span text);

/* Piece `index` of `count`. The pieces are whole lines, and some may be empty. */
struct span text_piece(struct span text, size_t index, size_t count);

/* How many pieces keep the pool busy without being tiny, or smaller than `least_size`. */
size_t text_piece_count(struct span text, size_t least_size, const struct pool *pool);

struct excerpt text_excerpt(struct span text);

/* Counts from the start of the source, so it is for messages only. */
size_t text_line_number(const struct source *source, const char *at);

/* Puts "FILE, line N: " before the error's message. Returns false. */
bool text_blame(const struct source *source, const char *at, struct error *error);
