#include "common/format/layout.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/cell.h"
#include "common/format/record.h"

#define SAMPLE_RECORDS 32
#define FIRST_YEAR 1800
#define LAST_YEAR 2200

/* A record in outline. */
struct outline {
    const char *begin, *end;
    size_t cells;
    size_t width; /* up to its last cell that is not empty */
    size_t numbers, words;
};

/* The first records, as one separator splits them. */
struct sample {
    char separator;
    const char *end;
    const char *comment; /* the last one above the first record, or NULL */
    struct outline records[SAMPLE_RECORDS];
    size_t count;

    /* Over the later half, which is clear of titles and headers. */
    size_t width, cells, numbers, words;
    bool splits; /* at least half of them have several cells */
};

static struct record_reader reader_at(const struct sample *sample, const char *record)
{
    return (struct record_reader){record, sample->end, sample->separator, .has_cell = true};
}

static struct outline outline_record(struct record_reader *reader)
{
    struct outline outline = {.begin = reader->at};
    while (reader->has_cell) {
        const struct span cell = record_cell(reader);
        const enum cell_kind kind = cell_classify(cell);
        outline.cells++;
        outline.width = span_size(cell) ? outline.cells : outline.width;
        outline.numbers += cell_is_numeric(kind);
        outline.words += kind == CELL_WORD;
    }
    outline.end = reader->at;
    return outline;
}

static struct sample take_sample(struct span text, char separator)
{
    struct sample sample = {.separator = separator, .end = text.end};
    struct record_reader reader = reader_at(&sample, text.begin);
    while (sample.count < SAMPLE_RECORDS && record_next(&reader, text.end)) {
        sample.comment = sample.count ? sample.comment : reader.comment;
        sample.records[sample.count++] = outline_record(&reader);
    }
    size_t split = 0;
    for (size_t i = sample.count / 2; i < sample.count; i++) {
        sample.width = MAX(sample.width, sample.records[i].width);
        sample.cells = MAX(sample.cells, sample.records[i].cells);
        sample.numbers += sample.records[i].numbers;
        sample.words += sample.records[i].words;
        split += sample.records[i].cells > 1;
    }
    sample.splits = split && 2 * split >= sample.count - sample.count / 2;
    return sample;
}

/* The separator that yields the most numbers wins. On a tie the comma loses, since it may be a
 * decimal mark. Blanks also occur inside cells, so they must do better: leave no text at all. */
static struct sample choose_separator(struct span text)
{
    struct sample best = take_sample(text, ',');
    for (const char *separator = "|;\t"; *separator; separator++) {
        const struct sample sample = take_sample(text, *separator);
        if (sample.splits && (!best.splits || sample.numbers >= best.numbers))
            best = sample;
    }
    if (best.splits && best.words == 0)
        return best;
    const struct sample blanks = take_sample(text, SEPARATOR_BLANKS);
    return blanks.splits && (!best.splits || blanks.words == 0) ? blanks : best;
}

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
        struct record_reader above = reader_at(sample, sample->records[candidate].begin);
        struct record_reader below = reader_at(sample, sample->records[i].begin);
        while (above.has_cell && below.has_cell) {
            const struct span name = record_cell(&above);
            if (!cell_is_numeric(cell_classify(record_cell(&below))))
                continue;
            if (cell_is_name(name))
                return true;
            numbers_below = true;
        }
    }
    return !numbers_below;
}

/* Whether a record's numbers are whole and count up by one; if so, from which. */
static bool counts_up(const struct sample *sample, size_t index, uint64_t *first)
{
    size_t count = 0;
    for (struct record_reader reader = reader_at(sample, sample->records[index].begin);
         reader.has_cell;) {
        const struct span cell = record_cell(&reader);
        uint64_t number;
        if (number_parse_whole(cell.begin, cell.end, &number) != cell.end)
            continue;
        *first = count ? *first : number;
        if (number != *first + count++)
            return false;
    }
    return count > 0 && count == sample->records[index].numbers;
}

/* pandas numbers unnamed columns from 0, people from 1, and tables of statistics have a column for
 * each year. */
static bool has_numbers_for_names(const struct sample *sample, size_t candidate)
{
    uint64_t first = 0, first_below = 0;
    if (candidate + 1 == sample->count || !counts_up(sample, candidate, &first) ||
        counts_up(sample, candidate + 1, &first_below))
        return false;
    const size_t numbers = sample->records[candidate].numbers;
    const char *below = sample->records[candidate + 1].begin;
    const bool fractions_below =
        text_count_byte((struct span){below, sample->records[candidate + 1].end}, '.') >= numbers;
    if (first == 0)
        return numbers > 2 || (numbers == 2 && fractions_below);
    if (first == 1)
        return fractions_below && numbers > (sample->records[candidate].words ? 1 : 4);
    return numbers >= 2 && first >= FIRST_YEAR && first <= LAST_YEAR;
}

static bool guess_header(const struct sample *sample, size_t candidate, bool *present,
                         struct error *error)
{
    const struct outline *record = &sample->records[candidate];
    if (record->numbers == 0) {
        *present = names_numbers(sample, candidate);
        return true;
    }
    struct record_reader reader = reader_at(sample, record->begin);
    uint64_t first = 0;
    /* A saved pandas index: ",0,1,2". */
    *present = span_size(record_cell(&reader)) == 0 && record->numbers > 1 &&
               counts_up(sample, candidate, &first) && first == 0;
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
    struct sample sample = separator ? take_sample(text, separator) : choose_separator(text);
    /* Commas that are decimal marks can separate only quoted numbers: this is a single column. */
    if (!separator && sample.separator == ',' && options->decimal_mark == ',' && sample.count &&
        !text_count_byte((struct span){text.begin, sample.records[sample.count - 1].end}, '"'))
        sample = take_sample(text, ';');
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
    if (has_header && first + 1 == sample.count)
        layout->columns = 0;
    else
        layout->starts_without_numbers = sample.records[first + has_header].numbers == 0;
    layout->body = has_header ? text_next_line(record->end, text.end) : sample.records[0].begin;
    if (has_header)
        read_names(layout, reader_at(&sample, record->begin));
    else if (layout->header_guessed && comment_is_header(&sample, layout->columns))
        read_names(layout, reader_in_comment(&sample));
    return true;
}

bool layout_blame_column(const struct layout *layout, size_t column, struct error *error)
{
    if (layout->names.count)
        return error_prefix(error, "column %zu (%.60s)", column + 1, layout->names.items[column]);
    return error_prefix(error, "column %zu", column + 1);
}
