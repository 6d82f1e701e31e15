#include "common/format/text.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "common/base/numbers.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define LEAST_PIECE_SIZE (64 * KIB)
#define PIECES_PER_THREAD 8

/* Compilers vectorise a loop of fixed length whose count fits a byte. */
#define BLOCK 240

struct span text_of(const struct source *source)
{
    struct span text = {source->bytes, source->bytes + source->size};
    if (text_starts_with(text, BYTE_ORDER_MARK))
        text.begin += strlen(BYTE_ORDER_MARK);
    return text;
}

const char *text_find_line_end(const char *at, const char *end)
{
    while (at < end && !text_is_line_end(*at))
        at++;
    return at;
}

size_t text_count_byte(struct span text, char byte)
{
    size_t count = 0;
    for (; span_size(text) >= BLOCK; text.begin += BLOCK) {
        uint8_t in_block = 0;
        for (int i = 0; i < BLOCK; i++)
            in_block += text.begin[i] == byte;
        count += in_block;
    }
    for (; text.begin < text.end; text.begin++)
        count += *text.begin == byte;
    return count;
}

static bool precedes_filled_line(const char *at)
{
    return text_is_line_end(at[0]) > text_is_line_end(at[1]);
}

size_t text_count_filled_lines(struct span text)
{
    size_t count = span_size(text) && !text_is_line_end(*text.begin);
    for (; span_size(text) > BLOCK; text.begin += BLOCK) {
        uint8_t in_block = 0;
        for (int i = 0; i < BLOCK; i++)
            in_block += precedes_filled_line(text.begin + i);
        count += in_block;
    }
    for (; span_size(text) > 1; text.begin++)
        count += precedes_filled_line(text.begin);
    return count;
}

static const char *piece_boundary(struct span text, size_t index, size_t count)
{
    if (index == 0 || index == count)
        return index ? text.end : text.begin;
    const char *at = text_find_line_end(text.begin + span_size(text) / count * index, text.end);
    return at + (at < text.end);
}

struct span text_piece(struct span text, size_t index, size_t count)
{
    return (struct span){piece_boundary(text, index, count),
                         piece_boundary(text, index + 1, count)};
}

size_t text_piece_count(struct span text, size_t least_size, const struct pool *pool)
{
    return clamp_size(span_size(text) / MAX(least_size, LEAST_PIECE_SIZE), 1,
                      (size_t)pool_threads(pool) * PIECES_PER_THREAD);
}

struct excerpt text_excerpt(struct span text)
{
    static const char ellipsis[] = "...";
    struct excerpt excerpt = {{0}};
    const size_t shown = MIN(span_size(text), sizeof excerpt.text - sizeof ellipsis);
    for (size_t i = 0; i < shown; i++)
        excerpt.text[i] = iscntrl((unsigned char)text.begin[i]) ? (char)'?' : text.begin[i];
    if (shown < span_size(text))
        memcpy(excerpt.text + shown, ellipsis, sizeof ellipsis);
    return excerpt;
}

size_t text_line_number(const struct source *source, const char *at)
{
    size_t line = 1;
    for (const char *c = source->bytes; c < at; c++)
        line += *c == '\r' || (*c == '\n' && (c == source->bytes || c[-1] != '\r'));
    return line;
}

bool text_blame(const struct source *source, const char *at, struct error *error)
{
    return error_prefix(error, "%s, line %zu", source->name, text_line_number(source, at));
}
