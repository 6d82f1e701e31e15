/* Rows of delimited text that are labelled as worked out from other rows. */
#pragma once

#include "common/format/record.h"

enum summary {
    SUMMARY_NONE,
    SUMMARY_TOTAL,
    SUMMARY_SUBTOTAL, /* "North Total", which may also be a name */
    SUMMARY_AVERAGE,  /* which may also be a grade */
};

/* What the cell's words alone could mean. */
enum summary summary_of(struct span cell);

/* Whether its place bears that out, given the `rest` of its record and the text `above` that. */
bool summary_labels_row(enum summary summary, struct span cell, struct record_reader rest,
                        struct span above);

/* Takes the reader's record if it has the label of a SUMMARY_TOTAL. */
bool summary_take_total(struct record_reader *reader);
