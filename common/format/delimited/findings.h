/* The plan by which the pieces of delimited text are read, and what each shows besides its rows. */
#pragma once

#include "common/format/delimited/cell.h"
#include "common/format/delimited/dress.h"
#include "common/format/delimited/layout.h"
#include "common/format/number.h"
#include "common/format/pieces.h"

#define SUMMED_COLUMNS 8
#define ENOUGH_TERMS 4 /* a total and its addends; fewer add up by chance */
#define SHAPES_SUSPECT (SHAPE_GROUPED | SHAPE_ROUND | SHAPE_PADDED)

enum field_use {
    FIELD_IGNORED,
    FIELD_COUNTED, /* only its role is in question */
    FIELD_KEPT,
    FIELD_WEIGHT,
    FIELD_ID,
};

/* What is done with one of a file's columns. */
struct field {
    enum field_use use;
    uint32_t place; /* for its number; the two after the row's end take a weight and any other */
    uint32_t run;   /* of fields from here on whose places follow each other; 0 if text is likely */
    enum dating dating;
    bool is_heeded; /* as by columns_heed() */
};

/* A file has one decimal mark, which its first number with a mark shows. */
struct decimal {
    char mark;     /* or 0 */
    bool is_clear; /* some number shows that it does not separate thousands */
};

/* How the file's numbers have been written so far. */
struct style {
    struct decimal decimal;
    uint8_t *shapes;   /* for each field, the set of those that it has had */
    uint32_t *dresses; /* for each, the one that it must have, or 0; only for --formatted */
};

struct row_plan {
    const struct layout *layout;
    size_t first_line; /* of the layout's first record */
    const struct input_options *options;
    struct field *fields;
    struct pile_kind kind;
};

struct sighting {
    struct span cell; /* zeroed if there was none */
    size_t row, line; /* from 0, within the piece */
};

struct tally {
    size_t gaps, words;
    uint8_t dressed_shapes;   /* kept out of the style, whose shapes admit plain numbers */
    struct suffixes suffixes; /* among the words */
    struct sighting fault;    /* the first cell that a numeric column may not have */
    struct sighting suspect;  /* the first of such a shape, unless the style had one */
};

struct column_sum {
    double sum;
    size_t terms; /* that are neither 0 nor gaps, counted until there are enough */
};

/* What a piece shows besides its rows. */
struct findings {
    struct tally *tallies;    /* one for each of the file's columns, or NULL if all are zero */
    struct style style;       /* up to the piece's end */
    struct span first_marked; /* the first cell whose mark was looked at */
    const char *bare_row, *last_row;
    size_t averages;                        /* rows with such a label */
    const char *average_row;                /* the last of them */
    size_t totals;                          /* rows that were passed over */
    const char *total_row;                  /* the first of them */
    struct column_sum sums[SUMMED_COLUMNS]; /* of the first columns kept */

    const char *counted; /* the piece's line ends have been counted up to here */
    size_t line_ends;
};

/* `style` is what the pieces before have shown. The findings are zeroed, or an earlier piece's. */
void findings_begin(struct findings *findings, const struct row_plan *plan,
                    const struct style *style, const struct piece *piece);

/* Counts the piece's next cell that may hold a value, and returns that: NaN for a gap, and 0 for a
 * fault. */
double findings_take_cell(struct findings *findings, const struct row_plan *plan, size_t row,
                          size_t column, struct span cell);

/* Tries a quick way to do the same, for a column that has shown text. */
static inline bool findings_count_word(struct findings *findings, size_t column, struct span cell)
{
    if (!findings->tallies || !findings->tallies[column].fault.cell.begin ||
        !cell_is_plain_word(cell))
        return false;
    findings->tallies[column].words++;
    return true;
}

void findings_free(struct findings *findings);
