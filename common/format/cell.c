#include "common/format/cell.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/format/number.h"

#define FILL_IN "fill it in, or pass --missing skip or mean"
#define LONGEST_UNIT 3 /* "kg", "EUR" */

static const char *const gaps[] = {"",  "na", "n/a",  "#n/a", "null", "none",
                                   "?", "-",  "<na>", "\\n",  ".",    NULL};
static const char *const totals[] = {"total",
                                     "totals",
                                     "grand total",
                                     "subtotal",
                                     "sub-total",
                                     "sum",
                                     "summe",
                                     "gesamt",
                                     "gesamtergebnis",
                                     "gesamtsumme",
                                     "total général",
                                     "total general",
                                     "total geral",
                                     "totale complessivo",
                                     "totale",
                                     "totaal",
                                     "合计",
                                     "合計",
                                     NULL};
static const char *const averages[] = {"average",    "avg",     "mean", "median",
                                       "mittelwert", "moyenne", NULL};
static const char *const currencies[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR",
                                         "CAD", "AUD", "SEK", "NOK", "DKK", "PLN", "CZK",
                                         "HUF", "BRL", "MXN", "ZAR", NULL};
static const char *const units[] = {
    "g",       "kg",     "mg",      "lb",   "lbs",   "oz",   "m",    "mm",   "cm",    "km",
    "ft",      "mi",     "ml",      "ms",   "h",     "hr",   "hrs",  "min",  "mins",  "sec",
    "yr",      "yrs",    "kB",      "KB",   "MB",    "GB",   "TB",   "Hz",   "kHz",   "MHz",
    "GHz",     "kW",     "kWh",     "kcal", "mph",   "km/h", "m/s",  "m²",   "px",    "second",
    "seconds", "minute", "minutes", "hour", "hours", "day",  "days", "week", "weeks", "month",
    "months",  "year",   "years",   "mile", "miles", NULL};
static const char *const group_marks[] = {",",      ".",      " ",      "'",    "_", "’",
                                          "\u00A0", "\u202F", "\u2009", "\xA0", NULL};

/* The single bytes are the euro and pound signs of Windows-1252. */
static const char *const ornaments[] = {
    " ",    "+",    "-",      "−",      "–",      "%",    "‰",   "°",    "(",   ")",   "[",  "]",
    "<",    ">",    "~",      "=",      "'",      "\"",   "$",   "R$",   "US$", "A$",  "C$", "HK$",
    "€",    "£",    "¥",      "₹",      "₩",      "₽",  "₺",   "₪",    "¢",   "kr.", "kr", "Rs.",
    "Rs",   "Rp",   "zł",     "Kč",     "฿",      "￥",   "￡",  "＄",   "％",  "₫",   "₴",  "₱",
    "₦",    "₸",    "₿",    "лв.",    "лв",     "руб.", "руб", "грн.", "грн", "원",  "元", "円",
    "\x80", "\xA3", "\u00A0", "\u202F", "\u2009", "\xA0", NULL,
};

/* Ignores the case of the cell. The words are in lower case. */
static bool is_one_of(struct span cell, const char *const *words)
{
    const size_t size = span_size(cell);
    const int initial = size ? tolower((unsigned char)cell.begin[0]) : 0;
    const int second = size > 1 ? tolower((unsigned char)cell.begin[1]) : 0;
    for (; *words; words++)
        if ((unsigned char)**words == initial &&
            (initial == 0 || (unsigned char)(*words)[1] == second) && strlen(*words) == size &&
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

static bool is_exactly_one_of(struct span cell, const char *const *words)
{
    for (; span_size(cell) && *words; words++)
        if (**words == *cell.begin && strlen(*words) == span_size(cell) &&
            text_starts_with(cell, *words))
            return true;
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
    while (span_size(*text) && !text_is_digit(*text->begin) && skip_one_of(text, ornaments))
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
    const char *start = cell.begin;
    struct span code = cell;
    if (skip_class(&code, isupper) == LONGEST_UNIT && text_starts_with(code, " "))
        cell = code;
    else if (code.begin == start + LONGEST_UNIT)
        skip_one_of(&cell, currencies);
    skip_ornaments(&cell);
    const char *digits = cell.begin;
    cell.begin += text_starts_with(cell, ".");
    if (!skip_grouped_digits(&cell))
        return false;
    const bool has_fraction = memchr(digits, '.', (size_t)(cell.begin - digits)) != NULL;
    struct span exponent = cell;
    if (skip_one_of(&exponent, (const char *const[]){"E+", "E-", "e+", "e-", "D+", "D-", NULL}) &&
        skip_class(&exponent, isdigit))
        cell = exponent;
    const char *after_digits = cell.begin;
    skip_ornaments(&cell);
    if (is_exactly_one_of(cell, units) || is_exactly_one_of(cell, currencies))
        return true;
    /* Any other unit stands apart or ends an amount ($5k, 1.5kg), unlike the letters of "3rd" or
     * "12B". */
    const bool after_sign = digits > start;
    if ((cell.begin > after_digits || has_fraction || after_sign) &&
        skip_class(&cell, isalpha) > LONGEST_UNIT)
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

static enum cell_kind classify_marked(struct span cell, enum cell_kind clear,
                                      enum cell_kind unclear, double value)
{
    if (!isfinite(value))
        return isnan(value) ? CELL_GAP : CELL_INFINITE;
    return clear != CELL_UNMARKED && may_be_thousands(cell) ? unclear : clear;
}

static bool is_small_letter(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Most text is told by its first bytes. Nothing else starts with three letters but "inf", "nan",
 * "null", "none" and a currency's code in capitals. */
static bool is_plain_word(struct span cell)
{
    if (span_size(cell) < 3)
        return false;
    const char initial = (char)(cell.begin[0] | ' ');
    return is_small_letter(initial) && initial != 'i' && initial != 'n' &&
           is_small_letter(cell.begin[1]) && is_small_letter(cell.begin[2]);
}

static bool has_digit(struct span cell)
{
    while (span_size(cell) && !text_is_digit(*cell.begin))
        cell.begin++;
    return span_size(cell) > 0;
}

enum cell_kind cell_read(struct span cell, double *value)
{
    if (is_plain_word(cell))
        return CELL_WORD;
    if (parse_any(cell, '.', value)) {
        const bool marked = memchr(cell.begin, '.', span_size(cell)) != NULL;
        return classify_marked(cell, marked ? CELL_POINT : CELL_UNMARKED, CELL_POINT_UNCLEAR,
                               *value);
    }
    /* "1," is a number and a separator. */
    if (parse_any(cell, ',', value) && cell.end[-1] != ',')
        return classify_marked(cell, CELL_COMMA, CELL_COMMA_UNCLEAR, *value);
    if (is_one_of(cell, gaps))
        return CELL_GAP;
    return has_digit(cell) && is_dressed(cell) ? CELL_DRESSED : CELL_WORD;
}

enum cell_kind cell_classify(struct span cell)
{
    return cell_read(cell, &(double){0});
}

static const char *describe_fault(enum cell_kind kind)
{
    switch (kind) {
    case CELL_GAP:
        return "marks a missing value; " FILL_IN;
    case CELL_WORD:
        return "is not a number; correct it, or empty the cell and pass --missing skip or mean";
    case CELL_INFINITE:
        return "is not a finite number; correct it, or empty the cell and pass --missing skip or "
               "mean";
    case CELL_POINT:
    case CELL_POINT_UNCLEAR:
        return "has a point, but other numbers have a decimal comma; use one decimal mark and no "
               "thousands separators";
    case CELL_COMMA:
    case CELL_COMMA_UNCLEAR:
        return "has a comma, but other numbers have a decimal point; use one decimal mark and no "
               "thousands separators";
    default:
        return "is not a plain number; remove thousands separators, units, currency and percent "
               "signs, "
               "write a negative one as -1.5, or --exclude the column";
    }
}

bool cell_refuse(struct span cell, struct error *error)
{
    if (span_size(cell) == 0)
        return error_set(error, ERROR_INPUT, "the cell is empty; " FILL_IN);
    return error_set(error, ERROR_INPUT, "'%s' %s", text_excerpt(cell).text,
                     describe_fault(cell_classify(cell)));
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
    if (is_one_of(cell, (const char *const[]){"#n/a", "#nv", "#n/d", "#n/b", NULL}))
        return true;
    if (!text_starts_with(cell, "#") || (cell.end[-1] != '!' && cell.end[-1] != '?'))
        return false;
    for (const char *c = cell.begin; c < cell.end; c++)
        if (is_small_letter(*c) || text_is_blank(*c))
            return false;
    return span_size(cell) >= strlen("#REF!");
}

static bool ends_with(struct span cell, const char *suffix)
{
    const size_t size = strlen(suffix);
    return span_size(cell) > size && memcmp(cell.end - size, suffix, size) == 0;
}

enum summary cell_summary(struct span cell)
{
    if (span_size(cell) < strlen("sum"))
        return SUMMARY_NONE;
    cell.end -= cell.end[-1] == ':';
    /* This is asked of every cell of text, and most are told by their first byte. */
    const int initial = (unsigned char)*cell.begin | ' ';
    if ((initial == 'g' || initial == 's' || initial == 't' || !isascii(initial)) &&
        is_one_of(cell, totals))
        return SUMMARY_TOTAL;
    if ((initial == 'a' || initial == 'm') && is_one_of(cell, averages))
        return SUMMARY_AVERAGE;
    return ends_with(cell, " Total") || ends_with(cell, " Ergebnis") ? SUMMARY_SUBTOTAL
                                                                     : SUMMARY_NONE;
}
