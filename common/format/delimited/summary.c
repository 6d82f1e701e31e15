#include "common/format/delimited/summary.h"

#include "common/base/numbers.h"
#include "common/format/delimited/cell.h"

#define GROUP_REACH 4096 /* bytes above a subtotal in which to look for its group */

/* summary_of() must know the first byte of each word in these lists. */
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
enum summary summary_look_up(struct span cell)
{
    cell.end -= text_ends_with(cell, ":");
    if (text_is_one_of(cell, totals))
        return SUMMARY_TOTAL;
    if (text_is_one_of(cell, averages))
        return SUMMARY_AVERAGE;
    return text_ends_with(cell, " Total") || text_ends_with(cell, " Ergebnis") ? SUMMARY_SUBTOTAL
                                                                               : SUMMARY_NONE;
}

/* A label stands before its numbers. After them, the same word is a remark. */
static bool has_number_left(struct record_reader reader)
{
    while (reader.has_cell)
        if (cell_is_numeric(cell_classify(record_cell(&reader))))
            return true;
    return false;
}

/* Whether "North Total" comes after a cell "North". */
static bool follows_its_group(struct span label, struct span above, char separator)
{
    const char *space = memrchr(label.begin, ' ', span_size(label));
    const size_t size = (size_t)(space - label.begin);
    const char *at = above.end - MIN(span_size(above), GROUP_REACH);
    for (; (at = memmem(at, (size_t)(above.end - at), label.begin, size)); at++)
        if (at[size] == separator || at[size] == '"')
            return true;
    return false;
}

bool summary_labels_row(enum summary summary, struct span cell, struct record_reader rest,
                        struct span above)
{
    return has_number_left(rest) &&
           (summary != SUMMARY_SUBTOTAL || follows_its_group(cell, above, rest.separator));
}

bool summary_take_total(struct record_reader *reader)
{
    struct record_reader ahead = *reader;
    bool is_total = false;
    while (ahead.has_cell)
        is_total |= summary_of(record_cell(&ahead)) == SUMMARY_TOTAL && has_number_left(ahead);
    if (!is_total || ahead.bad_quote)
        return false;
    *reader = ahead;
    return true;
}
