#include "client/explain/figures.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/base/numbers.h"

#define USUAL_DIGITS 4
#define MOST_WHOLE_DIGITS 9

/* How many digits the ratio has before its point. */
static int digits_of_ratio(double dividend, double divisor)
{
    int digits = 0;
    for (double power = fabs(divisor); power <= fabs(dividend) && digits < DBL_DIG; digits++)
        power *= 10;
    return digits;
}

static struct figure with_digits(double value, int digits, const char *plus)
{
    struct figure made = {"-"};
    const int whole = digits_of_ratio(fabs(value) + 0.5, 1);
    if (!isnan(value))
        snprintf(made.text, sizeof made.text, "%s%.*g", value > 0 ? plus : "",
                 MIN(whole <= MOST_WHOLE_DIGITS ? MAX(digits, whole) : digits, DBL_DIG),
                 value == 0 ? 0 : value);
    return made;
}

struct figure figure(double value)
{
    return with_digits(value, USUAL_DIGITS, "");
}

struct figure figure_beside(double value, double change)
{
    if (change == 0)
        return figure(value);
    if (fabs(value) < fabs(change))
        return with_digits(value, MAX(USUAL_DIGITS - digits_of_ratio(change, value), 1), "");
    return with_digits(value, MAX(USUAL_DIGITS, digits_of_ratio(value, change) + 2), "");
}

struct figure figure_of_change(double change)
{
    return with_digits(change, USUAL_DIGITS - 1, "+");
}

struct figure figure_of_share(double share)
{
    struct figure made = {"<0.1%"};
    if (share == 0 || share >= 0.0005)
        snprintf(made.text, sizeof made.text, "%.1f%%", 100 * share);
    return made;
}

struct figure figure_of_count(uint64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct figure made = {0};
    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            made.text[at++] = ',';
        made.text[at++] = digits[i];
    }
    return made;
}
