#include "common/format/delimited/sample.h"

#include "common/base/numbers.h"
#include "common/format/delimited/cell.h"

#define MOST_GROUPS 3 /* of digits, in an amount that could be taken for a row */

static struct record_reader reader_of(struct span text, char separator)
{
    return (struct record_reader){text.begin, text.end, separator, .has_cell = true};
}

struct record_reader sample_reader(const struct sample *sample, size_t record)
{
    return reader_of((struct span){sample->records[record].begin, sample->end}, sample->separator);
}

struct cell sample_cell(const struct sample *sample, size_t record, size_t column)
{
    struct record_reader reader = sample_reader(sample, record);
    while (column-- && reader.has_cell)
        record_take_cell(&reader);
    return record_take_cell(&reader);
}

struct outline outline_record(struct record_reader *reader)
{
    struct outline outline = {.begin = reader->at};
    while (reader->has_cell) {
        const struct span cell = record_cell(reader);
        const enum cell_kind kind = cell_classify(cell);
        outline.cells++;
        outline.width = span_size(cell) ? outline.cells : outline.width;
        outline.numbers += cell_is_numeric(kind);
        outline.fractions += cell_has_mark(kind);
        outline.words += kind == CELL_WORD;
    }
    outline.end = reader->at;
    return outline;
}

struct sample sample_take(struct span text, char separator)
{
    struct sample sample = {.separator = separator, .end = text.end};
    struct record_reader reader = reader_of(text, separator);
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

static bool is_even(const struct sample *sample)
{
    for (size_t i = 1; i < sample->count; i++)
        if (sample->records[i].cells != sample->records[0].cells)
            return false;
    return true;
}

/* Whether a cell of text has a number between two of the `other` separator. */
static bool hides_numbers(const struct sample *sample, char other)
{
    for (struct record_reader row = sample_reader(sample, sample->count - 1); row.has_cell;) {
        const struct cell cell = record_take_cell(&row);
        if (cell.quoted || cell_classify(cell.text) != CELL_WORD)
            continue;
        struct record_reader inner = reader_of(cell.text, other);
        for (record_cell(&inner); inner.has_cell;)
            if (cell_is_numeric(cell_classify(record_cell(&inner))) && inner.has_cell)
                return true;
    }
    return false;
}

/* A list in one cell, such as 3;4;5, may have more numbers than the row. But it does not give the
 * header and all rows one width. On a tie the comma loses, since it may be a decimal mark. */
static bool is_better(const struct sample *next, const struct sample *best)
{
    if (is_even(best) && !is_even(next) && hides_numbers(next, best->separator))
        return false;
    return next->numbers >= best->numbers ||
           (is_even(next) && !is_even(best) && hides_numbers(best, next->separator));
}

static bool are_rivals(const struct sample *a, const struct sample *b)
{
    return is_even(a) && is_even(b) && hides_numbers(a, b->separator) &&
           hides_numbers(b, a->separator);
}

/* Whether every row between blanks could be one number, such as "12 400". */
static bool may_be_amounts(const struct sample *sample)
{
    for (size_t i = sample->records[0].numbers == 0; i < sample->count; i++) {
        const struct outline *record = &sample->records[i];
        struct record_reader reader = sample_reader(sample, i);
        const struct span line = {record->begin, record->end};
        if (record->numbers != record->cells || span_size(record_cell(&reader)) > strlen("999") ||
            !cell_is_numeric(cell_classify(line)))
            return false;
    }
    return sample->count > 1 && sample->cells <= MOST_GROUPS;
}

static bool refuse_split(const struct sample *sample, const char *doubt, struct error *error)
{
    const struct outline *last = &sample->records[sample->count - 1];
    return error_set(error, ERROR_INPUT, "rows such as '%s' %s",
                     text_excerpt((struct span){last->begin, last->end}).text, doubt);
}

/* The separator that yields the most numbers wins. Blanks also occur inside cells, so they must do
 * better: leave no text at all. */
bool sample_choose(struct sample *best, struct span text, struct error *error)
{
    *best = sample_take(text, ',');
    const size_t sampled = best->count < SAMPLE_RECORDS
                               ? span_size(text)
                               : (size_t)(best->records[best->count - 1].end - text.begin);
    for (const char *separator = "|;\t"; *separator; separator++) {
        if (!memchr(text.begin, *separator, sampled))
            continue;
        const struct sample next = sample_take(text, *separator);
        if (next.splits && best->splits && are_rivals(&next, best))
            return refuse_split(best, "have two separators; name one with --delimiter", error);
        if (next.splits && (!best->splits || is_better(&next, best)))
            *best = next;
    }
    if (best->splits && best->words == 0)
        return true;
    const struct sample blanks = sample_take(text, SEPARATOR_BLANKS);
    if (!blanks.splits || (best->splits && blanks.words))
        return true;
    *best = blanks;
    return !may_be_amounts(best) ||
           refuse_split(best,
                        "may be one number or several; remove thousands separators, or pass "
                        "--delimiter ' '",
                        error);
}
