/* Numbers with something around them or between their digits. They are read only if the user
 * asks, but must be told from text, or their column would be left out. */
#pragma once

#include "common/format/text.h"

/* Whether the cell alone shows that it is one: $5, 12%, 1,234.5, 3kg. */
bool dress_covers_number(struct span cell);

/* Those after any signs, with the marks between them. They may be none. */
struct span dress_find_digits(struct span cell);

struct amount {
    double value;
    struct span digits; /* with the marks between them */
    uint32_t dress;     /* a hash of its currency, unit or percent sign; never 0 */
};

/* Reads a number that is covered above, one like 1,500, or an accountant's zero such
 * as "$ -". Brackets negate. Fails if its marks do not fit `decimal_mark`, and for "<5" or "INV
 * 007". */
bool dress_read(struct span cell, char decimal_mark, struct amount *amount);

#define DRESS_NONE 1 /* the hash for a plain number */

/* What follows the number in other cells may be a unit, or the rest of a code or an address. Only
 * the whole column can tell: a few numbers that keep coming back are categories. */
struct suffixes {
    size_t words;              /* 12furlongs, 3.5 Widgets */
    size_t others;             /* 12V, 1012 AB, 4WD: a unit only if it seldom changes */
    uint64_t endings, numbers; /* a bit for each that was met, by its hash */
};

/* Rules out most words, and dates, at a glance. */
static inline bool dress_may_have_suffix(struct span cell)
{
    return span_size(cell) > 1 && !text_is_letter(*cell.begin) &&
           !(text_is_digit(cell.end[-1]) && text_is_digit(cell.end[-2]));
}

/* Counts the cell as one of those, or not at all. */
struct suffixes dress_find_suffix(struct span cell);

void suffixes_add(struct suffixes *sum, struct suffixes more);

/* How many of the cells seem to have a unit. */
size_t suffixes_count_units(struct suffixes suffixes);
