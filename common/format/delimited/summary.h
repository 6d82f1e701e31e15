/* Rows of delimited text that are labelled as worked out from other rows. */
#pragma once

#include "common/format/delimited/record.h"

enum summary {
    SUMMARY_NONE,
    SUMMARY_TOTAL,
    SUMMARY_SUBTOTAL, /* "North Total", which may also be a name */
    SUMMARY_AVERAGE,  /* which may also be a grade */
};

enum summary summary_look_up(struct span cell);

/* What the cell's words alone could mean. This is asked of every cell of text, and most are told by
 * their ends. */
static inline enum summary summary_of(struct span cell)
{
    if (span_size(cell) < strlen("sum"))
        return SUMMARY_NONE;
    const int first = (unsigned char)*cell.begin | ' ';
    const char last = cell.end[-1];
    const bool may_be_word = first == 'a' || first == 'g' || first == 'm' || first == 's' ||
                             first == 't' || first == (unsigned char)*"合";
    if (!may_be_word && last != 'l' && last != 's' && last != ':')
        return SUMMARY_NONE;
    return summary_look_up(cell);
}

/* Whether its place bears that out, given the `rest` of its record and the text `above` that. */
bool summary_labels_row(enum summary summary, struct span cell, struct record_reader rest,
                        struct span above);

/* Takes the reader's record if it has the label of a SUMMARY_TOTAL. */
bool summary_take_total(struct record_reader *reader);
