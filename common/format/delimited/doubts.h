/* Lines of delimited text that may not be what they seem: totals without a label, blank lines and
 * titles. Only the end of the file shows whether they are refused, reported or harmless. */
#pragma once

#include "common/format/delimited/findings.h"

/* Set the plan, and leave the rest zeroed. Lines are 0 until there is one. */
struct doubts {
    const struct row_plan *plan;
    size_t bare_line, blank_line, average_line, total_line, last_line;
    size_t rows, averages, totals;
    char last_byte; /* of the pieces so far */
    struct column_sum sums[SUMMED_COLUMNS];
    double last_row[SUMMED_COLUMNS];
};

/* Takes the pieces in order. */
void doubts_add(struct doubts *doubts, const struct piece *piece, const struct findings *findings);

bool doubts_settle(const struct doubts *doubts, struct reader *reader, struct error *error);
