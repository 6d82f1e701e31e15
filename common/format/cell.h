/* What one cell of delimited text holds. A cell comes without its quotes and outer blanks. */
#pragma once

#include "common/format/text.h"

enum cell_kind {
    CELL_GAP, /* nothing, or a stand-in such as "n/a" */
    CELL_WORD,
    CELL_UNMARKED,      /* 12 */
    CELL_POINT,         /* 1.5 */
    CELL_COMMA,         /* 1,5 */
    CELL_POINT_UNCLEAR, /* 1.500, where the mark might separate thousands */
    CELL_COMMA_UNCLEAR, /* 1,500 */
    CELL_DRESSED,       /* $5, 12%, 1,234.5: meant as a number, but not read as one */
    CELL_KINDS,
};

static inline bool cell_is_numeric(enum cell_kind kind)
{
    return kind != CELL_GAP && kind != CELL_WORD;
}

enum cell_kind cell_classify(struct span cell);

/* Succeeds only for a finite number that fills the cell. */
bool cell_parse(struct span cell, char decimal_mark, double *value);

/* Says why cell_parse() failed. Returns false. */
bool cell_refuse(struct span cell, char decimal_mark, struct error *error);

/* A word that cannot be a mistyped number, and so may be a column's name. */
bool cell_is_name(struct span cell);

/* The label of a row that adds up other rows. */
bool cell_is_total(struct span cell);
