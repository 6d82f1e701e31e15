/* What one cell of delimited text holds. A cell comes without its quotes and outer blanks. */
#pragma once

#include "common/base/error.h"
#include "common/format/text.h"

enum cell_kind {
    CELL_GAP, /* nothing, or a stand-in such as "n/a" or "NaN" */
    CELL_WORD,
    CELL_UNMARKED,      /* 12 */
    CELL_POINT,         /* 1.5 */
    CELL_COMMA,         /* 1,5 */
    CELL_POINT_UNCLEAR, /* 1.500, where the mark might separate thousands */
    CELL_COMMA_UNCLEAR, /* 1,500 */
    CELL_DRESSED,       /* $5, 12%, 1,234.5: meant as a number, but not read as one */
    CELL_INFINITE,
};

static inline bool cell_is_numeric(enum cell_kind kind)
{
    return kind != CELL_GAP && kind != CELL_WORD;
}

enum cell_kind cell_classify(struct span cell);

/* The same, with the value of a number that is not dressed. */
enum cell_kind cell_read(struct span cell, double *value);

/* Says why a cell that is not a number with the file's decimal mark is refused. Returns false. */
bool cell_refuse(struct span cell, struct error *error);

/* A word that cannot be a mistyped number, and so may be a column's name. */
bool cell_is_name(struct span cell);

/* The label of a row that adds up other rows. */
bool cell_is_total(struct span cell);
