#include "common/format/text.h"

#include <ctype.h>

#include "common/base/numbers.h"

/* Compilers vectorise a loop of fixed length whose count fits a byte. */
#define BLOCK 240

const char *text_find_line_end(const char *at, const char *end)
{
    while (at < end && !text_is_line_end(*at))
        at++;
    return at;
}

const char *text_next_line(const char *at, const char *end)
{
    at = text_find_line_end(at, end);
    return at + (at < end) + text_starts_with((struct span){at, end}, "\r\n");
}

struct span text_whole_lines(struct span text)
{
    text.end -= span_size(text) && text.end[-1] == '\r';
    while (span_size(text) && !text_is_line_end(text.end[-1]))
        text.end--;
    return text;
}

size_t text_count_line_ends(struct span text)
{
    size_t count = 0;
    for (; span_size(text) > BLOCK; text.begin += BLOCK) {
        uint8_t in_block = 0;
        for (int i = 0; i < BLOCK; i++)
            in_block +=
                (text.begin[i] == '\n') | ((text.begin[i] == '\r') & (text.begin[i + 1] != '\n'));
        count += in_block;
    }
    for (; span_size(text); text.begin++)
        count += text_is_line_end(*text.begin) && !text_starts_with(text, "\r\n");
    return count;
}

static char to_small(char c)
{
    return (char)(text_is_letter(c) ? c | ' ' : c);
}

bool text_is_one_of(struct span text, const char *const *words)
{
    const size_t size = span_size(text);
    if (size == 0)
        return false;
    const char start[] = {to_small(text.begin[0]), (char)(size > 1 ? to_small(text.begin[1]) : 0)};
    for (; *words; words++)
        if (memcmp(*words, start, sizeof start) == 0 && strlen(*words) == size &&
            strncasecmp(text.begin, *words, size) == 0)
            return true;
    return false;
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
