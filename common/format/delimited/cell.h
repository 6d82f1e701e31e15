/* What one cell of delimited text holds. A cell comes without its quotes and outer blanks. */
#pragma once

#include "common/format/delimited/digits.h"

#define FIRST_DAY 10000    /* in 1927, to a spreadsheet */
#define LAST_DAY 73050     /* in 2099 */
#define FIRST_MONTH 190001 /* and longer dates and Unix times are greater */

enum cell_kind {
    CELL_GAP, /* nothing, or a stand-in such as "n/a" or "NaN" */
    CELL_WORD,
    CELL_UNMARKED,      /* 12 */
    CELL_POINT,         /* 1.5 */
    CELL_COMMA,         /* 1,5 */
    CELL_POINT_UNCLEAR, /* 1.500, where the mark might separate thousands */
    CELL_COMMA_UNCLEAR, /* 1,500 */
    CELL_DRESSED,       /* $5, 12%, 1,234.5: meant as a number, but not a plain one */
    CELL_INFINITE,
};

static inline bool cell_is_numeric(enum cell_kind kind)
{
    return kind != CELL_GAP && kind != CELL_WORD;
}

static inline bool cell_has_mark(enum cell_kind kind)
{
    return kind >= CELL_POINT && kind <= CELL_COMMA_UNCLEAR;
}

/* Of a kind that has one. */
static inline char cell_mark(enum cell_kind kind)
{
    return kind == CELL_POINT || kind == CELL_POINT_UNCLEAR ? '.' : ',';
}

/* Whether a cell that was read could be a date: a spreadsheet's count of days, 20240131 or a Unix
 * time. Years and days of the month are numbers like any other. */
static inline bool cell_is_date(enum cell_kind kind, const double *value)
{
    return (kind == CELL_UNMARKED || cell_has_mark(kind)) && *value >= FIRST_DAY &&
           (*value <= LAST_DAY || *value >= FIRST_MONTH);
}

/* Most text is told at a glance. Only "inf" and gaps such as "nan" and "null" start with a letter
 * and have no digit, and no amount starts with a letter and two small ones. */
static inline bool cell_is_plain_word(struct span cell)
{
    const char initial = (char)(span_size(cell) ? cell.begin[0] | ' ' : 0);
    if (!text_is_small_letter(initial) || initial == 'i' || initial == 'n')
        return false;
    return (span_size(cell) >= 3 && text_is_small_letter(cell.begin[1]) &&
            text_is_small_letter(cell.begin[2])) ||
           !digits_may_be_in(cell);
}

enum cell_kind cell_classify(struct span cell);

/* The same for a cell with ASCII digits, with the value of a number that is not dressed. */
enum cell_kind cell_read(struct span cell, double *value);

/* Fails unless it has only digits. */
bool cell_read_whole(struct span cell, uint64_t *number);

/* Corrects what cell_read() gave for a number in dress, if that suits the decimal mark. Returns the
 * hash of its dress, or DRESS_NONE. */
uint32_t cell_undress(struct span cell, char mark, enum cell_kind *kind, double *value);

/* Why a cell that is not a number with the file's decimal mark is refused: "is not ...". */
const char *cell_describe_fault(struct span cell);

/* A word that cannot be a mistyped number, and so may be a column's name. */
bool cell_is_name(struct span cell);

/* What a spreadsheet shows for a formula that failed, such as #N/A or #DIV/0!. */
bool cell_is_failure(struct span cell);
