/* One parallel pass over the rows of a delimited file. It parses the chosen columns into a table,
 * and counts what kinds of cell the others hold. With no column chosen, it is a census. */
#pragma once

#include "common/format/cell.h"
#include "common/format/layout.h"

#define ROWS_NOT_CHOSEN SIZE_MAX

struct tally {
    size_t cells[CELL_KINDS];
};

struct row_pass {
    const struct source *source;
    const struct layout *layout;
    size_t byte_limit; /* stop at the first record beyond this much of the body */
    char decimal_mark;
    const size_t *places; /* for each of the file's columns: the table's, or ROWS_NOT_CHOSEN */
    size_t chosen;

    /* Filled by rows_read(). The caller frees the first two, even after a failure. */
    struct table table;
    struct tally *tallies; /* one for each of the file's columns */
    const char *bare_row;  /* a row of separators alone with data below it, or NULL */
};

bool rows_read(struct row_pass *pass, struct pool *pool, struct error *error);

void tally_add(struct tally *sum, const struct tally *tally);
