#include "common/format/delimited/doubts.h"

#include <math.h>

#include "common/base/alloc.h"

#define TOTALS_TOLERANCE 1e-4 /* they are often rounded */
#define AVERAGE_TOLERANCE 1e-2
#define ROWS_BEYOND_CHANCE 8 /* from so many on, one column that adds up is enough */

static bool may_have_blank_line(const struct piece *piece)
{
    const bool last_is_open = piece->stop > piece->text.begin && !text_is_line_end(piece->stop[-1]);
    return piece->line_ends + last_is_open > piece->pile.table.rows;
}

/* Returns 0 if there is none. CR CR LF is a line end that was translated twice. */
static size_t find_blank_line(const struct piece *piece, char byte_before)
{
    for (const char *at = piece->text.begin; at < piece->stop;
         at = text_next_line(at, piece->stop)) {
        const bool follows_return = (at > piece->text.begin ? at[-1] : byte_before) == '\r';
        if (text_is_line_end(*at) &&
            !(follows_return && text_starts_with((struct span){at, piece->stop}, "\r\n")))
            return piece_line_of(piece, at);
    }
    return 0;
}

void doubts_add(struct doubts *doubts, const struct piece *piece, const struct findings *findings)
{
    const struct table *table = &piece->pile.table;
    if (!doubts->bare_line && findings->bare_row)
        doubts->bare_line = piece_line_of(piece, findings->bare_row);
    if (doubts->plan->layout->columns == 1 && !doubts->blank_line && may_have_blank_line(piece))
        doubts->blank_line = find_blank_line(piece, doubts->last_byte);
    if (piece->stop > piece->text.begin)
        doubts->last_byte = piece->stop[-1];
    if (findings->averages && doubts->averages == 0)
        doubts->average_line = piece_line_of(piece, findings->average_row);
    doubts->averages += findings->averages;
    if (findings->totals && doubts->totals == 0)
        doubts->total_line = piece_line_of(piece, findings->total_row);
    doubts->totals += findings->totals;
    if (table->rows == 0)
        return;
    doubts->rows += table->rows;
    doubts->last_line = piece->first_line + piece->line_ends -
                        text_count_line_ends((struct span){findings->last_row, piece->stop});
    const double *last = table_row(table, table->rows - 1).values;
    for (size_t c = 0; c < MIN(table->columns, SUMMED_COLUMNS); c++) {
        doubts->sums[c].sum += findings->sums[c].sum;
        doubts->sums[c].terms += findings->sums[c].terms;
        doubts->last_row[c] = last[c];
    }
}

/* Finds a row of totals that has no label, or one in another language. Returns how many columns
 * show it, or 0 if more deny it. A column of averages does neither, nor does a copy of its
 * neighbour. */
static size_t count_totalled_columns(const struct doubts *doubts)
{
    size_t count = 0, denials = 0;
    for (size_t c = 0; c < MIN(doubts->plan->kind.columns, SUMMED_COLUMNS); c++) {
        const double last = doubts->last_row[c], others = doubts->sums[c].sum - last;
        if (fabs(others - last) <= TOTALS_TOLERANCE * fabs(last))
            count += fabs(last) > 0 && doubts->sums[c].terms >= ENOUGH_TERMS &&
                     !(count && last == doubts->last_row[c - 1]);
        else
            denials +=
                fabs(others - last * (double)(doubts->rows - 1)) > AVERAGE_TOLERANCE * fabs(others);
    }
    return denials < count ? count : 0;
}

bool doubts_settle(const struct doubts *doubts, struct reader *reader, struct error *error)
{
    if (doubts->blank_line && doubts->blank_line < doubts->last_line) {
        error_set(error, ERROR_INPUT,
                  "in a single column, a blank line may be an empty cell; remove it, or write NA "
                  "and pass --missing skip or mean");
        return reader_blame(reader, "line", doubts->blank_line, error);
    }
    if (doubts->averages == 1 && doubts->average_line == doubts->last_line) {
        error_set(error, ERROR_INPUT,
                  "the last row is labelled as an average; remove it, or pass --totals keep if it "
                  "is data");
        return reader_blame(reader, "line", doubts->last_line, error);
    }
    const size_t totalled =
        reader->options->totals == TOTALS_KEEP ? 0 : count_totalled_columns(doubts);
    if (totalled > 1 || (totalled && doubts->rows >= ROWS_BEYOND_CHANCE)) {
        error_set(error, ERROR_INPUT,
                  "the last row is the sum of the others; remove a row of totals, or pass "
                  "--totals keep if it is data");
        return reader_blame(reader, "line", doubts->last_line, error);
    }
    if (totalled)
        reader_warn(reader, alloc_printf("the last row is the sum of the others; if it is a row of "
                                         "totals, remove it"));
    if (doubts->totals)
        reader_warn(reader,
                    alloc_printf("passed over %zu row%s of totals, from line %zu", doubts->totals,
                                 doubts->totals == 1 ? "" : "s", doubts->total_line));
    if (doubts->plan->layout->has_title)
        reader_warn(reader, alloc_printf("took what is above line %zu for a title",
                                         doubts->plan->first_line));
    if (doubts->bare_line && doubts->bare_line < doubts->last_line)
        reader_warn(reader,
                    alloc_printf("passed over rows that have only separators, from line %zu",
                                 doubts->bare_line));
    return true;
}
