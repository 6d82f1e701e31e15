#include "common/format/layout.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/cell.h"
#include "common/format/sample.h"

#define LEAST_COUNTED_ROWS 4
#define FIRST_YEAR 1800
#define LAST_YEAR 2200

/* Excel takes the separator from a first line such as "sep=;". Returns 0 if there is none. */
static char take_declared_separator(struct span *text)
{
    const char *end = text_find_line_end(text->begin, text->end);
    if (!text_starts_with(*text, "sep=") || (size_t)(end - text->begin) != strlen("sep=;"))
        return 0;
    text->begin = end;
    return end[-1];
}

/* Lines that do not have the table's shape are a title only if a header follows them. Otherwise
 * they stay, and are refused as ragged. */
static size_t count_title_records(const struct sample *sample)
{
    for (size_t i = 0; i + 1 < sample->count; i++) {
        const struct outline *record = &sample->records[i];
        const bool fits = record->width >= sample->width && record->width <= sample->cells;
        if (fits || record->words == 0)
            return fits && record->numbers == 0 ? i : 0;
    }
    return 0;
}

/* Whether a record without numbers has a name above a number. */
static bool names_numbers(const struct sample *sample, size_t candidate)
{
    bool numbers_below = false;
    for (size_t i = candidate + 1; i < sample->count; i++) {
        struct record_reader above = sample_reader(sample, candidate);
        struct record_reader below = sample_reader(sample, i);
        while (above.has_cell && below.has_cell) {
            const struct span name = record_cell(&above);
            if (!cell_is_numeric(cell_classify(record_cell(&below))))
                continue;
            if (cell_is_name(name))
                return true;
            numbers_below = true;
        }
    }
    return !numbers_below && sample->records[candidate].words > 0;
}

static bool parse_whole(struct span cell, uint64_t *number)
{
    return number_parse_whole(cell.begin, cell.end, number) == cell.end;
}

/* A record's numbers, if they are all whole and ascend. Otherwise it is zeroed. */
struct series {
    size_t count;
    uint64_t first, last;
    uint64_t step; /* 0 if it varies */
};

static struct series find_series(const struct sample *sample, size_t index)
{
    struct series series = {0};
    for (struct record_reader reader = sample_reader(sample, index); reader.has_cell;) {
        uint64_t number;
        if (!parse_whole(record_cell(&reader), &number))
            continue;
        if (series.count == 0)
            series.first = number;
        else if (number <= series.last)
            return (struct series){0};
        else if (series.count == 1)
            series.step = number - series.last;
        else if (series.step != number - series.last)
            series.step = 0;
        series.last = number;
        series.count++;
    }
    return series.count == sample->records[index].numbers ? series : (struct series){0};
}

static bool are_years(struct series series)
{
    return series.first >= FIRST_YEAR && series.last <= LAST_YEAR;
}

/* pandas numbers unnamed columns from 0, people from 1, and tables of statistics or spectra have a
 * column for each year or wavelength. The plainer the series, the shorter it may be. */
static bool has_numbers_for_names(const struct sample *sample, size_t candidate)
{
    const struct series series = find_series(sample, candidate);
    if (candidate + 1 == sample->count || series.count < 2)
        return false;
    const struct series below = find_series(sample, candidate + 1);
    if (are_years(series))
        return !are_years(below) || (series.step == 1 && below.step != 1);
    const struct outline *record = &sample->records[candidate];
    const bool has_corner = record->numbers < record->width;
    const bool fractions_below = record[1].fractions >= series.count;
    if (series.step == 1 && series.first == 0)
        return below.step != 1 && (series.count > 2 || fractions_below);
    if (series.step == 1 && series.first == 1 && fractions_below)
        return has_corner || series.count > 4;
    if (fractions_below)
        return series.count > 2;
    return series.step && !below.step && series.count > (record->words ? 2 : 4);
}

static bool guess_header(const struct sample *sample, size_t candidate, bool *present,
                         struct error *error)
{
    const struct outline *record = &sample->records[candidate];
    if (record->numbers == 0) {
        *present = names_numbers(sample, candidate);
        return true;
    }
    struct record_reader reader = sample_reader(sample, candidate);
    const struct series series = find_series(sample, candidate);
    /* A saved pandas index: ",0,1,2". */
    *present = span_size(record_cell(&reader)) == 0 && series.step == 1 && series.first == 0;
    return *present || !has_numbers_for_names(sample, candidate) ||
           error_set(error, ERROR_INPUT,
                     "'%s' may be column names or data; pass --header or --no-header",
                     text_excerpt((struct span){record->begin, record->end}).text);
}

/* numpy.savetxt and many instruments put the header in a comment. */
static struct record_reader reader_in_comment(const struct sample *sample)
{
    const char *end = text_find_line_end(sample->comment, sample->end);
    return (struct record_reader){text_skip_blanks(sample->comment + 1, end), end,
                                  sample->separator, .has_cell = true};
}

static bool comment_is_header(const struct sample *sample, size_t columns)
{
    if (!sample->comment)
        return false;
    struct record_reader reader = reader_in_comment(sample);
    const struct outline outline = outline_record(&reader);
    return columns > 1 && outline.width == columns && outline.numbers == 0;
}

static void read_names(struct layout *layout, struct record_reader reader)
{
    while (layout->names.count < layout->columns)
        string_list_add(&layout->names, record_take_name(&reader));
}

static struct cell cell_at(const struct sample *sample, size_t record, size_t column)
{
    struct record_reader reader = sample_reader(sample, record);
    while (column-- && reader.has_cell)
        record_take_cell(&reader);
    return record_take_cell(&reader);
}

/* Whether a column counts the records from `top` on, starting at 0 or 1. */
static bool counts_rows(const struct sample *sample, size_t top, size_t column)
{
    uint64_t first = 0, number;
    for (size_t i = top; i < sample->count; i++) {
        if (!parse_whole(cell_at(sample, i, column).text, &number))
            return false;
        first = i == top ? number : first;
        if (first > 1 || number != first + i - top)
            return false;
    }
    return true;
}

/* R's write.table and pandas' to_string give the column of row names no cell in the header. */
static bool lacks_corner(const struct sample *sample, size_t header)
{
    bool are_names = true;
    for (size_t i = header + 1; i < sample->count; i++) {
        if (sample->records[i].width != sample->records[header].cells + 1)
            return false;
        const struct cell cell = cell_at(sample, i, 0);
        are_names &= cell.quoted || cell_classify(cell.text) == CELL_WORD;
    }
    if (sample->count <= header + 2)
        return false;
    /* Between commas, the cell too many may come from a decimal mark, unless that is a point. */
    if (sample->separator == ',')
        return are_names && sample->records[header + 1].fractions > 0;
    return are_names || counts_rows(sample, header + 1, 0);
}

/* The further levels of a pandas index get the names that it gives to indices saved twice. */
static void name_index_levels(struct string_list *names)
{
    for (size_t c = 1; c + 1 < names->count && !*names->items[0] && !*names->items[c]; c++) {
        free(names->items[c]);
        names->items[c] = alloc_printf("Unnamed: 0.%zu", c);
    }
}

static void describe_body(struct layout *layout, const struct sample *sample, size_t top)
{
    layout->starts_without_numbers = sample->records[top].numbers == 0;
    layout->has_row_names = cell_classify(cell_at(sample, top, 0).text) == CELL_WORD;
    for (size_t c = 0; c < MIN(layout->columns, LAYOUT_INDEX_COLUMNS); c++)
        layout->counts_rows[c] =
            sample->count - top >= LEAST_COUNTED_ROWS && counts_rows(sample, top, c);
}

/* Empty cells at the end of the first record are columns only if a later record fills them. */
static void count_columns(struct layout *layout, const struct sample *sample, size_t first)
{
    size_t widest = 0;
    for (size_t i = first; i < sample->count; i++)
        widest = MAX(widest, sample->records[i].width);
    layout->columns = clamp_size(widest, 1, sample->records[first].cells);
    layout->most_cells =
        MAX(sample->records[first].cells, sample->records[MIN(first + 1, sample->count - 1)].cells);
}

bool layout_has_sample(struct span text)
{
    struct record_reader reader = {.at = text.begin, .end = text.end, .separator = ','};
    size_t count = 0;
    for (; count <= SAMPLE_RECORDS && record_next(&reader, text.end); count++)
        while (reader.has_cell)
            record_take_cell(&reader);
    return count > SAMPLE_RECORDS;
}

bool layout_detect(struct layout *layout, struct span text, const struct input_options *options,
                   struct error *error)
{
    char separator = take_declared_separator(&text);
    if (options->separator)
        separator = options->separator;
    struct sample sample;
    if (separator) {
        sample = sample_take(text, separator);
    } else if (!sample_choose(&sample, text, error)) {
        *layout = (struct layout){.first_record = sample.records[0].begin};
        return false;
    }
    /* Commas that are decimal marks can separate only quoted numbers: this is a single column. */
    if (!separator && sample.separator == ',' && options->decimal_mark == ',' && sample.count &&
        !text_count_byte((struct span){text.begin, sample.records[sample.count - 1].end}, '"'))
        sample = sample_take(text, ';');
    *layout = (struct layout){.separator = sample.separator,
                              .header_guessed = options->header == HEADER_AUTO,
                              .body = text.end};
    if (sample.count == 0)
        return true;

    const size_t first = options->header == HEADER_ABSENT ? 0 : count_title_records(&sample);
    const struct outline *record = &sample.records[first];
    layout->has_title = first > 0;
    layout->first_record = record->begin;
    count_columns(layout, &sample, first);
    if (layout->columns > LAYOUT_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT, "more than the limit of %zu columns",
                         LAYOUT_MAX_COLUMNS);

    bool has_header = options->header == HEADER_PRESENT;
    if (layout->header_guessed && !guess_header(&sample, first, &has_header, error))
        return false;
    if (has_header && lacks_corner(&sample, first)) {
        string_list_add(&layout->names, alloc_zeroed(1, 1));
        layout->columns++;
    }
    if (has_header)
        read_names(layout, sample_reader(&sample, first));
    else if (layout->header_guessed && comment_is_header(&sample, layout->columns))
        read_names(layout, reader_in_comment(&sample));
    name_index_levels(&layout->names);
    if (has_header && first + 1 == sample.count)
        layout->columns = 0;
    else
        describe_body(layout, &sample, first + has_header);
    if (has_header)
        layout->body = text_next_line(record->end, text.end);
    else /* A comment above named rows may be one of them. */
        layout->body =
            layout->has_row_names && sample.comment ? sample.comment : sample.records[0].begin;
    return true;
}

bool layout_blame_column(const struct layout *layout, size_t column, struct error *error)
{
    if (layout->names.count)
        return error_prefix(error, "column %zu (%.60s)", column + 1, layout->names.items[column]);
    return error_prefix(error, "column %zu", column + 1);
}

char *layout_describe_fault(const struct layout *layout, const char *file, size_t line,
                            size_t column, struct error *cause)
{
    layout_blame_column(layout, column, cause);
    return alloc_printf("%s, line %zu: %s", file, line, cause->message);
}
