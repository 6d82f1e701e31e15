#include "common/format/delimited/notation.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/intake.h"

#define LEAST_ROUND_ROWS 3   /* fewer all end in 0 by chance */
#define LEAST_COUNTED_ROWS 4 /* and fewer count up by chance */
#define SHAPES_WHOLE (SHAPE_HUNDREDS | SHAPE_SMALL)

struct column_notation {
    size_t words;
    uint8_t dressed_shapes;
    struct suffixes suffixes;
    struct excerpt suspect;
    size_t suspect_row, suspect_line;
};

void notation_begin(struct notation *notation, const struct row_plan *plan,
                    const struct reader *reader, const uint32_t *match)
{
    const struct input_options *options = plan->options;
    const size_t columns = plan->layout->columns;
    const char likely_mark = plan->layout->separator == ';' ? ',' : '.';
    *notation =
        (struct notation){plan, match, .columns = alloc_zeroed(columns, sizeof *notation->columns)};
    notation->progressions = alloc_zeroed(columns, sizeof *notation->progressions);
    struct style *style = &notation->style;
    style->shapes = alloc_zeroed(columns, sizeof *style->shapes);
    if (options->decimal_mark)
        style->decimal = (struct decimal){options->decimal_mark, .is_clear = true};
    else if (reader->purpose == READ_TO_COUNT) /* either is a number: this only makes them quick */
        style->decimal = (struct decimal){likely_mark, .is_clear = true};
    else if (options->formatted) /* the other mark has a meaning too, so the first cannot choose */
        style->decimal.mark = likely_mark;
    if (options->formatted)
        style->dresses = alloc_array(columns, sizeof *style->dresses);
    for (size_t c = 0; options->formatted && c < columns; c++)
        style->dresses[c] = match[c] == NO_COLUMN ? 0 : reader->census.columns.all[match[c]].dress;
}

bool notation_conflicts(const struct notation *notation, const struct style *style)
{
    const struct style *known = &notation->style;
    for (size_t c = 0; known->dresses && c < notation->plan->layout->columns; c++)
        if (known->dresses[c] && style->dresses[c] && known->dresses[c] != style->dresses[c])
            return true;
    return known->decimal.mark && style->decimal.mark && known->decimal.mark != style->decimal.mark;
}

static bool refuse_unclear(const char *cell, struct error *error)
{
    const bool has_comma = strchr(cell, ',') != NULL;
    return error_set(
        error, ERROR_INPUT,
        "the mark in '%s' may separate thousands or decimals; for decimals pass --decimal %s, "
        "and for thousands --formatted --decimal %s",
        cell, has_comma ? "comma" : "point", has_comma ? "point" : "comma");
}

static void follow_steps(struct notation *notation, const struct table *rows)
{
    for (size_t c = 0; c < notation->plan->layout->columns; c++) {
        const struct field *field = &notation->plan->fields[c];
        struct progression *progression = &notation->progressions[c];
        for (size_t r = 0; field->use == FIELD_KEPT && !progression->is_uneven && r < rows->rows;
             r++)
            progression_add(progression, notation->rows + r,
                            ((const double *)table_row(rows, r).values)[field->place]);
    }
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
    follow_steps(notation, &piece->pile.table);
    notation->rows += piece->pile.table.rows;
    for (size_t c = 0; findings->tallies && c < notation->plan->layout->columns; c++) {
        const struct tally *tally = &findings->tallies[c];
        struct column_notation *column = &notation->columns[c];
        notation->style.shapes[c] |= findings->style.shapes[c];
        if (notation->style.dresses && findings->style.dresses[c])
            notation->style.dresses[c] = findings->style.dresses[c];
        column->words += tally->words;
        column->dressed_shapes |= tally->dressed_shapes;
        suffixes_add(&column->suffixes, tally->suffixes);
        if (tally->suspect.cell.begin && !column->suspect_line) {
            column->suspect = text_excerpt(tally->suspect.cell);
            column->suspect_row = piece->first_row + tally->suspect.row;
            column->suspect_line = piece->first_line + tally->suspect.line;
        }
    }
}

void notation_share_dresses(const struct notation *notation, struct columns *columns)
{
    for (size_t c = 0; notation->style.dresses && c < notation->plan->layout->columns; c++)
        if (notation->match[c] != NO_COLUMN)
            columns->all[notation->match[c]].dress = notation->style.dresses[c];
}

/* The shapes in all the columns that are read as numbers. */
static unsigned find_file_shapes(const struct notation *notation)
{
    unsigned shapes = 0;
    for (size_t c = 0; c < notation->plan->layout->columns; c++)
        if (notation->plan->fields[c].use == FIELD_KEPT && notation->columns[c].words == 0)
            shapes |= notation->style.shapes[c] | notation->columns[c].dressed_shapes;
    return shapes;
}

/* A program that writes decimals either pads them all, and has no 12 beside 1.500, or pads none,
 * and seldom has only 1.234 beside 950. Where 1.500 is 1500, spreadsheets write semicolons or tabs.
 * So a file of tabs in which every point is like that, and other numbers have none, gives no sign
 * that it has decimals at all. */
static bool points_may_group(const struct notation *notation, unsigned column, unsigned file)
{
    return column & SHAPE_HUNDREDS || (column & SHAPE_ROUND && column & SHAPE_SMALL) ||
           (notation->plan->layout->separator == '\t' && notation->rows >= LEAST_ROUND_ROWS &&
            file & SHAPES_WHOLE && !(file & (SHAPE_DECIMAL | SHAPE_GROUPED)));
}

static bool check_suspect(const struct notation *notation, size_t c, unsigned file_shapes,
                          bool is_listed, struct error *error)
{
    const struct row_plan *plan = notation->plan;
    const unsigned shapes = notation->style.shapes[c] | notation->columns[c].dressed_shapes;
    const char *cell = notation->columns[c].suspect.text;
    if (shapes & SHAPE_DECIMAL || !(shapes & SHAPES_SUSPECT))
        return true;
    if (shapes & SHAPE_PADDED && !(shapes & (SHAPE_GROUPED | SHAPE_ROUND)))
        return is_listed || plan->fields[c].use == FIELD_WEIGHT ||
               error_set(error, ERROR_INPUT,
                         "'%s' has leading zeros, like a code; pass the column to --id or "
                         "--exclude, or list it in --columns",
                         cell);
    return notation->style.decimal.mark != '.' || plan->options->decimal_mark ||
           !points_may_group(notation, shapes, file_shapes) || refuse_unclear(cell, error);
}

/* Without a name, a counter comes first. */
static void doubt_counters(const struct notation *notation, struct reader *reader)
{
    const struct layout *layout = notation->plan->layout;
    const bool may_be_data =
        counters_may_be_data(notation->progressions, layout->columns, notation->rows);
    for (size_t c = 0; c < MAX(layout->names.count, 1); c++) {
        const char *name = layout->names.count ? layout->names.items[c] : NULL;
        if (!progression_counts(&notation->progressions[c], notation->rows))
            continue;
        struct fault *fault = &reader->census.columns.all[notation->match[c]].fault;
        struct error cause;
        if (!fault->message && !counter_check(name, may_be_data, &cause))
            *fault = (struct fault){reader->input->rows,
                                    layout_describe_fault(layout, reader->file->name,
                                                          notation->plan->first_line, c, &cause)};
        else if (name && notation->rows >= LEAST_COUNTED_ROWS)
            reader_warn(reader,
                        alloc_printf("column '%s' counts up by one; if it numbers the rows, pass "
                                     "it to --id or --exclude",
                                     text_excerpt(span_of(name)).text));
    }
}

bool notation_settle(const struct notation *notation, struct reader *reader, struct error *error)
{
    if (notation->marked_line && !notation->style.decimal.is_clear) {
        refuse_unclear(notation->first_marked.text, error);
        return reader_blame(reader, "line", notation->marked_line, error);
    }
    const struct columns *columns = &reader->census.columns;
    const uint32_t *match = notation->match;
    if (!columns->are_listed)
        doubt_counters(notation, reader);
    const size_t first_row = intake_next_row(reader) - notation->rows;
    const unsigned file_shapes = find_file_shapes(notation);
    for (size_t c = 0; c < notation->plan->layout->columns; c++) {
        if (match[c] == NO_COLUMN)
            continue;
        struct column *column = &columns->all[match[c]];
        const struct column_notation *own = &notation->columns[c];
        const size_t units = suffixes_count_units(own->suffixes);
        progression_join(&column->progression, &notation->progressions[c], first_row);
        if (2 * units > own->words && notation->plan->fields[c].is_heeded) {
            column->words -= units;
            column->numbers += units;
        }
        struct error cause;
        if (!column->fault.message &&
            !check_suspect(notation, c, file_shapes, columns->are_listed, &cause))
            column->fault = (struct fault){
                own->suspect_row, layout_describe_fault(notation->plan->layout, reader->file->name,
                                                        own->suspect_line, c, &cause)};
    }
    return true;
}

void notation_free(struct notation *notation)
{
    free(notation->style.shapes);
    free(notation->style.dresses);
    free(notation->columns);
    free(notation->progressions);
}
