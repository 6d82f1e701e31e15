#include "common/format/rows.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/record.h"

/* The records that start in `text`. One thread parses them straight into the table, where room was
 * set aside for a row on every line. */
struct piece {
    struct span text;
    size_t first_row, rows;
    const char *stop; /* the end of its last record: beyond `text` if quotes hold a line break */
    struct tally *tallies;
    const char *bare_row;
    const char *fault; /* where `error` arose, or NULL */
    struct error error;
};

struct parse {
    struct row_pass *pass;
    struct piece *pieces;
    size_t piece_count;
};

void tally_add(struct tally *sum, const struct tally *tally)
{
    for (int kind = 0; kind < CELL_KINDS; kind++)
        sum->cells[kind] += tally->cells[kind];
}

static bool refuse_total(struct piece *piece, struct span cell)
{
    piece->fault = cell.begin;
    return error_set(&piece->error, ERROR_INPUT, "'%s' marks a row of totals; remove the row",
                     text_excerpt(cell).text);
}

static bool refuse_cell(const struct row_pass *pass, struct piece *piece, struct span cell,
                        size_t column)
{
    const struct layout *layout = pass->layout;
    struct error *error = &piece->error;
    if (cell_is_total(cell))
        return refuse_total(piece, cell);
    piece->fault = cell.begin;
    cell_refuse(cell, pass->decimal_mark, error);
    if (layout->names.count)
        return error_prefix(error, "column %zu (%.60s)", column + 1, layout->names.items[column]);
    if (layout->header_guessed && cell_classify(cell) == CELL_WORD &&
        cell.begin <= text_find_line_end(layout->body.begin, cell.end)) {
        const struct error cause = *error;
        error_set(error, cause.kind, "%s (if this line is a header, pass --header)", cause.message);
    }
    return error_prefix(error, "column %zu", column + 1);
}

/* Takes what is left of a record that has had `cells` cells, and refuses a ragged one. */
static bool finish_record(const struct row_pass *pass, struct piece *piece,
                          struct record_reader *reader, size_t cells)
{
    const struct layout *layout = pass->layout;
    bool fits = cells == layout->columns;
    for (; reader->has_cell; cells++)
        fits &= span_size(record_cell(reader)) == 0;
    /* Trailing separators are harmless, unless a stray one pushed a number into a last column that
     * nobody parses. */
    fits &= cells <= layout->most_cells || !pass->chosen ||
            pass->places[layout->columns - 1] != ROWS_NOT_CHOSEN;
    if (fits && !reader->bad_quote)
        return true;
    piece->fault = reader->bad_quote ? reader->bad_quote : reader->at;
    if (reader->bad_quote)
        return error_set(&piece->error, ERROR_INPUT,
                         "a quote opens here, but does not close at the end of a cell");
    return error_set(&piece->error, ERROR_INPUT, "%zu cell%s, but line %zu has %zu", cells,
                     cells == 1 ? "" : "s", text_line_number(pass->source, layout->first_record),
                     layout->columns);
}

static bool parse_record(const struct row_pass *pass, struct piece *piece,
                         struct record_reader *reader)
{
    double *row = (double *)pass->table.values + (piece->first_row + piece->rows) * pass->chosen;
    const size_t columns = pass->layout->columns;
    /* A comma that ends a cell is never a decimal mark, though a quoted one may be. */
    const bool mark_is_clear = pass->decimal_mark != reader->separator;
    size_t column = 0;
    for (; column < columns && reader->has_cell; column++) {
        const size_t place = pass->places[column];
        if (place != ROWS_NOT_CHOSEN && mark_is_clear &&
            record_take_number(reader, pass->decimal_mark, &row[place]))
            continue;
        const struct span cell = record_cell(reader);
        if (place != ROWS_NOT_CHOSEN) {
            if (!cell_parse(cell, pass->decimal_mark, &row[place]))
                return refuse_cell(pass, piece, cell, column);
            continue;
        }
        const enum cell_kind kind = cell_classify(cell);
        if (kind == CELL_WORD && cell_is_total(cell))
            return refuse_total(piece, cell);
        piece->tallies[column].cells[kind]++;
    }
    return finish_record(pass, piece, reader, column);
}

static void measure_piece(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct parse *parse = context;
    struct piece *piece = &parse->pieces[index];
    /* A whole row takes a byte for each column. This keeps a wide header above many short lines
     * from claiming much memory before they are refused. */
    piece->rows = MIN(text_count_filled_lines(piece->text),
                      span_size(piece->text) / parse->pass->layout->columns + 1);
}

static void parse_piece(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct parse *parse = context;
    const struct layout *layout = parse->pass->layout;
    struct piece *piece = &parse->pieces[index];
    free(piece->tallies);
    *piece = (struct piece){.text = piece->text,
                            .first_row = piece->first_row,
                            .stop = piece->text.begin,
                            .tallies = alloc_zeroed(layout->columns, sizeof *piece->tallies)};
    struct record_reader reader = {
        .at = piece->text.begin, .end = layout->body.end, .separator = layout->separator};
    while (record_next(&reader)) {
        piece->bare_row = reader.bare_row;
        if (reader.at >= piece->text.end || !parse_record(parse->pass, piece, &reader))
            return;
        piece->rows++;
        piece->stop = reader.at;
    }
}

static bool make_room(struct parse *parse, struct error *error)
{
    struct row_pass *pass = parse->pass;
    size_t rows = 0;
    for (size_t i = 0; i < parse->piece_count; i++) {
        parse->pieces[i].first_row = rows;
        rows += parse->pieces[i].rows;
    }
    if (!source_check_memory(pass->source, rows, pass->chosen * sizeof(double), error))
        return false;
    pass->table = table_new_dense(VALUE_F64, rows, pass->chosen);
    return true;
}

/* Moves a piece's rows up to the table's last, over the room that comments did not use. */
static void keep_piece(struct row_pass *pass, const struct piece *piece)
{
    double *values = pass->table.values;
    if (pass->table.rows != piece->first_row)
        memmove(values + pass->table.rows * pass->chosen, values + piece->first_row * pass->chosen,
                piece->rows * pass->chosen * sizeof *values);
    pass->table.rows += piece->rows;
    pass->bare_row = pass->bare_row ? pass->bare_row : piece->bare_row;
    if (pass->chosen < pass->layout->columns)
        for (size_t c = 0; c < pass->layout->columns; c++)
            tally_add(&pass->tallies[c], &piece->tallies[c]);
}

static bool join_pieces(struct parse *parse, struct error *error)
{
    parse->pass->table.rows = 0;
    for (size_t i = 0; i < parse->piece_count; i++) {
        struct piece *piece = &parse->pieces[i];
        if (i > 0 && piece[-1].stop > piece->text.begin) {
            /* It began inside quotes, which only the piece before could know. */
            piece->text.begin = piece[-1].stop;
            parse_piece(parse, i, 0);
        }
        if (piece->fault) {
            *error = piece->error;
            return text_blame(parse->pass->source, piece->fault, error);
        }
        keep_piece(parse->pass, piece);
    }
    return true;
}

bool rows_read(struct row_pass *pass, struct pool *pool, struct error *error)
{
    const size_t columns = pass->layout->columns;
    struct span text = pass->layout->body;
    text.end = text.begin + MIN(span_size(text), pass->byte_limit);
    pass->tallies = alloc_zeroed(columns, sizeof *pass->tallies);

    struct parse parse = {.pass = pass};
    parse.piece_count = text_piece_count(text, columns * sizeof(struct tally), pool);
    parse.pieces = alloc_zeroed(parse.piece_count, sizeof *parse.pieces);
    for (size_t i = 0; i < parse.piece_count; i++)
        parse.pieces[i].text = text_piece(text, i, parse.piece_count);
    pool_for(pool, parse.piece_count, measure_piece, &parse);
    bool ok = make_room(&parse, error);
    if (ok) {
        pool_for(pool, parse.piece_count, parse_piece, &parse);
        ok = join_pieces(&parse, error);
    }
    for (size_t i = 0; i < parse.piece_count; i++)
        free(parse.pieces[i].tallies);
    free(parse.pieces);
    return ok;
}
