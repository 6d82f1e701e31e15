/* Parses one piece of delimited text: the numbers go to its pile, and the rest is counted. */
#pragma once

#include "common/format/layout.h"
#include "common/format/pieces.h"

#define SUMMED_COLUMNS 8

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
};

/* A file has one decimal mark, which its first number with a mark shows. */
struct decimal {
    char mark;     /* or 0 */
    bool is_clear; /* some number shows that it does not separate thousands */
};

struct row_plan {
    const struct layout *layout;
    size_t first_line; /* of the layout's first record */
    const struct input_options *options;
    struct field *fields;
    struct pile_kind kind;
};

struct tally {
    size_t gaps, words;
    struct span fault;            /* the first cell that a numeric column may not have */
    size_t fault_row, fault_line; /* from 0, within the piece */
};

struct column_sum {
    double sum;
    size_t terms; /* that are neither 0 nor gaps */
};

/* What a piece shows besides its rows. */
struct findings {
    struct tally *tallies; /* one for each of the file's columns; the caller frees them */
    struct decimal decimal;
    struct span first_marked; /* the cell that set the mark, if one did */
    const char *bare_row, *last_row;
    size_t averages;                        /* rows with such a label */
    const char *average_row;                /* the last of them */
    struct column_sum sums[SUMMED_COLUMNS]; /* of the first columns kept */
};

/* `decimal` is what the pieces before have shown. */
void rows_parse(const struct row_plan *plan, struct decimal decimal, struct piece *piece,
                struct findings *findings);
