#include "common/format/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include <fast_float/fast_float.h>

namespace
{

constexpr ptrdiff_t GROUP = 4; /* a mark and three digits */

inline bool rarely(bool condition)
{
    return __builtin_expect(condition, false);
}

inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The sign is handled here, without a branch: in real data it is as good as random. */
inline const char *parse_real(const char *at, const char *end, char decimal_mark, double *value)
{
    if (at == end)
        return nullptr;
    const uint64_t negative = *at == '-';
    at += negative | (*at == '+');
    if (at == end || *at == '-')
        return nullptr;
    double magnitude;
    const fast_float::parse_options options{fast_float::chars_format::general, decimal_mark};
    const auto result = fast_float::from_chars_advanced(at, end, magnitude, options);
    if (result.ec == std::errc::invalid_argument) /* one out of range is still rounded */
        return nullptr;
    uint64_t bits;
    std::memcpy(&bits, &magnitude, sizeof bits);
    bits |= negative << 63;
    std::memcpy(value, &bits, sizeof bits);
    return result.ptr;
}

} // namespace

[[gnu::flatten]] const char *number_parse_real(const char *at, const char *end, char decimal_mark,
                                               double *value)
{
    return parse_real(at, end, decimal_mark, value);
}

bool number_may_be_grouped(const char *begin, const char *end, char mark)
{
    begin += *begin == '-' || *begin == '+';
    const ptrdiff_t leading = end - begin - GROUP;
    return leading >= 1 && leading < GROUP && *begin != '0' && end[-GROUP] == mark &&
           is_digit(end[-3]) && is_digit(end[-2]);
}

enum number_shape number_shape(const char *begin, const char *end, double value)
{
    if (number_may_be_grouped(begin, end, '.'))
        return end[-1] == '0' ? SHAPE_ROUND : SHAPE_GROUPED;
    /* No search for the point: a whole number that has one shows it near its end. */
    const ptrdiff_t last = end - begin - 1;
    const bool has_point = (begin[std::max<ptrdiff_t>(last - 1, 0)] == '.') |
                           (begin[std::max<ptrdiff_t>(last - 2, 0)] == '.') |
                           (begin[std::max<ptrdiff_t>(last - 3, 0)] == '.');
    if (has_point || std::fabs(value) >= 0x1p53 || value != double(int64_t(value)))
        return SHAPE_DECIMAL;
    if (last >= 4 && *begin == '0' && is_digit(begin[1]))
        return SHAPE_PADDED;
    static const enum number_shape by_size[] = {SHAPE_FILLER, SHAPE_SMALL, SHAPE_HUNDREDS};
    return by_size[int(value > 0) + int(value >= 100)];
}

[[gnu::flatten]] size_t number_parse_run(const char **position, const char *end, char decimal_mark,
                                         char separator, const uint8_t *shapes, double *values,
                                         size_t most)
{
    const char *at = *position;
    double *to = values;
    for (double value; to < values + most; shapes++) {
        const char *next = parse_real(at, end, decimal_mark, &value);
        if (rarely(!next || next == end || !std::isfinite(value)))
            break;
        if (rarely(!(*shapes & SHAPE_DECIMAL)) && !(*shapes & number_shape(at, next, value)))
            break;
        const bool is_last = *next != separator;
        if (rarely(is_last) && *next != '\n' && *next != '\r')
            break;
        *to++ = value;
        at = next + 1;
        if (rarely(is_last))
            break;
    }
    *position = at - (to > values);
    return size_t(to - values);
}

const char *number_parse_whole(const char *at, const char *end, uint64_t *value)
{
    const auto result = std::from_chars(at, end, *value);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *number_print_real(char *at, double value)
{
    return std::to_chars(at, at + NUMBER_MAX_LENGTH, value).ptr;
}

char *number_print_whole(char *at, int64_t value)
{
    return std::to_chars(at, at + NUMBER_MAX_LENGTH, value).ptr;
}
