#include "common/format/cell.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/format/number.h"

#define NO_BREAK_SPACES "\u00A0", "\u202F", "\u2009", "\xA0"
#define LONGEST_UNIT 3 /* "kg", "EUR" */

static const char *const gaps[] = {"",  "na", "n/a",  "#n/a", "null", "none",
                                   "?", "-",  "<na>", "\\n",  ".",    NULL};
static const char *const totals[] = {"total",     "totals", "grand total", "subtotal",
                                     "sub-total", "sum",    NULL};
static const char *const group_marks[] = {",", ".", " ", "'", "_", "’", NO_BREAK_SPACES, NULL};

/* The single bytes are the euro and pound signs of Windows-1252. */
static const char *const ornaments[] = {" ",
                                        "+",
                                        "-",
                                        "−",
                                        "–",
                                        "%",
                                        "‰",
                                        "°",
                                        "(",
                                        ")",
                                        "[",
                                        "]",
                                        "<",
                                        ">",
                                        "~",
                                        "=",
                                        "'",
                                        "\"",
                                        "$",
                                        "R$",
                                        "US$",
                                        "€",
                                        "£",
                                        "¥",
                                        "₹",
                                        "₩",
                                        "₽",
                                        "¢",
                                        "\x80",
                                        "\xA3",
                                        NO_BREAK_SPACES,
                                        NULL};

/* Ignores the case of the cell. The words are in lower case. */
static bool is_one_of(struct span cell, const char *const *words)
{
    const size_t size = span_size(cell);
    for (const int initial = size ? tolower((unsigned char)*cell.begin) : 0; *words; words++)
        if (**words == initial && strlen(*words) == size &&
            strncasecmp(cell.begin, *words, size) == 0)
            return true;
    return false;
}

static bool skip_one_of(struct span *text, const char *const *prefixes)
{
    for (; span_size(*text) && *prefixes; prefixes++) {
        if (**prefixes == *text->begin && text_starts_with(*text, *prefixes)) {
            text->begin += strlen(*prefixes);
            return true;
        }
    }
    return false;
}

static size_t skip_class(struct span *text, int (*is_member)(int))
{
    const char *start = text->begin;
    while (span_size(*text) && is_member((unsigned char)*text->begin))
        text->begin++;
    return (size_t)(text->begin - start);
}

static void skip_ornaments(struct span *text)
{
    while (skip_one_of(text, ornaments))
        continue;
}

/* Digits in groups of thousands (or India's lakhs), then perhaps a fraction. Dates such as
 * 31.12.2024 and lists such as 1,2,3 stop short. */
static bool skip_grouped_digits(struct span *text)
{
    if (!skip_class(text, isdigit))
        return false;
    for (struct span rest = *text; skip_one_of(&rest, group_marks);) {
        const char mark = *text->begin;
        const size_t digits = skip_class(&rest, isdigit);
        const bool is_group = digits == 3 || (digits == 2 && mark == ',');
        if (is_group || (digits && (mark == '.' || mark == ',')))
            *text = rest;
        if (!is_group)
            break;
    }
    return true;
}

static bool is_dressed(struct span cell)
{
    struct span code = cell;
    if (skip_class(&code, isupper) == LONGEST_UNIT && text_starts_with(code, " "))
        cell = code;
    skip_ornaments(&cell);
    if (!skip_grouped_digits(&cell))
        return false;
    struct span exponent = cell;
    if (skip_one_of(&exponent, (const char *const[]){"E+", "E-", "e+", "e-", "D+", "D-", NULL}) &&
        skip_class(&exponent, isdigit))
        cell = exponent;
    const char *after_digits = cell.begin;
    skip_ornaments(&cell);
    /* A unit stands apart from the digits, unlike the letters of "3rd" or "12B". */
    if (cell.begin > after_digits && skip_class(&cell, isalpha) > LONGEST_UNIT)
        return false;
    return span_size(cell) == 0;
}

static bool parse_any(struct span cell, char decimal_mark, double *value)
{
    return number_parse_real(cell.begin, cell.end, decimal_mark, value) == cell.end;
}

static bool may_be_thousands(struct span number)
{
    number.begin += *number.begin == '-' || *number.begin == '+';
    const bool leading_zero = *number.begin == '0';
    const size_t leading = skip_class(&number, isdigit);
    number.begin++;
    return !leading_zero && leading >= 1 && leading <= 3 && span_size(number) == 3 &&
           skip_class(&number, isdigit) == 3;
}

enum cell_kind cell_classify(struct span cell)
{
    double value;
    if (parse_any(cell, '.', &value)) {
        if (!memchr(cell.begin, '.', span_size(cell)))
            return CELL_UNMARKED;
        return may_be_thousands(cell) ? CELL_POINT_UNCLEAR : CELL_POINT;
    }
    /* "1," is a number and a separator. */
    if (parse_any(cell, ',', &value) && cell.end[-1] != ',')
        return may_be_thousands(cell) ? CELL_COMMA_UNCLEAR : CELL_COMMA;
    if (is_one_of(cell, gaps))
        return CELL_GAP;
    return is_dressed(cell) ? CELL_DRESSED : CELL_WORD;
}

bool cell_parse(struct span cell, char decimal_mark, double *value)
{
    return parse_any(cell, decimal_mark, value) && isfinite(*value);
}

static const char *describe_fault(struct span cell, char decimal_mark)
{
    double value;
    if (parse_any(cell, decimal_mark, &value))
        return "is not a finite number";
    switch (cell_classify(cell)) {
    case CELL_GAP:
        return "marks a missing value; fill it in or remove the row";
    case CELL_WORD:
        return "is not a number";
    case CELL_POINT:
    case CELL_POINT_UNCLEAR:
        return "has a point, but other numbers have a decimal comma; use one decimal mark and no "
               "thousands separators";
    case CELL_COMMA:
    case CELL_COMMA_UNCLEAR:
        return "has a comma, which may separate thousands or decimals; use a decimal point and no "
               "thousands separators";
    default:
        return "is not a plain number; remove thousands separators, units, currency and percent "
               "signs and other marks";
    }
}

bool cell_refuse(struct span cell, char decimal_mark, struct error *error)
{
    if (span_size(cell) == 0)
        return error_set(error, ERROR_INPUT, "the cell is empty; fill it in or remove the row");
    return error_set(error, ERROR_INPUT, "'%s' %s", text_excerpt(cell).text,
                     describe_fault(cell, decimal_mark));
}

bool cell_is_name(struct span cell)
{
    double value;
    /* "info" starts with a number too, but not with a finite one. */
    return cell_classify(cell) == CELL_WORD &&
           !(number_parse_real(cell.begin, cell.end, '.', &value) && isfinite(value));
}

bool cell_is_total(struct span cell)
{
    cell.end -= span_size(cell) && cell.end[-1] == ':';
    return is_one_of(cell, totals);
}
