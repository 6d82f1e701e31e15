#include "client/cli/text/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/base/numbers.h"

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

struct words size_in_words(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= KIB; unit++)
        amount /= KIB;
    struct words words;
    snprintf(words.text, sizeof words.text, "%.*f %s", unit > 0, amount, units[unit]);
    return words;
}

struct words duration_in_words(int64_t seconds)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{1, "s"}, {60, "min"}, {3600, "h"}, {86400, "days"}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds >= 2 * units[unit + 1].seconds)
        unit++;
    struct words words;
    snprintf(words.text, sizeof words.text, "%" PRId64 " %s", MAX(seconds, 0) / units[unit].seconds,
             units[unit].name);
    return words;
}

struct words enum_word(const ProtobufCEnumDescriptor *type, unsigned value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, (int)value);
    struct words words;
    snprintf(words.text, sizeof words.text, "%s", known ? known->name : "unknown");
    for (char *c = words.text; *c; c++)
        *c = (char)tolower(*c);
    return words;
}
