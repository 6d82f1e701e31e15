#include "common/format/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

/* fast_float's last resort needs many registers. Unless it is known to be rare, the common case
 * gives them up, and takes a tenth longer. */
namespace fast_float
{
struct adjusted_mantissa;
struct parsed_number_string;
template <typename T>
[[gnu::cold]] inline adjusted_mantissa digit_comp(parsed_number_string &,
                                                  adjusted_mantissa) noexcept;
} // namespace fast_float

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

constexpr uint64_t SIGN_BIT = uint64_t{1} << 63;

struct real {
    const char *end; /* or NULL */
    uint64_t bits;
};

inline real parse_magnitude(const char *at, const char *end, char decimal_mark)
{
    double value = 0;
    const fast_float::parse_options options{fast_float::chars_format::general, decimal_mark};
    const auto result = fast_float::from_chars_advanced(at, end, value, options);
    /* One out of range is still rounded. */
    real magnitude{rarely(result.ec == std::errc::invalid_argument) ? nullptr : result.ptr, 0};
    std::memcpy(&magnitude.bits, &value, sizeof value);
    return magnitude;
}

/* Such as +5, .5 and inf. */
[[gnu::noinline, gnu::flatten]] real parse_unusual(const char *at, const char *end,
                                                   char decimal_mark)
{
    const bool negative = at < end && *at == '-';
    at += negative || (at < end && *at == '+');
    if (at == end || *at == '-')
        return {};
    const real magnitude = parse_magnitude(at, end, decimal_mark);
    return {magnitude.end, magnitude.bits | SIGN_BIT * negative};
}

/* The sign is handled here, without a branch: in real data it is as good as random. */
inline const char *parse_real(const char *at, const char *end, char decimal_mark, double *value)
{
    real number;
    if (rarely(end - at < 2) || rarely(!is_digit(at[*at == '-']))) {
        number = parse_unusual(at, end, decimal_mark);
    } else {
        const uint64_t negative = *at == '-';
        number = parse_magnitude(at + negative, end, decimal_mark);
        number.bits |= SIGN_BIT * negative;
    }
    std::memcpy(value, &number.bits, sizeof *value);
    return number.end;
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
    size_t count = 0;
    for (double value; count < most;) {
        const char *next = parse_real(at, end, decimal_mark, &value);
        if (rarely(!next) || rarely(next == end) || rarely(!std::isfinite(value)))
            break;
        if (rarely(!(shapes[count] & SHAPE_DECIMAL)) &&
            !(shapes[count] & number_shape(at, next, value)))
            break;
        const bool is_last = *next != separator;
        if (rarely(is_last) && *next != '\n' && *next != '\r')
            break;
        values[count++] = value;
        at = next + 1;
        if (rarely(is_last))
            break;
    }
    *position = at - (count > 0);
    return count;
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
