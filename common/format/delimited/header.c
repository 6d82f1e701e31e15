#include "common/format/delimited/header.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/delimited/cell.h"

#define FIRST_YEAR 1800
#define LAST_YEAR 2200

/* Lines that do not have the table's shape are a title only if a header follows them. Otherwise
 * they stay, and are refused as ragged. */
size_t header_count_titles(const struct sample *sample)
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
        if (!cell_read_whole(record_cell(&reader), &number))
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

bool header_guess(const struct sample *sample, size_t candidate, bool *present, struct error *error)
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

/* --- The names --- */

/* Whether the first column counts the records from `top` on, starting at 0 or 1. */
static bool counts_rows(const struct sample *sample, size_t top)
{
    uint64_t first = 0, number;
    for (size_t i = top; i < sample->count; i++) {
        if (!cell_read_whole(sample_cell(sample, i, 0).text, &number))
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
        const struct cell cell = sample_cell(sample, i, 0);
        are_names &= cell.quoted || cell_classify(cell.text) == CELL_WORD;
    }
    if (sample->count <= header + 2)
        return false;
    /* Between commas, the cell too many may come from a decimal mark, unless that is a point. */
    if (sample->separator == ',')
        return are_names && sample->records[header + 1].fractions > 0;
    return are_names || counts_rows(sample, header + 1);
}

/* The further levels of a pandas index get the names that it gives to indices saved twice. */
static void name_index_levels(struct string_list *names)
{
    for (size_t c = 1; c + 1 < names->count && !*names->items[0] && !*names->items[c]; c++) {
        free(names->items[c]);
        names->items[c] = alloc_printf("Unnamed: 0.%zu", c);
    }
}

static void read_names(struct record_reader reader, size_t count, struct string_list *names)
{
    while (count--)
        string_list_add(names, record_take_name(&reader));
    name_index_levels(names);
}

void header_read(const struct sample *sample, size_t header, size_t columns,
                 struct string_list *names)
{
    if (lacks_corner(sample, header))
        string_list_add(names, alloc_zeroed(1, 1));
    read_names(sample_reader(sample, header), columns, names);
}

/* numpy.savetxt and many instruments put it there. */
void header_read_comment(const struct sample *sample, size_t columns, struct string_list *names)
{
    if (!sample->comment || columns == 1)
        return;
    const char *end = text_find_line_end(sample->comment, sample->end);
    const struct record_reader start = {text_skip_blanks(sample->comment + 1, end), end,
                                        sample->separator, .has_cell = true};
    struct record_reader reader = start;
    const struct outline outline = outline_record(&reader);
    if (outline.width == columns && outline.numbers == 0)
        read_names(start, columns, names);
}
