#include "common/format/delimited/dress.h"

#include <ctype.h>

#include "common/format/number.h"

#define GROUP 3           /* digits */
#define LONGEST_AMOUNT 64 /* bytes */
#define MOST_UNITS 4      /* in one column, as KiB, MiB and GiB */
#define MOST_CATEGORIES 8 /* as 2WD and 4WD, or 3 doors and 5 doors */
#define ABBREVIATION 3    /* letters, as in "EUR" */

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
static const char *const minuses[] = {"-", "−", "–", NULL};
static const char *const spaces[] = {" ", "\u00A0", "\u202F", "\u2009", "\xA0", NULL};
static const char *const group_marks[] = {",",      ".",      " ",      "'",    "_", "’",
                                          "\u00A0", "\u202F", "\u2009", "\xA0", NULL};

/* The single bytes are the euro and pound signs of Windows-1252. */
static const char *const ornaments[] = {
    "$",    "%",    " ",      "€",      "£",      "+",    "-",    "−",   "–",   "‰",   "°",
    "(",    ")",    "[",      "]",      "<",      ">",    "~",    "=",   "'",   "\"",  "¥",
    "₹",    "₩",    "₽",    "₺",      "₪",      "¢",    "kr.",  "kr",  "Rs.", "Rs",  "Rp",
    "S/.",  "S/",   "KSh",    "₡",      "₲",      "₵",    "₭",    "₮",   "₼", "₾", "৳",
    "zł",   "Kč",   "฿",      "￥",     "￡",     "＄",   "％",   "₫",   "₴",   "₱",   "₦",
    "₸",    "₿",  "лв.",    "лв",     "руб.",   "руб",  "грн.", "грн", "원",  "元",  "円",
    "\x80", "\xA3", "\u00A0", "\u202F", "\u2009", "\xA0", NULL};

/* Ordinals, ratings, times, dates and streets end with these. */
static const char *const not_units[] = {
    "st",     "nd",        "rd",      "th",       "ème",      "star",  "stars", "am",
    "pm",     "street",    "road",    "ave",      "avenue",   "lane",  "jan",   "feb",
    "mar",    "apr",       "may",     "jun",      "jul",      "aug",   "sep",   "oct",
    "nov",    "dec",       "january", "february", "march",    "april", "june",  "july",
    "august", "september", "october", "november", "december", NULL};

static int is_digit(int byte)
{
    return text_is_digit((char)byte);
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

static inline size_t skip_class(struct span *text, int (*is_member)(int))
{
    const char *start = text->begin;
    while (span_size(*text) && is_member((unsigned char)*text->begin))
        text->begin++;
    return (size_t)(text->begin - start);
}

static uint32_t mix(uint32_t hash, char c)
{
    return 257 * hash + (unsigned char)c;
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
    if (!skip_class(text, is_digit))
        return false;
    for (struct span rest = *text; skip_one_of(&rest, group_marks);) {
        const char mark = *text->begin;
        const size_t digits = skip_class(&rest, is_digit);
        const bool is_group = digits == GROUP || (digits == 2 && mark == ',');
        if (is_group || (digits && (mark == '.' || mark == ',')))
            *text = rest;
        if (!is_group)
            break;
    }
    return true;
}

/* "CHF 5", "CHF5" and "NZ$5", but not "SKU5". */
static void skip_currency_code(struct span *text)
{
    struct span rest = *text;
    const size_t capitals = skip_class(&rest, isupper);
    if ((capitals == ABBREVIATION && text_starts_with(rest, " ")) ||
        (capitals <= ABBREVIATION && text_starts_with(rest, "$")))
        *text = rest;
    else if (capitals == ABBREVIATION)
        skip_one_of(text, currencies);
}

static void skip_exponent(struct span *text)
{
    struct span rest = *text;
    if (skip_one_of(&rest, (const char *const[]){"E+", "E-", "e+", "e-", "D+", "D-", NULL}) &&
        skip_class(&rest, is_digit))
        *text = rest;
}

static bool has_fraction(struct span number)
{
    return memchr(number.begin, '.', span_size(number)) ||
           memchr(number.begin, ',', span_size(number));
}

/* As codes are, and amounts are not. */
static bool is_padded(struct span number)
{
    return span_size(number) > 1 && *number.begin == '0' && text_is_digit(number.begin[1]);
}

struct span dress_find_digits(struct span cell)
{
    skip_currency_code(&cell);
    skip_ornaments(&cell);
    const char *start = cell.begin;
    cell.begin += text_starts_with(cell, ".");
    return (struct span){start, skip_grouped_digits(&cell) ? cell.begin : start};
}

bool dress_covers_number(struct span cell)
{
    const char *start = cell.begin;
    const struct span digits = dress_find_digits(cell);
    if (span_size(digits) == 0)
        return false;
    const bool is_amount = digits.begin > start || memchr(digits.begin, '.', span_size(digits));
    cell.begin = digits.end;
    skip_exponent(&cell);
    skip_ornaments(&cell);
    if (is_exactly_one_of(cell, units) || is_exactly_one_of(cell, currencies))
        return true;
    /* A few letters may end an amount, as in "$5k" and "1.5mm", or a temperature. */
    if ((is_amount || text_ends_with((struct span){start, cell.begin}, "°")) &&
        skip_class(&cell, isalpha) > ABBREVIATION)
        return false;
    return span_size(cell) == 0;
}

/* --- Reading --- */

/* Copies the digits and the decimal mark, if all other marks are alike and separate thousands. */
static bool ungroup(struct span digits, char decimal_mark, char **to)
{
    char group_mark = 0;
    for (size_t place = 0;; place++) {
        const char *group = digits.begin;
        const size_t size = skip_class(&digits, is_digit);
        *to = mempcpy(*to, group, size);
        if (span_size(digits) == 0 || *digits.begin == decimal_mark) {
            *to = mempcpy(*to, digits.begin, span_size(digits));
            return place == 0 || size == GROUP;
        }
        if (place ? *digits.begin != group_mark : size == 0 || size > GROUP || *group == '0')
            return false;
        group_mark = *digits.begin;
        skip_one_of(&digits, group_marks);
    }
}

/* What stands around the digits. */
struct signs {
    size_t minuses, opened, closed;
    uint32_t hash;
};

static bool add_signs(struct signs *signs, struct span text)
{
    while (span_size(text)) {
        if (skip_one_of(&text, minuses)) {
            signs->minuses++;
        } else if (!skip_one_of(&text, spaces)) {
            const char c = *text.begin++;
            if (text_is_digit(c) || strchr("<>~[]", c))
                return false;
            signs->opened += c == '(';
            signs->closed += c == ')';
            if (c != '(' && c != ')' && c != '+')
                signs->hash = mix(signs->hash, c);
        }
    }
    return true;
}

bool dress_read(struct span cell, char decimal_mark, struct amount *amount)
{
    const struct span digits = dress_find_digits(cell);
    struct signs signs = {.hash = DRESS_NONE};
    if (span_size(digits) > LONGEST_AMOUNT || is_padded(digits) ||
        !add_signs(&signs, (struct span){cell.begin, digits.begin}) ||
        !add_signs(&signs, (struct span){digits.end, cell.end}) || signs.opened != signs.closed ||
        signs.minuses + signs.opened > 1)
        return false;
    *amount = (struct amount){.digits = digits, .dress = signs.hash ? signs.hash : DRESS_NONE};
    if (span_size(digits) == 0)
        return digits.end == cell.end && signs.minuses && signs.hash != DRESS_NONE;
    char plain[LONGEST_AMOUNT], *end = plain;
    if (!ungroup(digits, decimal_mark, &end) ||
        number_parse_real(plain, end, decimal_mark, &amount->value) != end)
        return false;
    if (signs.minuses + signs.opened)
        amount->value = -amount->value;
    return true;
}

/* --- Suffixes --- */

static int is_letter(int byte)
{
    return isalpha(byte) || !isascii(byte);
}

static int is_within_unit(int byte)
{
    return is_letter(byte) || byte == ' ' || byte == '.' || byte == '^';
}

/* "sq. ft", "m2" and "l/100km" do, but not the rest of "2024Q2" or "12ab34". */
static bool looks_like_unit(struct span suffix)
{
    if (!skip_class(&suffix, is_letter) && !text_starts_with(suffix, "/"))
        return false;
    skip_class(&suffix, is_within_unit);
    if (text_starts_with(suffix, "/"))
        return isalpha((unsigned char)suffix.end[-1]) &&
               !memchr(suffix.begin + 1, '/', span_size(suffix) - 1);
    return span_size(suffix) == 0 || (span_size(suffix) == 1 && strchr("mt^", suffix.begin[-1]) &&
                                      (*suffix.begin == '2' || *suffix.begin == '3'));
}

static bool ends_code_or_address(struct span suffix, bool stands_apart)
{
    const char *space = memrchr(suffix.begin, ' ', span_size(suffix));
    const bool has_capital = isupper((unsigned char)*suffix.begin);
    if (span_size(suffix) == 1 && has_capital && !stands_apart)
        return !strchr("KMVWLCF", *suffix.begin);
    return (space && (has_capital || isupper((unsigned char)space[1]))) ||
           text_is_one_of((struct span){space ? space + 1 : suffix.begin, suffix.end}, not_units);
}

static bool is_small_word(struct span suffix)
{
    struct span hexadecimal = suffix;
    skip_class(&hexadecimal, isxdigit);
    return span_size(hexadecimal) && skip_class(&suffix, islower) >= ABBREVIATION &&
           span_size(suffix) == 0;
}

static uint32_t hash_text(struct span text)
{
    uint32_t hash = 0;
    for (; span_size(text); text.begin++)
        hash = mix(hash, (char)tolower((unsigned char)*text.begin));
    return hash;
}

/* Thousands and millions share a column, and so do singular and plural. */
static uint32_t hash_unit(struct span unit)
{
    if (span_size(unit) == 1 && strchr("kKM", *unit.begin))
        return 0;
    while (span_size(unit) > 2 && strchr("esES.", unit.end[-1]))
        unit.end--;
    return hash_text(unit);
}

static uint64_t bit_for(uint32_t hash)
{
    return (uint64_t)1 << hash % 61;
}

struct suffixes dress_find_suffix(struct span cell)
{
    skip_ornaments(&cell);
    struct span number = cell;
    if (!skip_grouped_digits(&cell))
        return (struct suffixes){0};
    number.end = cell.begin;
    if (is_padded(number) && span_size(number) > strlen("05"))
        return (struct suffixes){0};
    cell.begin += text_starts_with(cell, "+");
    const bool stands_apart = skip_one_of(&cell, spaces);
    if (!looks_like_unit(cell) || ends_code_or_address(cell, stands_apart))
        return (struct suffixes){0};
    const uint64_t numbers = bit_for(hash_text(number));
    if (is_small_word(cell) || (stands_apart && has_fraction(number)))
        return (struct suffixes){.words = 1, .numbers = numbers};
    return (struct suffixes){.others = 1, .endings = bit_for(hash_unit(cell)), .numbers = numbers};
}

void suffixes_add(struct suffixes *sum, struct suffixes more)
{
    sum->endings |= more.endings;
    sum->numbers |= more.numbers;
    sum->words += more.words;
    sum->others += more.others;
}

size_t suffixes_count_units(struct suffixes suffixes)
{
    const size_t all = suffixes.words + suffixes.others;
    const size_t endings = (size_t)__builtin_popcountll(suffixes.endings);
    const size_t numbers = (size_t)__builtin_popcountll(suffixes.numbers);
    const bool is_steady = endings == 1 || (endings <= MOST_UNITS && all >= MOST_UNITS * endings);
    if (numbers <= MOST_CATEGORIES && 2 * numbers <= all)
        return 0;
    return all > 1 && is_steady ? all : suffixes.words;
}
