/* How a delimited file writes its numbers, where no single cell can tell: whether the mark in 1.500
 * separates thousands, and whether 12furlongs, 00123 and 1, 2, 3 are amounts or codes. The evidence
 * adds up in the same way however the file was cut into pieces. */
#pragma once

#include "common/format/delimited/findings.h"

struct notation {
    const struct row_plan *plan;
    const uint32_t *match; /* the input's column for each of the file's */
    struct style style;

    struct excerpt first_marked;
    size_t marked_line, rows;
    struct column_notation *columns;
    struct progression *progressions; /* one for each of those */
};

void notation_begin(struct notation *notation, const struct row_plan *plan,
                    const struct reader *reader, const uint32_t *match);

/* Whether a piece took another style than that of the pieces before, and must be parsed again. */
bool notation_conflicts(const struct notation *notation, const struct style *style);

/* Takes the pieces in order. */
void notation_add(struct notation *notation, const struct piece *piece,
                  const struct findings *findings);

/* Gives the input's columns the dresses met so far, so that rows never get ahead of their units. */
void notation_share_dresses(const struct notation *notation, struct columns *columns);

/* Refuses a file whose decimal mark is unclear. Then gives the input's columns their last counts,
 * faults and progressions. */
bool notation_settle(const struct notation *notation, struct reader *reader, struct error *error);

/* Accepts a zeroed notation. */
void notation_free(struct notation *notation);
