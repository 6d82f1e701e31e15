#include "common/format/number.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include <fast_float/fast_float.h>

namespace
{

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
    if (result.ec != std::errc())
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

[[gnu::flatten]] size_t number_parse_run(const char **position, const char *end, char decimal_mark,
                                         char separator, double *values, size_t most)
{
    const char *at = *position, *stop = at;
    size_t count = 0;
    while (count < most) {
        const char *next = parse_real(at, end, decimal_mark, &values[count]);
        if (!next || next == end || !std::isfinite(values[count]))
            break;
        const bool more = *next == separator;
        if (!more && *next != '\n' && *next != '\r')
            break;
        count++;
        stop = next;
        at = next + 1;
        if (!more)
            break;
    }
    *position = stop;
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
