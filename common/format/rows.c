#include "common/format/rows.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/cell.h"
#include "common/format/record.h"
#include "common/format/weights.h"

/* As a decimal mark this admits only whole numbers, since digits are taken first. */
#define NO_MARK '0'
#define GROUP_REACH 4096 /* bytes above a subtotal in which to look for its group */

struct parse {
    const struct row_plan *plan;
    struct piece *piece;
    struct findings *findings;
    struct record_reader reader;
    char fast_mark;      /* with which a number needs no closer look */
    const char *counted; /* line ends have been counted up to here */
    size_t line_ends;
    bool met_total;
};

static void choose_fast_mark(struct parse *parse)
{
    const struct decimal decimal = parse->findings->style.decimal;
    /* A comma that ends a cell is never a decimal mark, though a quoted one may be. */
    const bool usable = decimal.is_clear && decimal.mark != parse->reader.separator;
    parse->fast_mark = (char)(usable ? decimal.mark : NO_MARK);
}

static bool accept_mark(struct parse *parse, struct span cell, enum cell_kind kind)
{
    struct decimal *decimal = &parse->findings->style.decimal;
    const char mark = cell_mark(kind);
    if (!decimal->mark)
        decimal->mark = mark;
    if (mark != decimal->mark)
        return false;
    if (!parse->findings->first_marked.begin)
        parse->findings->first_marked = cell;
    /* The semicolon is the separator of the countries that write 1,5. Elsewhere, points are judged
     * a column at a time. */
    decimal->is_clear |=
        kind == CELL_POINT || kind == CELL_COMMA ||
        (mark == '.' && parse->reader.separator != ';' && !parse->plan->options->formatted);
    choose_fast_mark(parse);
    return true;
}

static bool accept_cell(struct parse *parse, enum field_use use, struct span cell,
                        enum cell_kind kind)
{
    switch (kind) {
    case CELL_UNMARKED:
        return true;
    case CELL_GAP:
        return use == FIELD_WEIGHT || parse->plan->options->missing != MISSING_REFUSE;
    case CELL_WORD:
    case CELL_DRESSED:
    case CELL_INFINITE:
        return false;
    default:
        return use == FIELD_COUNTED || accept_mark(parse, cell, kind);
    }
}

/* Cells must be sighted in order. */
static struct sighting sight(struct parse *parse, struct span cell)
{
    parse->line_ends += text_count_line_ends((struct span){parse->counted, cell.begin});
    parse->counted = cell.begin;
    return (struct sighting){cell, parse->piece->pile.table.rows, parse->line_ends};
}

static void note_shape(struct parse *parse, size_t column, struct span cell, double value)
{
    uint8_t *shapes = &parse->findings->style.shapes[column];
    if (*shapes & SHAPE_DECIMAL)
        return;
    const enum number_shape shape = number_shape(cell.begin, cell.end, value);
    if (shape & SHAPES_WITH_GROUP && !(*shapes & SHAPES_WITH_GROUP))
        parse->findings->tallies[column].grouped = sight(parse, cell);
    *shapes |= shape;
}

static void count_word(struct tally *tally, struct span cell)
{
    tally->words++;
    if (dress_may_have_suffix(cell))
        suffixes_add(&tally->suffixes, dress_find_suffix(cell));
}

static void keep_id(struct pile *pile, const struct cell *cell)
{
    uint64_t *offsets = pile->table.ids.offsets + pile->table.rows;
    offsets[1] = offsets[0] + cell_copy(cell, pile_reserve_id(pile, span_size(cell->text)));
}

static bool has_number_left(struct record_reader reader)
{
    while (reader.has_cell)
        if (cell_is_numeric(cell_classify(record_cell(&reader))))
            return true;
    return false;
}

/* Whether "North Total" comes after a cell "North". */
static bool follows_its_group(const struct parse *parse, struct span label)
{
    const size_t size =
        (size_t)((const char *)memrchr(label.begin, ' ', span_size(label)) - label.begin);
    const char *row = parse->findings->last_row;
    const char *at = row - MIN((size_t)(row - parse->piece->text.begin), GROUP_REACH);
    for (; (at = memmem(at, (size_t)(row - at), label.begin, size)); at++)
        if (at[size] == parse->reader.separator || at[size] == '"')
            return true;
    return false;
}

/* A label stands before its numbers. After them, the same word is a remark. */
static bool check_label(struct parse *parse, struct span cell)
{
    const enum summary summary = cell_summary(cell);
    if (summary == SUMMARY_NONE || !has_number_left(parse->reader) ||
        (summary == SUMMARY_SUBTOTAL && !follows_its_group(parse, cell)))
        return true;
    if (summary == SUMMARY_AVERAGE) {
        parse->findings->averages++;
        parse->findings->average_row = parse->findings->last_row;
        return true;
    }
    parse->piece->fault = cell.begin;
    parse->met_total = summary == SUMMARY_TOTAL;
    return error_set(&parse->piece->error, ERROR_INPUT,
                     "'%s' marks a row of totals; %s, or --totals keep if it is data",
                     text_excerpt(cell).text,
                     parse->met_total ? "pass --totals skip" : "remove it");
}

/* Passes over the record if check_label() would take it for a total. */
static bool skip_total(struct parse *parse)
{
    struct record_reader ahead = parse->reader;
    bool is_total = false;
    while (ahead.has_cell)
        is_total |= cell_summary(record_cell(&ahead)) == SUMMARY_TOTAL && has_number_left(ahead);
    if (!is_total || ahead.bad_quote)
        return false;
    if (parse->findings->totals++ == 0)
        parse->findings->total_row = parse->reader.at;
    parse->reader = ahead;
    return true;
}

static bool accept_dress(struct parse *parse, size_t column, uint32_t dress)
{
    uint32_t *known = &parse->findings->style.dresses[column];
    *known = *known ? *known : dress;
    return *known == dress;
}

static void take_value(struct parse *parse, size_t column, struct span cell, double *value)
{
    const struct field *field = &parse->plan->fields[column];
    const struct style *style = &parse->findings->style;
    struct tally *tally = &parse->findings->tallies[column];
    enum cell_kind kind = cell_read(cell, value);
    if (field->may_be_dates && cell_is_date(kind, value))
        kind = CELL_WORD;
    const uint32_t dress =
        style->dresses ? cell_undress(cell, style->decimal.mark, &kind, value) : DRESS_NONE;
    const bool accepted =
        accept_cell(parse, field->use, cell, kind) &&
        (!style->dresses || kind == CELL_GAP || accept_dress(parse, column, dress));
    tally->gaps += kind == CELL_GAP;
    if (kind == CELL_WORD)
        count_word(tally, cell);
    else if (accepted && kind != CELL_GAP && dress == DRESS_NONE)
        note_shape(parse, column, cell, *value);
    if (!accepted && !tally->fault.cell.begin)
        tally->fault = sight(parse, cell);
    if (!accepted || kind == CELL_GAP)
        *value = accepted ? NAN : 0;
}

/* Whatever record_take_numbers() does not take. */
static bool take_other(struct parse *parse, size_t column, double *value)
{
    const enum field_use use = parse->plan->fields[column].use;
    const struct cell raw = record_take_cell(&parse->reader);
    const struct span cell = raw.quoted ? text_trim(raw.text) : raw.text;
    if (parse->plan->options->totals != TOTALS_KEEP && !check_label(parse, cell))
        return false;
    if (use == FIELD_ID)
        keep_id(&parse->piece->pile, &raw);
    else if (use != FIELD_IGNORED)
        take_value(parse, column, cell, value);
    return true;
}

static const char *hint_for_ragged(const struct parse *parse, size_t cells)
{
    const struct layout *layout = parse->plan->layout;
    if (layout->separator == ',' && layout->columns == 1 && cells == 2)
        return " (if the comma is a decimal mark, pass --decimal comma)";
    if (layout->names.count || parse->piece->pile.table.rows != 1 || cells <= layout->columns)
        return "";
    return layout->separator == SEPARATOR_BLANKS && layout->columns == 2
               ? " (if the first line counts rows and columns, as word2vec's does, remove it)"
               : " (oneDAL's sparse files need --format onedal-csr)";
}

/* Takes what is left of a record that has had `cells` cells, and refuses a ragged one. */
static bool finish_record(struct parse *parse, size_t cells)
{
    const struct row_plan *plan = parse->plan;
    const struct layout *layout = plan->layout;
    struct record_reader *reader = &parse->reader;
    bool fits = cells == layout->columns;
    for (; reader->has_cell; cells++)
        fits &= span_size(record_cell(reader)) == 0;
    /* Trailing separators are harmless, unless a stray one pushed a number into a last column that
     * nobody parses. */
    fits &= cells <= layout->most_cells || plan->kind.columns == 0 ||
            plan->fields[layout->columns - 1].use == FIELD_KEPT;
    if (fits && !reader->bad_quote)
        return true;
    parse->piece->fault = reader->bad_quote ? reader->bad_quote : reader->at;
    if (reader->bad_quote)
        return error_set(&parse->piece->error, ERROR_INPUT,
                         "a quote opens here, but does not close at the end of a cell");
    const struct span record = {parse->findings->last_row, reader->at};
    return error_set(&parse->piece->error, ERROR_INPUT, "%zu cell%s, but line %zu has %zu: '%s'%s",
                     cells, cells == 1 ? "" : "s", plan->first_line, layout->columns,
                     text_excerpt(record).text, hint_for_ragged(parse, cells));
}

static bool keep_weight(struct parse *parse, double weight)
{
    struct piece *piece = parse->piece;
    piece->pile.table.weights[piece->pile.table.rows] = weight;
    if (weight_check(weight, parse->plan->options->missing, &piece->error))
        return true;
    size_t column = 0;
    while (parse->plan->fields[column].use != FIELD_WEIGHT)
        column++;
    piece->fault = parse->reader.at;
    return layout_blame_column(parse->plan->layout, column, &piece->error);
}

static bool parse_record(struct parse *parse)
{
    const struct row_plan *plan = parse->plan;
    const struct table *table = &parse->piece->pile.table;
    const struct field *fields = plan->fields;
    double *row = (double *)table->values + table->rows * table->columns;
    size_t column = 0;
    for (const size_t count = plan->layout->columns; column < count && parse->reader.has_cell;) {
        const struct field field = fields[column];
        double *values = &row[field.place];
        const size_t taken = field.run ? record_take_numbers(&parse->reader, parse->fast_mark,
                                                             parse->findings->style.shapes + column,
                                                             values, field.run)
                                       : 0;
        if (!taken && !take_other(parse, column, values))
            return false;
        column += MAX(taken, 1);
    }
    return finish_record(parse, column) &&
           (!table->weights || keep_weight(parse, row[table->columns]));
}

static void add_up(const struct table *table, struct column_sum *sums)
{
    const size_t count = MIN(table->columns, SUMMED_COLUMNS);
    const double *values = table->values;
    double totals[SUMMED_COLUMNS] = {0};
    for (size_t r = 0; r < table->rows; r++) {
        const double *row = values + r * table->columns;
#pragma GCC unroll 8 /* which keeps the totals in registers */
        for (size_t c = 0; c < SUMMED_COLUMNS; c++)
            if (c < count && !isnan(row[c]))
                totals[c] += row[c];
    }
    for (size_t c = 0; c < count; c++) {
        sums[c].sum = totals[c];
        for (size_t r = 0; r < table->rows && sums[c].terms < ENOUGH_TERMS; r++)
            sums[c].terms += fabs(values[r * table->columns + c]) > 0;
    }
}

static struct parse begin_piece(const struct row_plan *plan, const struct style *style,
                                struct piece *piece, struct findings *findings)
{
    const size_t columns = plan->layout->columns;
    findings_free(findings);
    *findings = (struct findings){alloc_zeroed(columns, sizeof(struct tally)), .style = *style};
    findings->style.shapes = alloc_copy(style->shapes, columns, sizeof *style->shapes);
    if (style->dresses)
        findings->style.dresses = alloc_copy(style->dresses, columns, sizeof *style->dresses);

    /* A whole row takes at least a byte for each column. */
    const size_t most_rows = span_size(piece->text) / columns + 1;
    pile_begin(&piece->pile, plan->kind);
    pile_reserve(&piece->pile, most_rows, most_rows * plan->kind.columns + 2);
    piece->fault = NULL;
    struct parse parse = {plan, piece, findings, .counted = piece->text.begin,
                          .reader = {piece->text.begin, piece->end,
                                     .separator = plan->layout->separator,
                                     .named_width = plan->layout->has_row_names ? columns : 0}};
    choose_fast_mark(&parse);
    return parse;
}

/* Takes the records that start before `limit`. */
static bool parse_records(struct parse *parse, const char *limit, bool skips_totals)
{
    while (record_next(&parse->reader, limit)) {
        if (skips_totals && skip_total(parse))
            continue;
        parse->findings->last_row = parse->reader.at;
        if (!parse_record(parse))
            return false;
        parse->piece->pile.table.rows++;
    }
    return true;
}

/* Whether the record that was refused might go on beyond the text. */
static bool has_open_quote(struct parse *parse)
{
    while (parse->reader.has_cell)
        record_take_cell(&parse->reader);
    return parse->reader.quote_is_open;
}

static void end_piece(const struct parse *parse, const char *limit)
{
    struct piece *piece = parse->piece;
    const struct record_reader *reader = &parse->reader;
    if (reader->row_in_comment) {
        piece->fault = reader->row_in_comment;
        error_set(&piece->error, ERROR_INPUT,
                  "this may be a comment or a row; remove it, or put its first cell in quotes");
        return;
    }
    parse->findings->bare_row = reader->bare_row;
    piece->stop = reader->at > piece->text.end ? text_next_line(reader->at, piece->end) : limit;
    add_up(&piece->pile.table, parse->findings->sums);
}

/* A record that is not a row has been counted in part by the time that shows, so the piece is begun
 * again: without a last record that needs more text, or with a look ahead for totals. */
void rows_parse(const struct row_plan *plan, const struct style *style, struct piece *piece,
                struct findings *findings)
{
    const char *limit = piece->text.end;
    for (bool skips_totals = false;;) {
        struct parse parse = begin_piece(plan, style, piece, findings);
        if (parse_records(&parse, limit, skips_totals)) {
            end_piece(&parse, limit);
            return;
        }
        if (parse.met_total && plan->options->totals == TOTALS_SKIP && !skips_totals)
            skips_totals = true;
        else if (!piece->is_final && has_open_quote(&parse))
            limit = findings->last_row;
        else
            return;
    }
}

void findings_free(struct findings *findings)
{
    free(findings->tallies);
    free(findings->style.shapes);
    free(findings->style.dresses);
}
