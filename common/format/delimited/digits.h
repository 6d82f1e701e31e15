/* Numbers in the digits of other scripts, such as １２．５ and ١٢٫٥, in UTF-8. */
#pragma once

#include "common/format/text.h"

/* Room for any amount. */
struct ascii_copy {
    char bytes[96];
};

/* Returns the cell with those digits and their signs in ASCII: the copy, or the cell itself if it
 * is all ASCII or too long for a number. */
struct span digits_to_ascii(struct span cell, struct ascii_copy *copy);
