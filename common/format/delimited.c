#include "common/format/delimited.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/names.h"
#include "common/format/rows.h"

#define SAMPLE_BYTES (16 * KIB)
#define LEAST_NUMERIC_PERCENT 5
#define SPREADSHEET_ROWS ((size_t)1 << 20)

enum role {
    ROLE_NUMERIC,
    ROLE_TEXT,
    ROLE_IDENTIFIER,
    ROLE_EMPTY,
};

/* A column of the whole input. */
struct column {
    enum role role;
    size_t place; /* in the tables, or ROWS_NOT_CHOSEN */
    struct tally tally;
};

/* One file with records. */
struct sheet {
    struct input_file *file;
    struct layout layout;
    size_t *columns; /* the input's column for each of its own */
    char decimal_mark;
    bool mark_is_unclear;
    const char *bare_row;
};

struct reading {
    struct pool *pool;
    struct sheet *sheets;
    size_t sheet_count;
    const struct sheet *model; /* sets the order of the columns */
    struct column *columns;
    size_t column_count, chosen;
};

static bool find_layouts(struct reading *reading, struct input *input,
                         const struct input_options *options, struct error *error)
{
    for (size_t i = 0; i < input->file_count; i++) {
        struct sheet *sheet = &reading->sheets[reading->sheet_count];
        sheet->file = &input->files[i];
        if (sheet->file->format != FORMAT_DELIMITED)
            continue;
        if (!layout_detect(&sheet->layout, &sheet->file->source, options, error))
            return false;
        if (sheet->layout.columns == 0)
            continue;
        reading->sheet_count++;
        if (!reading->model || (sheet->layout.names.count && !reading->model->layout.names.count))
            reading->model = sheet;
    }
    return true;
}

/* By name if the file has a header, and otherwise by position. */
static bool match_columns(struct sheet *sheet, const struct sheet *model, struct error *error)
{
    const char *name = sheet->file->source.name, *model_name = model->file->source.name;
    const size_t count = sheet->layout.columns;
    if (sheet != model && sheet->layout.names.count) {
        sheet->columns = names_match(&sheet->layout.names, &model->layout.names, model_name, error);
        return sheet->columns || error_prefix(error, "%s", name);
    }
    if (count != model->layout.columns)
        return error_set(error, ERROR_INPUT, "%s has %zu columns, but %s has %zu", name, count,
                         model_name, model->layout.columns);
    sheet->columns = alloc_array(count, sizeof *sheet->columns);
    for (size_t c = 0; c < count; c++)
        sheet->columns[c] = c;
    return true;
}

/* Semicolons are the separator of the countries that write decimal commas, so there 1,500 is taken
 * for one. Elsewhere other cells must show it. */
static void choose_decimal_mark(struct sheet *sheet, const struct tally *tally)
{
    const size_t *cells = tally->cells;
    const bool semicolons = sheet->layout.separator == ';';
    const size_t points = cells[CELL_POINT] + cells[CELL_POINT_UNCLEAR];
    const size_t commas = cells[CELL_COMMA] + (semicolons ? cells[CELL_COMMA_UNCLEAR] : 0);
    sheet->decimal_mark = commas > points ? ',' : '.';
    sheet->mark_is_unclear =
        semicolons && points + commas > 0 && cells[CELL_POINT] + cells[CELL_COMMA] == 0;
}

/* With no column chosen this is a census, which also settles the decimal mark. */
static bool read_sheet(struct reading *reading, struct sheet *sheet, size_t byte_limit,
                       struct error *error)
{
    size_t *places = alloc_array(reading->column_count, sizeof *places);
    for (size_t c = 0; c < reading->column_count; c++)
        places[c] = reading->columns[sheet->columns[c]].place;
    struct row_pass pass = {.source = &sheet->file->source,
                            .layout = &sheet->layout,
                            .byte_limit = byte_limit,
                            .decimal_mark = sheet->decimal_mark,
                            .places = places,
                            .chosen = reading->chosen};
    table_free(&sheet->file->table);
    const bool ok = rows_read(&pass, reading->pool, error);
    sheet->file->table = pass.table;
    sheet->bare_row = pass.bare_row;

    struct tally all = {{0}};
    for (size_t c = 0; c < reading->column_count; c++) {
        tally_add(&reading->columns[sheet->columns[c]].tally, &pass.tallies[c]);
        tally_add(&all, &pass.tallies[c]);
    }
    if (reading->chosen == 0)
        choose_decimal_mark(sheet, &all);
    free(pass.tallies);
    free(places);
    return ok;
}

static bool read_sheets(struct reading *reading, size_t byte_limit, struct error *error)
{
    for (size_t c = 0; c < reading->column_count; c++)
        reading->columns[c].tally = (struct tally){{0}};
    for (size_t i = 0; i < reading->sheet_count; i++)
        if (!read_sheet(reading, &reading->sheets[i], byte_limit, error))
            return false;
    return true;
}

static enum role role_from_tally(const struct reading *reading, size_t column)
{
    const struct string_list *names = &reading->model->layout.names;
    if (names->count && name_is_identifier(names->items[column], column))
        return ROLE_IDENTIFIER;
    const size_t *cells = reading->columns[column].tally.cells;
    size_t numbers = 0;
    for (enum cell_kind kind = 0; kind < CELL_KINDS; kind++)
        numbers += cell_is_numeric(kind) ? cells[kind] : 0;
    const size_t filled = numbers + cells[CELL_WORD];
    if (filled == 0)
        return ROLE_EMPTY;
    return 100 * numbers < LEAST_NUMERIC_PERCENT * filled ? ROLE_TEXT : ROLE_NUMERIC;
}

static bool choose_columns(struct reading *reading, size_t byte_limit, struct error *error)
{
    reading->chosen = 0;
    for (size_t c = 0; c < reading->column_count; c++)
        reading->columns[c].place = ROWS_NOT_CHOSEN;
    if (!read_sheets(reading, byte_limit, error))
        return false;
    for (size_t c = 0; c < reading->column_count; c++) {
        struct column *column = &reading->columns[c];
        column->role = role_from_tally(reading, c);
        if (column->role == ROLE_NUMERIC)
            column->place = reading->chosen++;
    }
    return true;
}

/* Brings the roles of the columns left out up to date. Returns false if one is numeric after all.
 */
static bool confirm_left_out(struct reading *reading)
{
    for (size_t c = 0; c < reading->column_count; c++) {
        struct column *column = &reading->columns[c];
        if (column->role == ROLE_NUMERIC)
            continue;
        column->role = role_from_tally(reading, c);
        if (column->role == ROLE_NUMERIC)
            return false;
    }
    return true;
}

static bool read_tables(struct reading *reading, struct error *error)
{
    if (!choose_columns(reading, SAMPLE_BYTES, error))
        return false;
    struct error wrong_guess;
    if (reading->chosen && read_sheets(reading, SIZE_MAX, &wrong_guess) &&
        confirm_left_out(reading))
        return true;
    if (!choose_columns(reading, SIZE_MAX, error))
        return false;
    if (reading->chosen)
        return read_sheets(reading, SIZE_MAX, error);
    for (size_t i = 0; i < reading->sheet_count; i++)
        if (reading->sheets[i].file->table.rows)
            return error_set(error, ERROR_INPUT,
                             "%s: no column holds numbers to cluster; if the separator is unusual, "
                             "pass --delimiter",
                             reading->sheets[i].file->source.name);
    return true;
}

static void report_columns(const struct reading *reading, struct input *input)
{
    static const char *const reasons[] = {
        [ROLE_TEXT] = "text", [ROLE_IDENTIFIER] = "identifier", [ROLE_EMPTY] = "empty"};
    const struct string_list *names = &reading->model->layout.names;
    input->left_out = alloc_array(reading->column_count - reading->chosen, sizeof *input->left_out);
    for (size_t c = 0; c < reading->column_count; c++) {
        const enum role role = reading->columns[c].role;
        const char *name = names->count ? names->items[c] : "";
        if (role != ROLE_NUMERIC)
            input->left_out[input->left_out_count++] = (struct left_out_column){
                *name ? alloc_printf("%s", name) : alloc_printf("column %zu", c + 1),
                reasons[role]};
        else if (names->count)
            string_list_add(&input->column_names, alloc_printf("%s", name));
    }
}

/* Finds a row of totals that has no label, or one in another language. */
static bool ends_with_sums(const struct table *table)
{
    if (table->rows < 4 || table->rows > SPREADSHEET_ROWS)
        return false;
    const double *values = table->values, *last = table_row(table, table->rows - 1).values;
    bool all_zero = true;
    for (size_t c = 0; c < table->columns; c++) {
        double sum = 0;
        for (size_t r = 0; r + 1 < table->rows; r++)
            sum += values[r * table->columns + c];
        if (fabs(sum - last[c]) > 1e-4 * fabs(last[c])) /* totals are often rounded */
            return false;
        all_zero &= sum == 0;
    }
    return !all_zero;
}

static void report_doubts(const struct sheet *sheet, struct string_list *warnings)
{
    const struct source *source = &sheet->file->source;
    if (sheet->layout.title)
        string_list_add(warnings,
                        alloc_printf("%s: took what is above line %zu for a title", source->name,
                                     text_line_number(source, sheet->layout.first_record)));
    if (sheet->bare_row)
        string_list_add(warnings,
                        alloc_printf("%s, line %zu: passed over rows that have only separators",
                                     source->name, text_line_number(source, sheet->bare_row)));
    if (sheet->mark_is_unclear)
        string_list_add(warnings,
                        alloc_printf("%s: read numbers such as 1%c500 as 1.5, not as thousands",
                                     source->name, sheet->decimal_mark));
    if (ends_with_sums(&sheet->file->table))
        string_list_add(warnings,
                        alloc_printf("%s: the last row is the sum of the others; if it is "
                                     "a row of totals, remove it",
                                     source->name));
}

static bool read_all(struct reading *reading, struct input *input, struct error *error)
{
    reading->column_count = reading->model->layout.columns;
    reading->columns = alloc_zeroed(reading->column_count, sizeof *reading->columns);
    for (size_t i = 0; i < reading->sheet_count; i++)
        if (!match_columns(&reading->sheets[i], reading->model, error))
            return false;
    if (!read_tables(reading, error))
        return false;
    if (reading->chosen)
        report_columns(reading, input);
    for (size_t i = 0; i < reading->sheet_count; i++)
        report_doubts(&reading->sheets[i], &input->warnings);
    return true;
}

bool delimited_read(struct input *input, const struct input_options *options, struct pool *pool,
                    struct error *error)
{
    struct reading reading = {.pool = pool};
    reading.sheets = alloc_zeroed(input->file_count, sizeof *reading.sheets);
    const bool ok = find_layouts(&reading, input, options, error) &&
                    (!reading.model || read_all(&reading, input, error));
    for (size_t i = 0; i < reading.sheet_count; i++) {
        string_list_free(&reading.sheets[i].layout.names);
        free(reading.sheets[i].columns);
    }
    free(reading.sheets);
    free(reading.columns);
    return ok;
}
