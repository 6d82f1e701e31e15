#include "common/format/number.h"

#include <charconv>

#define FASTFLOAT_ALLOWS_LEADING_PLUS 1
#include <fast_float/fast_float.h>

[[gnu::flatten]] const char *number_parse_real(const char *at, const char *end, char decimal_mark,
                                               double *value)
{
    const fast_float::parse_options options{fast_float::chars_format::general, decimal_mark};
    const auto result = fast_float::from_chars_advanced(at, end, *value, options);
    return result.ec == std::errc() ? result.ptr : nullptr;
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
