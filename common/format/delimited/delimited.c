/* One file of delimited text: finds its layout, has its pieces parsed, and counts their cells. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/delimited/cell.h"
#include "common/format/delimited/digits.h"
#include "common/format/delimited/doubts.h"
#include "common/format/delimited/notation.h"
#include "common/format/delimited/rows.h"
#include "common/format/formats.h"

#define SAMPLE_BYTES (SOURCE_BLOCK / 4)

struct sheet {
    struct reader *reader;
    struct layout layout;
    uint32_t *match; /* the input's column for each of its own */
    struct row_plan plan;
    struct findings findings[MOST_PIECES];
    size_t body_line;
    struct notation notation;
    struct doubts doubts;
};

static struct columns *columns_of(const struct sheet *sheet)
{
    return &sheet->reader->census.columns;
}

/* --- The plan --- */

static struct field plan_field(const struct columns *columns, uint32_t index)
{
    const uint32_t end = (uint32_t)columns->kept;
    if (index == NO_COLUMN)
        return (struct field){FIELD_IGNORED, end + 1, .run = 1};
    const struct column *column = &columns->all[index];
    if (index == columns->id)
        return (struct field){FIELD_ID, end + 1, .run = 0};
    if (index == columns->weights)
        return (struct field){FIELD_WEIGHT, end, .run = 1};
    if (column->place != NO_COLUMN)
        return (struct field){FIELD_KEPT, column->place, .run = 1};
    if (column->role != ROLE_OPEN)
        return (struct field){FIELD_IGNORED, end + 1, .run = 1};
    /* Where others are kept, this one has shown a fault. */
    return (struct field){FIELD_COUNTED, end + 1, .run = columns->kept == 0};
}

static void plan_rows(struct sheet *sheet)
{
    struct field *fields = sheet->plan.fields;
    sheet->plan.kind = reader_dense_kind(sheet->reader, VALUE_F64);
    for (size_t c = sheet->layout.columns; c--;) {
        fields[c] = plan_field(columns_of(sheet), sheet->match[c]);
        if (sheet->match[c] != NO_COLUMN) {
            fields[c].dating = columns_dating(columns_of(sheet), sheet->match[c]);
            fields[c].is_heeded =
                columns_heed(columns_of(sheet), sheet->match[c], sheet->layout.names.count > 0);
        }
        if (fields[c].dating)
            fields[c].run = 0;
        else if (c + 1 < sheet->layout.columns && fields[c].use == FIELD_KEPT &&
                 fields[c + 1].use == FIELD_KEPT && fields[c + 1].place == fields[c].place + 1)
            fields[c].run += fields[c + 1].run;
    }
}

/* --- Joining the pieces --- */

static const char *hint_for_first_row(const struct layout *layout, enum cell_kind kind)
{
    if (layout->names.count)
        return layout->starts_without_numbers
                   ? " (if this line holds units or a second header, remove it)"
                   : "";
    return layout->header_guessed && kind == CELL_WORD
               ? " (if this line is a header, pass --header)"
               : "";
}

static const char *find_cause(const struct sheet *sheet, struct span cell, size_t column)
{
    double value;
    struct ascii_copy copy;
    cell = digits_to_ascii(cell, &copy);
    enum cell_kind kind = cell_read(cell, &value);
    if (sheet->plan.fields[column].dating && cell_is_date(kind, &value))
        return "may be a date; --exclude the column, or list it in --columns";
    if (!sheet->plan.options->formatted)
        return cell_describe_fault(cell);
    const char mark = sheet->notation.style.decimal.mark;
    cell_undress(cell, mark, &kind, &value);
    if (!cell_is_numeric(kind) || kind == CELL_INFINITE)
        return cell_describe_fault(cell);
    if (kind == CELL_DRESSED || (cell_has_mark(kind) && cell_mark(kind) != mark))
        return mark == '.'
                   ? "is no amount with a decimal point; correct it, --exclude the column, or pass "
                     "--decimal comma"
                   : "is no amount with a decimal comma; correct it, --exclude the column, or pass "
                     "--decimal point";
    return "differs from the column's other numbers in its currency, unit or percent sign";
}

static char *describe_fault(const struct sheet *sheet, struct span cell, size_t column, size_t line)
{
    const char *hint =
        line == sheet->body_line ? hint_for_first_row(&sheet->layout, cell_classify(cell)) : "";
    const char *cause = find_cause(sheet, cell, column);
    struct error error;
    if (span_size(cell))
        error_set(&error, ERROR_INPUT, "'%s' %s%s", text_excerpt(cell).text, cause, hint);
    else
        error_set(&error, ERROR_INPUT, "the cell %s%s", cause, hint);
    return layout_describe_fault(&sheet->layout, sheet->reader->file->name, line, column, &error);
}

static bool check_faults(const struct sheet *sheet, struct error *error)
{
    sheet->reader->error_is_placed = !columns_check_faults(columns_of(sheet), error);
    return !sheet->reader->error_is_placed;
}

/* Returns whether a column had its first fault. */
static bool add_tallies(const struct sheet *sheet, const struct piece *piece)
{
    static const struct tally all_numbers;
    const struct tally *tallies = sheet->findings[piece->index].tallies;
    bool faulted = false;
    /* A row that was refused is counted in part. */
    const size_t rows = piece->pile.table.rows + (piece->fault != NULL);
    for (size_t c = 0; c < sheet->layout.columns; c++) {
        if (sheet->match[c] == NO_COLUMN)
            continue;
        const struct tally *tally = tallies ? &tallies[c] : &all_numbers;
        struct column *column = &columns_of(sheet)->all[sheet->match[c]];
        if (sheet->plan.fields[c].is_heeded) {
            column->numbers += rows - tally->gaps - tally->words;
            column->words += tally->words;
        }
        if (!tally->fault.cell.begin || column->fault.message ||
            tally->fault.row == piece->pile.table.rows)
            continue;
        const size_t line = piece->first_line + tally->fault.line;
        column->fault = (struct fault){piece->first_row + tally->fault.row,
                                       describe_fault(sheet, tally->fault.cell, c, line)};
        faulted = true;
    }
    return faulted;
}

static void parse_piece(void *context, struct piece *piece)
{
    struct sheet *sheet = context;
    rows_parse(&sheet->plan, piece, &sheet->notation.style, &sheet->findings[piece->index]);
}

static bool join_piece(void *context, struct piece *piece, struct error *error)
{
    struct sheet *sheet = context;
    const struct findings *findings = &sheet->findings[piece->index];
    if (notation_conflicts(&sheet->notation, &findings->style))
        parse_piece(sheet, piece);
    if (add_tallies(sheet, piece) && !check_faults(sheet, error))
        return false;
    if (!piece->fault) {
        notation_add(&sheet->notation, piece, findings);
        notation_share_dresses(&sheet->notation, columns_of(sheet));
        doubts_add(&sheet->doubts, piece, findings);
    }
    return true;
}

/* --- Before the rows --- */

static bool find_layout(struct sheet *sheet, struct span *lines, struct error *error)
{
    struct reader *reader = sheet->reader;
    for (size_t size = SOURCE_BLOCK;; size *= 2) {
        if (!source_lines(&reader->source, size, 0, lines, error))
            return false;
        if (reader->source.ended || size >= SOURCE_MAX_LINE || layout_has_sample(*lines))
            break;
    }
    struct layout *layout = &sheet->layout;
    const bool found = layout_detect(layout, *lines, reader->options, error);
    if (found && layout->columns == 0)
        reader_note_lone_header(reader, &layout->names);
    if (!layout->first_record || (found && layout->columns == 0))
        return reader->source.ended ||
               error_set(error, ERROR_INPUT, "no row within the limit of %zu MiB from the start",
                         SOURCE_MAX_LINE / MIB);
    sheet->plan.first_line =
        1 + text_count_line_ends((struct span){lines->begin, layout->first_record});
    if (!found)
        return reader_blame(reader, "line", sheet->plan.first_line, error);
    sheet->body_line = 1 + text_count_line_ends((struct span){lines->begin, layout->body});
    source_drop(&reader->source, (size_t)(layout->body - lines->begin));
    lines->begin = layout->body;
    return true;
}

/* The first rows show which columns need no room. Their faults will be met again. */
static void take_sample(struct sheet *sheet, struct span lines)
{
    const char *cut = lines.begin + MIN(span_size(lines), SAMPLE_BYTES);
    struct piece piece = {.text = {lines.begin, text_next_line(cut, lines.end)},
                          .end = lines.end,
                          .is_final = source_ends_with(&sheet->reader->source, lines)};
    plan_rows(sheet);
    parse_piece(sheet, &piece);
    add_tallies(sheet, &piece);
    pile_free(&piece.pile);
}

static bool begin_rows(struct sheet *sheet, struct span lines, struct error *error)
{
    struct reader *reader = sheet->reader;
    const struct layout *layout = &sheet->layout;
    sheet->match = reader_begin_dense(reader, VALUE_F64, &layout->names, layout->columns, error);
    if (!sheet->match)
        return false;
    sheet->plan.fields = alloc_array(layout->columns, sizeof *sheet->plan.fields);
    notation_begin(&sheet->notation, &sheet->plan, reader, sheet->match);
    if (!columns_of(sheet)->are_placed)
        take_sample(sheet, lines);
    if (!reader_place_columns(reader, error))
        return false;
    plan_rows(sheet);
    return true;
}

static bool read_sheet(struct sheet *sheet, struct error *error)
{
    struct span lines;
    if (!find_layout(sheet, &lines, error))
        return false;
    const struct piece_parser parser = {parse_piece, join_piece, sheet,
                                        sheet->layout.columns * sizeof(struct tally)};
    return sheet->layout.columns == 0 ||
           (begin_rows(sheet, lines, error) &&
            pieces_read(sheet->reader, &parser, sheet->body_line, error) &&
            notation_settle(&sheet->notation, sheet->reader, error) && check_faults(sheet, error) &&
            doubts_settle(&sheet->doubts, sheet->reader, error));
}

bool delimited_read(struct reader *reader, struct error *error)
{
    struct sheet *sheet = alloc_zeroed(1, sizeof *sheet);
    sheet->reader = reader;
    sheet->plan = (struct row_plan){&sheet->layout, .options = reader->options};
    sheet->doubts.plan = &sheet->plan;
    const bool ok = read_sheet(sheet, error);
    for (size_t i = 0; i < MOST_PIECES; i++)
        findings_free(&sheet->findings[i]);
    notation_free(&sheet->notation);
    string_list_free(&sheet->layout.names);
    free(sheet->plan.fields);
    free(sheet->match);
    free(sheet);
    return ok;
}
