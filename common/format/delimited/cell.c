#include "common/format/delimited/cell.h"

#include <math.h>
#include <string.h>

#include "common/format/delimited/digits.h"
#include "common/format/delimited/dress.h"
#include "common/format/number.h"

#define FILL_IN "fill it in, or pass --missing skip or mean"

static const char *const gaps[] = {"na", "n/a",  "#n/a", "null", "none", "?",
                                   "-",  "<na>", "\\n",  ".",    NULL};

static enum cell_kind classify_marked(struct span cell, enum cell_kind clear,
                                      enum cell_kind unclear, double value)
{
    if (!isfinite(value))
        return isnan(value) ? CELL_GAP : CELL_INFINITE;
    return clear != CELL_UNMARKED && number_may_be_grouped(cell.begin, cell.end, cell_mark(clear))
               ? unclear
               : clear;
}

static bool has_digit(struct span cell)
{
    while (span_size(cell) && !text_is_digit(*cell.begin))
        cell.begin++;
    return span_size(cell) > 0;
}

static enum cell_kind classify_text(struct span cell)
{
    return !cell_is_plain_word(cell) && has_digit(cell) && dress_covers_number(cell) ? CELL_DRESSED
                                                                                     : CELL_WORD;
}

/* As a date, a time or a telephone number does after its first digits. */
static bool goes_on_with_digits(struct span rest)
{
    return span_size(rest) > 1 &&
           (*rest.begin == '-' || *rest.begin == '/' || *rest.begin == ':') &&
           text_is_digit(rest.begin[1]);
}

enum cell_kind cell_read(struct span cell, double *value)
{
    if (span_size(cell) == 0)
        return CELL_GAP;
    /* Of numbers and gaps, only those like "inf", "nan" and "null" start with a letter. */
    const int initial = *cell.begin | ' ';
    if (text_is_letter(*cell.begin) && initial != 'i' && initial != 'n')
        return classify_text(cell);
    const char *stop = number_parse_real(cell.begin, cell.end, '.', value);
    if (stop == cell.end) {
        const bool marked = memchr(cell.begin, '.', span_size(cell)) != NULL;
        return classify_marked(cell, marked ? CELL_POINT : CELL_UNMARKED, CELL_POINT_UNCLEAR,
                               *value);
    }
    if (stop && goes_on_with_digits((struct span){stop, cell.end}))
        return CELL_WORD;
    /* "1," is a number and a separator. */
    if (text_is_digit(cell.end[-1]) &&
        number_parse_real(cell.begin, cell.end, ',', value) == cell.end)
        return classify_marked(cell, CELL_COMMA, CELL_COMMA_UNCLEAR, *value);
    return text_is_one_of(cell, gaps) ? CELL_GAP : classify_text(cell);
}

bool cell_read_whole(struct span cell, uint64_t *number)
{
    return number_parse_whole(cell.begin, cell.end, number) == cell.end;
}

enum cell_kind cell_classify(struct span cell)
{
    return cell_read(digits_to_ascii(cell, &(struct ascii_copy){0}), &(double){0});
}

uint32_t cell_undress(struct span cell, char mark, enum cell_kind *kind, double *value)
{
    const bool is_point = mark == '.';
    const enum cell_kind clear = is_point ? CELL_POINT : CELL_COMMA;
    const enum cell_kind unclear = is_point ? CELL_POINT_UNCLEAR : CELL_COMMA_UNCLEAR;
    const bool may_be_zero = *kind == CELL_WORD && !text_is_letter(*cell.begin) && !has_digit(cell);
    const bool is_grouped = *kind == (is_point ? CELL_COMMA_UNCLEAR : CELL_POINT_UNCLEAR);
    struct amount amount;
    if (!(*kind == CELL_DRESSED || is_grouped || may_be_zero) || !dress_read(cell, mark, &amount))
        return DRESS_NONE;
    const struct span digits = amount.digits;
    const bool is_unclear = number_may_be_grouped(digits.begin, digits.end, '.') ||
                            number_may_be_grouped(digits.begin, digits.end, ',');
    const bool has_mark = memchr(digits.begin, '.', span_size(digits)) ||
                          memchr(digits.begin, ',', span_size(digits));
    *kind = is_unclear ? unclear : has_mark ? clear : CELL_UNMARKED;
    *value = amount.value;
    return amount.dress;
}

const char *cell_describe_fault(struct span cell)
{
    const struct suffixes suffix = dress_find_suffix(cell);
    switch (cell_classify(cell)) {
    case CELL_GAP:
        return span_size(cell) ? "marks a missing value; " FILL_IN : "is empty; " FILL_IN;
    case CELL_WORD:
        if (suffix.words + suffix.others)
            return "is not a number; correct it, remove any unit, or --exclude the column";
        return "is not a number; correct it, or empty the cell and pass --missing skip or mean";
    case CELL_INFINITE:
        return "is not a finite number; correct it, or empty the cell and pass --missing skip or "
               "mean";
    case CELL_POINT:
    case CELL_POINT_UNCLEAR:
        return "has a point, but other numbers have a decimal comma; use one decimal mark, or pass "
               "--formatted if this one separates thousands";
    case CELL_COMMA:
    case CELL_COMMA_UNCLEAR:
        return "has a comma, but other numbers have a decimal point; use one decimal mark, or pass "
               "--formatted if this one separates thousands";
    default:
        return "is not a plain number; pass --formatted to read it without its thousands "
               "separators, currency, unit or percent sign, or --exclude the column";
    }
}

bool cell_is_name(struct span cell)
{
    double value;
    /* "info" starts with a number too, but not with a finite one. */
    return cell_classify(cell) == CELL_WORD &&
           !(number_parse_real(cell.begin, cell.end, '.', &value) && isfinite(value));
}

bool cell_is_failure(struct span cell)
{
    if (text_is_one_of(cell, (const char *const[]){"#n/a", "#nv", "#n/d", "#n/b", NULL}))
        return true;
    if (!text_starts_with(cell, "#") || (cell.end[-1] != '!' && cell.end[-1] != '?'))
        return false;
    for (const char *c = cell.begin; c < cell.end; c++)
        if (text_is_small_letter(*c) || text_is_blank(*c))
            return false;
    return span_size(cell) >= strlen("#REF!");
}
