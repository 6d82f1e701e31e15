#include "common/format/delimited/layout.h"

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/delimited/cell.h"
#include "common/format/delimited/header.h"
#include "common/format/names.h"

/* Excel takes the separator from a first line such as "sep=;". Returns 0 if there is none. */
static char take_declared_separator(struct span *text)
{
    const char *end = text_find_line_end(text->begin, text->end);
    if (!text_starts_with(*text, "sep=") || (size_t)(end - text->begin) != strlen("sep=;"))
        return 0;
    text->begin = end;
    return end[-1];
}

/* Whether the later records are each one value, if commas are decimal marks. */
static bool is_one_column(const struct sample *sample)
{
    for (size_t i = sample->count / 2; i < sample->count; i++) {
        const struct outline *record = &sample->records[i];
        const struct span line = text_trim((struct span){record->begin, record->end});
        if (record->cells > 1 && (*line.begin == '"' || cell_classify(line) == CELL_WORD))
            return false;
    }
    return true;
}

/* There is a sample even after a failure. */
static bool split_sample(struct sample *sample, struct span text,
                         const struct input_options *options, struct error *error)
{
    const char declared = take_declared_separator(&text);
    if (options->separator || declared) {
        *sample = sample_take(text, (char)(options->separator ? options->separator : declared));
        return true;
    }
    if (!sample_choose(sample, text, error))
        return false;
    if (sample->separator == ',' && options->decimal_mark == ',' && is_one_column(sample))
        *sample = sample_take(text, ';');
    return true;
}

static void describe_body(struct layout *layout, const struct sample *sample, size_t top)
{
    layout->starts_without_numbers = sample->records[top].numbers == 0;
    layout->has_row_names = cell_classify(sample_cell(sample, top, 0).text) == CELL_WORD;
    layout->ends_with_number = cell_is_numeric(
        cell_classify(text_trim(sample_cell(sample, top, layout->columns - 1).text)));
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
    struct sample sample;
    if (!split_sample(&sample, text, options, error)) {
        *layout = (struct layout){.first_record = sample.records[0].begin};
        return false;
    }
    *layout = (struct layout){.separator = sample.separator,
                              .header_guessed = options->header == HEADER_AUTO,
                              .body = text.end};
    if (sample.count == 0)
        return true;

    const size_t first = options->header == HEADER_ABSENT ? 0 : header_count_titles(&sample);
    const struct outline *record = &sample.records[first];
    layout->has_title = first > 0;
    layout->first_record = record->begin;
    count_columns(layout, &sample, first);
    if (layout->columns > LAYOUT_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT, "more than the limit of %zu columns",
                         LAYOUT_MAX_COLUMNS);

    bool has_header = options->header == HEADER_PRESENT;
    if (layout->header_guessed && !header_guess(&sample, first, &has_header, error))
        return false;
    if (has_header)
        header_read(&sample, first, layout->columns, &layout->names);
    else if (layout->header_guessed)
        header_read_comment(&sample, layout->columns, &layout->names);
    layout->columns = MAX(layout->columns, layout->names.count);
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

char *layout_describe_fault(const struct layout *layout, const char *file, size_t line,
                            size_t column, struct error *cause)
{
    names_blame(&layout->names, column, cause);
    return alloc_printf("%s, line %zu: %s", file, line, cause->message);
}
