#include "common/format/delimited/digits.h"

#include "common/base/numbers.h"

/* The characters of a run differ only in their last byte. */
static const struct {
    char first[4], ascii;
    uint8_t count;
} runs[] = {
    {"\uFF0B", '+', 15}, /* full width: the signs, the marks and the digits */
    {"\u2212", '-', 1},  /* the minus sign */
    {"\u0660", '0', 10}, /* Arabic */
    {"\u066B", '.', 1},  /* and its decimal mark */
    {"\u066C", '\'', 1}, /* and the one for thousands */
    {"\u06F0", '0', 10}, /* Persian */
    {"\u0966", '0', 10}, /* Devanagari */
    {"\u09E6", '0', 10}, /* Bengali */
    {"\u0AE6", '0', 10}, /* Gujarati */
    {"\u0BE6", '0', 10}, /* Tamil */
    {"\u0E50", '0', 10}, /* Thai */
    {"\u0ED0", '0', 10}, /* Lao */
    {"\u1040", '0', 10}, /* Myanmar */
    {"\u17E0", '0', 10}, /* Khmer */
};

static char take_character(struct span *text)
{
    const char *at = text->begin++;
    for (size_t i = 0; (uint8_t)*at >= DIGITS_LEAST_LEAD && i < COUNT_OF(runs); i++) {
        const char *first = runs[i].first;
        const size_t last = first[2] ? 2 : 1;
        if (*at != *first || span_size(*text) < last || memcmp(at, first, last) != 0)
            continue;
        const uint8_t place = (uint8_t)(at[last] - first[last]);
        if (place < runs[i].count) {
            text->begin += last;
            return (char)(runs[i].ascii + place);
        }
    }
    return *at;
}

struct span digits_to_ascii(struct span cell, struct ascii_copy *copy)
{
    if (span_size(cell) > sizeof copy->bytes || text_is_ascii(cell))
        return cell;
    char *end = copy->bytes;
    while (span_size(cell))
        *end++ = take_character(&cell);
    return (struct span){copy->bytes, end};
}
