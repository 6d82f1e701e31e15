#include "common/format/cell.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/format/dress.h"
#include "common/format/number.h"

#define FILL_IN "fill it in, or pass --missing skip or mean"

static const char *const gaps[] = {"na", "n/a",  "#n/a", "null", "none", "?",
                                   "-",  "<na>", "\\n",  ".",    NULL};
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
static enum cell_kind classify_marked(struct span cell, enum cell_kind clear,
                                      enum cell_kind unclear, double value)
{
    if (!isfinite(value))
        return isnan(value) ? CELL_GAP : CELL_INFINITE;
    return clear != CELL_UNMARKED &&
                   number_may_be_grouped(cell.begin, cell.end, clear == CELL_POINT ? '.' : ',')
               ? unclear
               : clear;
}

static bool has_digit(struct span cell)
{
    while (span_size(cell) && !text_is_digit(*cell.begin))
        cell.begin++;
    return span_size(cell) > 0;
}

/* No currency starts with a letter and two small ones. */
static enum cell_kind classify_text(struct span cell)
{
    const bool is_plain = span_size(cell) > 2 && text_is_letter(cell.begin[0]) &&
                          text_is_small_letter(cell.begin[1]) &&
                          text_is_small_letter(cell.begin[2]);
    return !is_plain && has_digit(cell) && dress_covers_number(cell) ? CELL_DRESSED : CELL_WORD;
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
    if (number_parse_real(cell.begin, cell.end, ',', value) == cell.end && cell.end[-1] != ',')
        return classify_marked(cell, CELL_COMMA, CELL_COMMA_UNCLEAR, *value);
    return text_is_one_of(cell, gaps) ? CELL_GAP : classify_text(cell);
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
               "signs, write a negative one as -1.5, or --exclude the column";
    }
}

bool cell_refuse(struct span cell, struct error *error)
{
    if (span_size(cell) == 0)
        return error_set(error, ERROR_INPUT, "the cell is empty; " FILL_IN);
    const enum cell_kind kind = cell_classify(cell);
    const struct suffixes suffix = dress_find_suffix(cell);
    return error_set(error, ERROR_INPUT, "'%s' %s", text_excerpt(cell).text,
                     kind == CELL_WORD && suffix.words + suffix.others
                         ? "is not a number; correct it, remove any unit, or --exclude the column"
                         : describe_fault(kind));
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

enum summary cell_summary(struct span cell)
{
    if (span_size(cell) < strlen("sum"))
        return SUMMARY_NONE;
    cell.end -= cell.end[-1] == ':';
    /* This is asked of every cell of text, and most are told by their first byte. */
    const int initial = (unsigned char)*cell.begin | ' ';
    if ((initial == 'g' || initial == 's' || initial == 't' || !isascii(initial)) &&
        text_is_one_of(cell, totals))
        return SUMMARY_TOTAL;
    if ((initial == 'a' || initial == 'm') && text_is_one_of(cell, averages))
        return SUMMARY_AVERAGE;
    return text_ends_with(cell, " Total") || text_ends_with(cell, " Ergebnis") ? SUMMARY_SUBTOTAL
                                                                               : SUMMARY_NONE;
}
