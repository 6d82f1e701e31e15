#include "common/format/notation.h"

#include <stdlib.h>

#include "common/base/alloc.h"

#define LEAST_ROUND_ROWS 3 /* fewer all end in 0 by chance */
#define SHAPES_WHOLE (SHAPE_HUNDREDS | SHAPE_SMALL)

struct column_notation {
    size_t words;
    struct suffixes suffixes;
    char grouped[sizeof "-999.999"]; /* the first number like that */
    size_t grouped_row, grouped_line;
};

void notation_begin(struct notation *notation, const struct row_plan *plan, enum purpose purpose)
{
    const struct input_options *options = plan->options;
    const size_t columns = plan->layout->columns;
    const char likely_mark = plan->layout->separator == ';' ? ',' : '.';
    *notation =
        (struct notation){plan, .columns = alloc_zeroed(columns, sizeof *notation->columns)};
    struct style *style = &notation->style;
    style->shapes = alloc_zeroed(columns, sizeof *style->shapes);
    if (purpose == READ_TO_COUNT) /* either is a number: this only makes them quick */
        style->decimal = (struct decimal){likely_mark, .is_clear = true};
    else if (options->decimal_mark)
        style->decimal = (struct decimal){options->decimal_mark, .is_clear = true};
    else if (options->formatted) /* the other mark has a meaning too, so the first cannot choose */
        style->decimal.mark = likely_mark;
    if (options->formatted)
        style->dresses = alloc_zeroed(columns, sizeof *style->dresses);
}

bool notation_conflicts(const struct notation *notation, const struct style *style)
{
    const struct style *known = &notation->style;
    for (size_t c = 0; known->dresses && c < notation->plan->layout->columns; c++)
        if (known->dresses[c] && style->dresses[c] && known->dresses[c] != style->dresses[c])
            return true;
    return known->decimal.mark && style->decimal.mark && known->decimal.mark != style->decimal.mark;
}

static void describe_unclear(const char *cell, struct error *error)
{
    const bool has_comma = strchr(cell, ',') != NULL;
    error_set(
        error, ERROR_INPUT,
        "the mark in '%s' may separate thousands or decimals; for decimals pass --decimal %s, "
        "and for thousands --formatted --decimal %s",
        cell, has_comma ? "comma" : "point", has_comma ? "point" : "comma");
}

void notation_add(struct notation *notation, const struct piece *piece,
                  const struct findings *findings)
{
    if (!notation->marked_line && findings->first_marked.begin) {
        notation->style.decimal.mark = findings->style.decimal.mark;
        notation->first_marked = text_excerpt(findings->first_marked);
        notation->marked_line = piece_line_of(piece, findings->first_marked.begin);
    }
    notation->style.decimal.is_clear |= findings->style.decimal.is_clear;
    notation->rows += piece->pile.table.rows;
    for (size_t c = 0; c < notation->plan->layout->columns; c++) {
        const struct tally *tally = &findings->tallies[c];
        struct column_notation *column = &notation->columns[c];
        notation->style.shapes[c] |= findings->style.shapes[c];
        if (notation->style.dresses && findings->style.dresses[c])
            notation->style.dresses[c] = findings->style.dresses[c];
        column->words += tally->words;
        suffixes_add(&column->suffixes, tally->suffixes);
        if (tally->grouped.cell.begin && !column->grouped_line) {
            memcpy(column->grouped, tally->grouped.cell.begin, span_size(tally->grouped.cell));
            column->grouped_row = piece->first_row + tally->grouped.row;
            column->grouped_line = piece->first_line + tally->grouped.line;
        }
    }
}

/* The shapes in all the columns that are read as numbers. */
static unsigned find_file_shapes(const struct notation *notation)
{
    unsigned shapes = 0;
    for (size_t c = 0; c < notation->plan->layout->columns; c++)
        if (notation->plan->fields[c].use == FIELD_KEPT && notation->columns[c].words == 0)
            shapes |= notation->style.shapes[c];
    return shapes;
}

/* A program that writes decimals either pads them all, and has no 12 beside 1.500, or pads none,
 * and seldom has only 1.234 beside 950. A file in which every point is like that of 1.500, and
 * other numbers have none, gives no sign that it has decimals at all. */
static bool points_may_group(unsigned column, unsigned file, size_t rows)
{
    if (column & SHAPE_DECIMAL || !(column & SHAPES_WITH_GROUP))
        return false;
    return column & SHAPE_HUNDREDS || (column & SHAPE_ROUND && column & SHAPE_SMALL) ||
           (rows >= LEAST_ROUND_ROWS && file & SHAPES_WHOLE &&
            !(file & (SHAPE_DECIMAL | SHAPE_GROUPED)));
}

static struct fault blame_point(const struct notation *notation, size_t c, const char *file)
{
    const struct column_notation *column = &notation->columns[c];
    struct error error;
    describe_unclear(column->grouped, &error);
    return (struct fault){
        column->grouped_row,
        layout_describe_fault(notation->plan->layout, file, column->grouped_line, c, &error)};
}

bool notation_settle(const struct notation *notation, struct reader *reader, const uint32_t *match,
                     struct error *error)
{
    if (notation->marked_line && !notation->style.decimal.is_clear) {
        describe_unclear(notation->first_marked.text, error);
        return reader_blame(reader, "line", notation->marked_line, error);
    }
    const bool points_were_assumed =
        notation->style.decimal.mark == '.' && !reader->options->decimal_mark;
    const unsigned file_shapes = find_file_shapes(notation);
    for (size_t c = 0; c < notation->plan->layout->columns; c++) {
        if (match[c] == NO_COLUMN)
            continue;
        struct column *column = &reader->census.columns.all[match[c]];
        const size_t units = suffixes_count_units(notation->columns[c].suffixes);
        if (2 * units > notation->columns[c].words) {
            column->words -= units;
            column->numbers += units;
        }
        if (!column->fault.message && points_were_assumed &&
            points_may_group(notation->style.shapes[c], file_shapes, notation->rows))
            column->fault = blame_point(notation, c, reader->file->name);
    }
    return true;
}

void notation_free(struct notation *notation)
{
    free(notation->style.shapes);
    free(notation->style.dresses);
    free(notation->columns);
}
