#include "common/format/quote.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "common/format/number.h"

/* A spreadsheet may trim the cell first. A sign before a plain number makes no formula. */
static bool is_formula(const char *text, const char *end)
{
    const char *first = text;
    while (first < end && isspace((unsigned char)*first))
        first++;
    if (first == end || (*first != '-' && *first != '+'))
        return first < end && (*first == '=' || *first == '@');
    double value = 0;
    return number_parse_real(first, end, '.', &value) != end || !isfinite(value);
}

static bool needs_quotes(const char *text, const char *end)
{
    /* A reader may try any of the separators, and take # for a comment. */
    static const bool special[256] = {[','] = true, [';'] = true, ['|'] = true,  ['\t'] = true,
                                      ['"'] = true, ['#'] = true, ['\r'] = true, ['\n'] = true};
    bool found = text < end && (*text == ' ' || end[-1] == ' ');
    for (; text < end; text++)
        found |= special[(unsigned char)*text];
    return found;
}

char *quote_cell(char *at, const char *text, size_t size)
{
    const char *end = text + size;
    const bool quoted = needs_quotes(text, end);
    if (quoted)
        *at++ = '"';
    if (is_formula(text, end))
        *at++ = '\'';
    if (!quoted)
        return mempcpy(at, text, size);
    for (; text < end; text++) {
        if (*text == '"')
            *at++ = '"';
        *at++ = *text;
    }
    *at++ = '"';
    return at;
}
