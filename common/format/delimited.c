/* One file of delimited text: finds its layout, has its pieces parsed, and adds up what they show.
 */
#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/cell.h"
#include "common/format/formats.h"
#include "common/format/rows.h"

#define SAMPLE_BYTES (SOURCE_BLOCK / 4)
#define LEAST_ADDENDS 3       /* fewer add up by chance */
#define TOTALS_TOLERANCE 1e-4 /* they are often rounded */
#define AVERAGE_TOLERANCE 1e-2

struct sheet {
    struct reader *reader;
    struct layout layout;
    uint32_t *match; /* the input's column for each of its own */
    struct row_plan plan;
    struct findings findings[MOST_PIECES];

    /* From the pieces joined so far. Lines are 0 until there is one. */
    struct decimal decimal;
    struct excerpt first_marked;
    size_t body_line, marked_line, bare_line, blank_line, average_line, last_line;
    size_t rows, averages;
    struct column_sum sums[SUMMED_COLUMNS];
    double last_row[SUMMED_COLUMNS];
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
        return (struct field){FIELD_IGNORED, end + 1, 1};
    const struct column *column = &columns->all[index];
    if (index == columns->id)
        return (struct field){FIELD_ID, end + 1, 0};
    if (index == columns->weights)
        return (struct field){FIELD_WEIGHT, end, 1};
    if (column->place != NO_COLUMN)
        return (struct field){FIELD_KEPT, column->place, 1};
    if (column->role != ROLE_OPEN)
        return (struct field){FIELD_IGNORED, end + 1, 1};
    /* Where others are kept, this one has shown a fault. */
    return (struct field){FIELD_COUNTED, end + 1, columns->kept == 0};
}

static void plan_rows(struct sheet *sheet)
{
    struct field *fields = sheet->plan.fields;
    sheet->plan.kind = reader_dense_kind(sheet->reader, VALUE_F64);
    for (size_t c = sheet->layout.columns; c--;) {
        fields[c] = plan_field(columns_of(sheet), sheet->match[c]);
        if (c + 1 < sheet->layout.columns && fields[c].use == FIELD_KEPT &&
            fields[c + 1].use == FIELD_KEPT && fields[c + 1].place == fields[c].place + 1)
            fields[c].run += fields[c + 1].run;
    }
}

/* --- Joining the pieces --- */

static const char *hint_for_first_row(const struct layout *layout, struct span cell)
{
    if (layout->names.count)
        return layout->starts_without_numbers
                   ? " (if this line holds units or a second header, remove it)"
                   : "";
    return layout->header_guessed && cell_classify(cell) == CELL_WORD
               ? " (if this line is a header, pass --header)"
               : "";
}

static char *describe_fault(const struct sheet *sheet, struct span cell, size_t column, size_t line)
{
    struct error error;
    cell_refuse(cell, &error);
    layout_blame_column(&sheet->layout, column, &error);
    return alloc_printf("%s, line %zu: %s%s", sheet->reader->file->name, line, error.message,
                        line == sheet->body_line ? hint_for_first_row(&sheet->layout, cell) : "");
}

/* Returns whether a column had its first fault. */
static bool add_tallies(const struct sheet *sheet, const struct piece *piece)
{
    bool faulted = false;
    /* A row that was refused is counted in part. */
    const size_t rows = piece->pile.table.rows + (piece->fault != NULL);
    for (size_t c = 0; c < sheet->layout.columns; c++) {
        if (sheet->match[c] == NO_COLUMN)
            continue;
        const struct tally *tally = &sheet->findings[piece->index].tallies[c];
        struct column *column = &columns_of(sheet)->all[sheet->match[c]];
        column->numbers += rows - tally->gaps - tally->words;
        column->words += tally->words;
        if (!tally->fault.begin || column->fault.message ||
            tally->fault_row == piece->pile.table.rows)
            continue;
        const size_t line = piece->first_line + tally->fault_line;
        column->fault = (struct fault){piece->first_row + tally->fault_row,
                                       describe_fault(sheet, tally->fault, c, line)};
        faulted = true;
    }
    return faulted;
}

static size_t line_of(const struct piece *piece, const char *at)
{
    return piece->first_line + text_count_line_ends((struct span){piece->text.begin, at});
}

static bool may_have_blank_line(const struct piece *piece)
{
    const bool last_is_open = piece->stop > piece->text.begin && !text_is_line_end(piece->stop[-1]);
    return piece->line_ends + last_is_open > piece->pile.table.rows;
}

/* Returns 0 if there is none. CR CR LF is a line end that was translated twice. */
static size_t find_blank_line(const struct piece *piece)
{
    for (const char *at = piece->text.begin; at < piece->stop; at = text_next_line(at, piece->stop))
        if (text_is_line_end(*at) && !(at > piece->text.begin && at[-1] == '\r' &&
                                       text_starts_with((struct span){at, piece->stop}, "\r\n")))
            return line_of(piece, at);
    return 0;
}

static void add_findings(struct sheet *sheet, const struct piece *piece)
{
    const struct findings *findings = &sheet->findings[piece->index];
    const struct table *table = &piece->pile.table;
    if (!sheet->decimal.mark && findings->decimal.mark) {
        sheet->decimal.mark = findings->decimal.mark;
        sheet->first_marked = text_excerpt(findings->first_marked);
        sheet->marked_line = line_of(piece, findings->first_marked.begin);
    }
    sheet->decimal.is_clear |= findings->decimal.is_clear;
    if (!sheet->bare_line && findings->bare_row)
        sheet->bare_line = line_of(piece, findings->bare_row);
    if (sheet->layout.columns == 1 && !sheet->blank_line && may_have_blank_line(piece))
        sheet->blank_line = find_blank_line(piece);
    if (findings->averages && sheet->averages == 0)
        sheet->average_line = line_of(piece, findings->average_row);
    sheet->averages += findings->averages;
    if (table->rows == 0)
        return;
    sheet->rows += table->rows;
    sheet->last_line = piece->first_line + piece->line_ends -
                       text_count_line_ends((struct span){findings->last_row, piece->stop});
    const double *last = table_row(table, table->rows - 1).values;
    for (size_t c = 0; c < MIN(table->columns, SUMMED_COLUMNS); c++) {
        sheet->sums[c].sum += findings->sums[c].sum;
        sheet->sums[c].terms += findings->sums[c].terms;
        sheet->last_row[c] = last[c];
    }
}

static void parse_piece(void *context, struct piece *piece)
{
    struct sheet *sheet = context;
    rows_parse(&sheet->plan, sheet->decimal, piece, &sheet->findings[piece->index]);
}

static bool join_piece(void *context, struct piece *piece, struct error *error)
{
    struct sheet *sheet = context;
    const char mark = sheet->findings[piece->index].decimal.mark;
    if (mark && sheet->decimal.mark && mark != sheet->decimal.mark)
        parse_piece(sheet, piece);
    if (add_tallies(sheet, piece) && !columns_check_faults(columns_of(sheet), error)) {
        sheet->reader->error_is_placed = true;
        return false;
    }
    if (!piece->fault)
        add_findings(sheet, piece);
    return true;
}

/* --- Before the rows --- */

/* A download that failed leaves a line of text, which looks like a header without rows. */
static bool check_lone_header(const struct sheet *sheet, struct error *error)
{
    const struct string_list *names = &sheet->layout.names;
    const struct columns *columns = columns_of(sheet);
    const char *first = names->items[0];
    bool fits = *first != '<' && *first != '{' && strspn(first, "0123456789") != strlen("404");
    if (columns->names.count) {
        uint32_t *match = columns_match(columns, names, names->count);
        fits = false;
        for (size_t c = 0; c < names->count; c++)
            fits |= match[c] != NO_COLUMN;
        free(match);
    } else if (columns->count) {
        fits &= names->count == columns->count;
    }
    return fits || error_set(error, ERROR_INPUT,
                             "it has no rows, and what starts with '%s' is not the table's header; "
                             "fetch the file again, or remove it",
                             text_excerpt(span_of(first)).text);
}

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
    if (found && layout->columns == 0 && layout->names.count && !check_lone_header(sheet, error))
        return false;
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
    char mark = reader->options->decimal_mark;
    if (reader->purpose == READ_TO_COUNT) /* either is a number: this only makes them quick */
        mark = layout->separator == ';' ? ',' : '.';
    sheet->decimal = (struct decimal){mark, .is_clear = mark != 0};
    if (!columns_of(sheet)->are_placed)
        take_sample(sheet, lines);
    if (!reader_place_columns(reader, error))
        return false;
    plan_rows(sheet);
    return true;
}

/* --- After them --- */

/* Finds a row of totals that has no label, or one in another language. Returns how many columns
 * show it, or 0 if more deny it. A column of averages does neither, nor does a copy of its
 * neighbour. */
static size_t count_totalled_columns(const struct sheet *sheet)
{
    size_t count = 0, denials = 0;
    for (size_t c = 0; c < MIN(sheet->plan.kind.columns, SUMMED_COLUMNS); c++) {
        const double last = sheet->last_row[c], others = sheet->sums[c].sum - last;
        if (fabs(others - last) <= TOTALS_TOLERANCE * fabs(last))
            count += fabs(last) > 0 && sheet->sums[c].terms > LEAST_ADDENDS &&
                     !(count && last == sheet->last_row[c - 1]);
        else
            denials +=
                fabs(others - last * (double)(sheet->rows - 1)) > AVERAGE_TOLERANCE * fabs(others);
    }
    return denials < count ? count : 0;
}

static void warn_of_row_numbers(const struct sheet *sheet)
{
    const struct layout *layout = &sheet->layout;
    for (size_t c = 0; c < MIN(layout->names.count, LAYOUT_INDEX_COLUMNS); c++)
        if (layout->counts_rows[c] && sheet->plan.fields[c].use == FIELD_KEPT &&
            !columns_of(sheet)->are_listed)
            reader_warn(sheet->reader,
                        alloc_printf("column '%s' counts up by one; if it numbers the rows, pass "
                                     "it to --id or --exclude",
                                     text_excerpt(span_of(layout->names.items[c])).text));
}

static bool settle_doubts(const struct sheet *sheet, struct error *error)
{
    struct reader *reader = sheet->reader;
    if (sheet->decimal.mark && !sheet->decimal.is_clear) {
        error_set(error, ERROR_INPUT,
                  "the mark in '%s' may separate thousands or decimals; remove thousands "
                  "separators, or pass --decimal %s",
                  sheet->first_marked.text, sheet->decimal.mark == '.' ? "point" : "comma");
        return reader_blame(reader, "line", sheet->marked_line, error);
    }
    if (sheet->blank_line && sheet->blank_line < sheet->last_line) {
        error_set(error, ERROR_INPUT,
                  "in a single column, a blank line may be an empty cell; remove it, or write NA "
                  "and pass --missing skip or mean");
        return reader_blame(reader, "line", sheet->blank_line, error);
    }
    if (sheet->averages == 1 && sheet->average_line == sheet->last_line) {
        error_set(error, ERROR_INPUT,
                  "the last row is labelled as an average; remove it, or pass --keep-totals if it "
                  "is data");
        return reader_blame(reader, "line", sheet->last_line, error);
    }
    const size_t totalled = reader->options->keep_totals ? 0 : count_totalled_columns(sheet);
    if (totalled > 1) {
        error_set(error, ERROR_INPUT,
                  "the last row is the sum of the others; remove a row of totals, or pass "
                  "--keep-totals if it is data");
        return reader_blame(reader, "line", sheet->last_line, error);
    }
    if (totalled)
        reader_warn(reader, alloc_printf("the last row is the sum of the others; if it is a row of "
                                         "totals, remove it"));
    warn_of_row_numbers(sheet);
    if (sheet->layout.has_title)
        reader_warn(reader, alloc_printf("took what is above line %zu for a title",
                                         sheet->plan.first_line));
    if (sheet->bare_line && sheet->bare_line < sheet->last_line)
        reader_warn(reader,
                    alloc_printf("passed over rows that have only separators, from line %zu",
                                 sheet->bare_line));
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
            settle_doubts(sheet, error));
}

bool delimited_read(struct reader *reader, struct error *error)
{
    struct sheet *sheet = alloc_zeroed(1, sizeof *sheet);
    sheet->reader = reader;
    sheet->plan = (struct row_plan){&sheet->layout, .options = reader->options};
    const bool ok = read_sheet(sheet, error);
    for (size_t i = 0; i < MOST_PIECES; i++)
        free(sheet->findings[i].tallies);
    string_list_free(&sheet->layout.names);
    free(sheet->plan.fields);
    free(sheet->match);
    free(sheet);
    return ok;
}
