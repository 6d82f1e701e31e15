/* The lines can be of any length, so they are read a number at a time. Offsets and indices count
 * from 1, or from 0 if the first offset does. */
#include <math.h>

#include "common/format/formats.h"
#include "common/format/number.h"
#include "common/format/sparse/matrix.h"

#define BLOCK_SIZE MIB
#define LONGEST_NUMBER KIB

enum list {
    OFFSETS,
    INDICES,
    VALUES,
    LISTS
};

struct parse {
    struct reader *reader;
    struct matrix matrix;
    uint64_t base;
};

static bool refuse_word(struct span word, const char *cause, struct error *error)
{
    return error_set(error, ERROR_INPUT, "'%s' %s", text_excerpt(word).text, cause);
}

static bool take_value(struct parse *parse, struct span word, struct error *error)
{
    const bool keeps_gaps = parse->reader->options->missing != MISSING_REFUSE;
    double *value = vector_extend(&parse->matrix.values, 1, sizeof *value, parse->reader, error);
    if (!value)
        return false;
    if (number_parse_real(word.begin, word.end, '.', value) != word.end || isinf(*value))
        return refuse_word(word, "is not a finite number", error);
    return keeps_gaps || !isnan(*value) ||
           refuse_word(word, "marks a missing value; fill it in, or pass --missing skip or mean",
                       error);
}

static bool take_position(struct parse *parse, enum list list, struct span word,
                          struct error *error)
{
    struct matrix *matrix = &parse->matrix;
    uint64_t number;
    if (number_parse_whole(word.begin, word.end, &number) != word.end)
        return refuse_word(word, "is not a whole number", error);
    if (matrix->offsets.count == 0)
        parse->base = number > 0;
    if (number < parse->base)
        return refuse_word(word, "is out of place where the first offset is 1", error);
    number -= parse->base;
    if (list == OFFSETS) {
        uint64_t *offset = vector_extend(&matrix->offsets, 1, sizeof *offset, parse->reader, error);
        return offset && (*offset = number, true);
    }
    if (number >= TABLE_MAX_COLUMNS)
        return refuse_word(word, "is an index beyond the limit of 2^27 columns", error);
    matrix->columns = MAX(matrix->columns, number + 1);
    uint32_t *index = vector_extend(&matrix->indices, 1, sizeof *index, parse->reader, error);
    return index && (*index = (uint32_t)number, true);
}

/* Takes a number and the comma after it, or else the end of the line. */
static bool take_word(struct source *source, struct span *word, bool *ends_line,
                      struct error *error)
{
    if (span_size(source->window) < LONGEST_NUMBER + 2 && !source_fill(source, BLOCK_SIZE, error))
        return false;
    const struct span text = source->window;
    const char *at = text.begin;
    while (at < text.end && *at != ',' && !text_is_line_end(*at))
        at++;
    *word = text_trim((struct span){text.begin, at});
    if ((size_t)(at - text.begin) > LONGEST_NUMBER)
        return refuse_word(*word, "is too long for a number", error);
    *ends_line = at == text.end || *at != ',';
    source_drop(source,
                (size_t)((*ends_line ? text_next_line(at, text.end) : at + 1) - text.begin));
    return true;
}

static bool take_line(struct parse *parse, enum list list, bool *was_blank, struct error *error)
{
    *was_blank = true;
    for (bool ends_line = false; !ends_line; *was_blank = false) {
        struct span word;
        if (!take_word(&parse->reader->source, &word, &ends_line, error))
            return false;
        if (ends_line && span_size(word) == 0)
            return true;
        if (list == LISTS)
            return error_set(error, ERROR_INPUT, "oneDAL's CSR has only three lines");
        if (!(list == VALUES ? take_value(parse, word, error)
                             : take_position(parse, list, word, error)))
            return false;
    }
    return true;
}

static bool take_lines(struct parse *parse, struct error *error)
{
    const struct source *source = &parse->reader->source;
    enum list list = OFFSETS;
    for (size_t line = 1; span_size(source->window) || !source->ended; line++) {
        bool was_blank;
        if (!take_line(parse, list, &was_blank, error))
            return reader_blame(parse->reader, "line", line, error);
        list += !was_blank;
    }
    return list == OFFSETS || matrix_hand_over(&parse->matrix, parse->reader, error);
}

bool onedal_read(struct reader *reader, struct error *error)
{
    struct parse parse = {reader, .matrix.type = VALUE_F64};
    const bool ok = take_lines(&parse, error);
    matrix_free(&parse.matrix);
    return ok;
}
