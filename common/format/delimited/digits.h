/* Numbers in the digits of other scripts, such as １２．５ and ١٢٫٥, in UTF-8. */
#pragma once

#include "common/format/text.h"

#define DIGITS_LEAST_LEAD 0xD9 /* the bytes of accented Latin, Greek and Cyrillic lie below */

/* Rules out digits of any script, for most text that has none. */
static inline bool digits_may_be_in(struct span cell)
{
    bool may = false;
    for (const char *c = cell.begin; c < cell.end; c++)
        may |= text_is_digit(*c) || (uint8_t)*c >= DIGITS_LEAST_LEAD;
    return may;
}

/* Room for any amount. */
struct ascii_copy {
    char bytes[96];
};

/* Returns the cell with those digits and their signs in ASCII: the copy, or the cell itself if it
 * is all ASCII or too long for a number. */
struct span digits_to_ascii(struct span cell, struct ascii_copy *copy);
