#include "common/format/delimited/rows.h"

#include <math.h>

#include "common/format/delimited/record.h"
#include "common/format/delimited/summary.h"
#include "common/format/weights.h"

/* As a decimal mark this admits only whole numbers, since digits are taken first. */
#define NO_MARK '0'
#define SPARE_PLACES 2 /* after a row's end; see struct field */

struct parse {
    const struct row_plan *plan;
    struct piece *piece;
    struct findings *findings;
    struct record_reader reader;
    char fast_mark; /* with which a number needs no closer look */
    bool met_total;
};

/* --- Cells --- */

static void choose_fast_mark(struct parse *parse)
{
    const struct decimal decimal = parse->findings->style.decimal;
    /* A comma that ends a cell is never a decimal mark, though a quoted one may be. */
    const bool usable = decimal.is_clear && decimal.mark != parse->reader.separator;
    parse->fast_mark = (char)(usable ? decimal.mark : NO_MARK);
}

static void keep_id(struct pile *pile, struct cell cell)
{
    uint64_t *offsets = pile->table.ids.offsets + pile->table.rows;
    offsets[1] = offsets[0] + cell_copy(cell, pile_reserve_id(pile, span_size(cell.text)));
}

static bool check_label(struct parse *parse, struct span cell)
{
    struct findings *findings = parse->findings;
    const enum summary summary = summary_of(cell);
    if (summary == SUMMARY_NONE ||
        !summary_labels_row(summary, cell, parse->reader,
                            (struct span){parse->piece->text.begin, findings->last_row}))
        return true;
    if (summary == SUMMARY_AVERAGE) {
        findings->averages++;
        findings->average_row = findings->last_row;
        return true;
    }
    parse->piece->fault = cell.begin;
    parse->met_total = summary == SUMMARY_TOTAL;
    return error_set(&parse->piece->error, ERROR_INPUT,
                     "'%s' marks a row of totals; %s, or pass --totals keep if it is data",
                     text_excerpt(cell).text,
                     parse->met_total ? "pass --totals skip" : "remove it");
}

static bool skip_total(struct parse *parse)
{
    const char *row = parse->reader.at;
    if (!summary_take_total(&parse->reader))
        return false;
    if (parse->findings->totals++ == 0)
        parse->findings->total_row = row;
    return true;
}

/* Whatever record_take_numbers() does not take. */
static bool take_other(struct parse *parse, size_t column, double *value)
{
    const enum field_use use = parse->plan->fields[column].use;
    const struct cell raw = record_take_cell(&parse->reader);
    const struct span cell = raw.quoted ? text_trim(raw.text) : raw.text;
    if (parse->plan->options->totals != TOTALS_KEEP && !check_label(parse, cell))
        return false;
    struct pile *pile = &parse->piece->pile;
    if (use == FIELD_ID)
        keep_id(pile, raw);
    if (use == FIELD_ID || use == FIELD_IGNORED ||
        (use == FIELD_COUNTED && findings_count_word(parse->findings, column, cell)))
        return true;
    *value = findings_take_cell(parse->findings, parse->plan, pile->table.rows, column, cell);
    choose_fast_mark(parse);
    return true;
}

/* --- Records --- */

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
    /* Trailing separators are harmless, unless a stray one pushed a number into a last column of
     * text or gaps. */
    fits &= cells <= layout->most_cells || layout->ends_with_number;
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
    return names_blame(&parse->plan->layout->names, column, &piece->error);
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

/* --- The piece --- */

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
    findings_begin(findings, plan, style, piece);
    pile_begin(&piece->pile, plan->kind);
    piece->fault = NULL;
    struct parse parse = {plan, piece, findings,
                          .reader = {piece->text.begin, piece->end,
                                     .separator = plan->layout->separator,
                                     .named_width = plan->layout->has_row_names ? columns : 0}};
    choose_fast_mark(&parse);
    return parse;
}

/* By the length of those so far, and generously. */
static size_t guess_rows_left(const struct parse *parse, const char *limit)
{
    const struct piece *piece = parse->piece;
    const size_t rows = piece->pile.table.rows,
                 used = (size_t)(parse->reader.at - piece->text.begin);
    return 1 + (rows ? rows / 8 + (size_t)(limit - parse->reader.at) * rows / used * 9 / 8 : 0);
}

/* Takes the records that start before `limit`. */
static bool parse_records(struct parse *parse, const char *limit, bool skips_totals)
{
    struct pile *pile = &parse->piece->pile;
    for (size_t room = 0; record_next(&parse->reader, limit);) {
        if (pile->table.rows == room) {
            room += guess_rows_left(parse, limit);
            pile_reserve(pile, room, room * pile->kind.columns + SPARE_PLACES);
        }
        if (skips_totals && skip_total(parse))
            continue;
        parse->findings->last_row = parse->reader.at;
        if (!parse_record(parse))
            return false;
        pile->table.rows++;
    }
    return true;
}

/* Whether the record that was refused might go on beyond the text. */
static bool has_open_quote(struct parse *parse)
{
    while (parse->reader.has_cell)
        record_take_any_cell(&parse->reader);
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
    piece->line_ends =
        reader->line_ends + text_count_line_ends((struct span){reader->at, piece->stop});
    add_up(&piece->pile.table, parse->findings->sums);
}

/* A record that is not a row has been counted in part by the time that shows, so the piece is begun
 * again: without a last record that needs more text, or with a look ahead for totals. */
void rows_parse(const struct row_plan *plan, struct piece *piece, const struct style *style,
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
