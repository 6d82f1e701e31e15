/* Spans of text, and the lines in them. Text is bytes, and a line ends with LF, CR or both. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

static inline bool text_is_small_letter(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Of ASCII. */
static inline bool text_is_letter(char c)
{
    return text_is_small_letter((char)(c | ' '));
}

static inline bool text_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool text_is_line_end(char c)
{
    return c == '\n' || c == '\r';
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

static inline bool text_ends_with(struct span text, const char *suffix)
{
    const size_t size = strlen(suffix);
    return span_size(text) >= size && memcmp(text.end - size, suffix, size) == 0;
}

static inline bool text_is_ascii(struct span text)
{
    while (span_size(text) && (unsigned char)*text.begin < 0x80)
        text.begin++;
    return span_size(text) == 0;
}

static inline struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static inline struct span text_trim(struct span text)
{
    text.begin = text_skip_blanks(text.begin, text.end);
    while (span_size(text) && text_is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Finds the first `stop`, or control byte up to CR, eight bytes at a time. Gives up with NULL near
 * the end, so that another byte always follows the one found. */
static inline const char *text_scan(const char *at, const char *end, char stop)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    for (uint64_t bytes; end - at > (ptrdiff_t)sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);
        bytes = le64toh(bytes);
        const uint64_t others = bytes ^ (ones * (uint8_t)stop);
        const uint64_t is_stop = (others - ones) & ~others;
        const uint64_t is_control = (bytes - ones * ('\r' + 1)) & ~bytes;
        const uint64_t found = (is_stop | is_control) & (ones << 7);
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    return NULL;
}

const char *text_find_line_end(const char *at, const char *end);

/* The start of the line after the one that `at` is in, or `end`. */
const char *text_next_line(const char *at, const char *end);

/* Up to the last line end that is known to be complete, whatever follows the text. */
struct span text_whole_lines(struct span text);

/* The text must not stop between a CR and its LF. */
size_t text_count_line_ends(struct span text);

/* Ignores the case of the text. The words are in lower case and not empty; NULL ends them. */
bool text_is_one_of(struct span text, const char *const *words);

struct excerpt text_excerpt(struct span text);
