/* Labels and query ids are passed over, and indices are handed over as they are written. */
#include <math.h>

#include "common/format/formats.h"
#include "common/format/number.h"
#include "common/format/pieces.h"
#include "common/format/sparse/sparse.h"

#define LINES_INSPECTED 100

/* The indices met. */
struct extent {
    uint32_t end;
    bool has_zero;
};

struct parse {
    struct reader *reader;
    struct extent extents[MOST_PIECES];
};

struct entry {
    uint64_t index;
    double value;
};

static bool ends_row(const char *at, const char *end)
{
    return at == end || text_is_line_end(*at) || *at == '#';
}

static bool ends_word(const char *at, const char *end)
{
    return at == end || text_is_blank(*at) || ends_row(at, end);
}

static struct span word_at(const char *at, const char *end)
{
    struct span word = {at, at};
    while (!ends_word(word.end, end))
        word.end++;
    return word;
}

/* Returns the start of the next row, or `end`. */
static const char *find_row(const char *at, const char *end)
{
    while ((at = text_skip_blanks(at, end)) < end && ends_row(at, end))
        at = *at == '#' ? text_find_line_end(at, end) : at + 1;
    return at;
}

/* Multi-label data has a list of numbers here, or nothing. */
static const char *skip_label(const char *start, const char *end)
{
    double label;
    const char *at = number_parse_real(start, end, '.', &label);
    while (at && at < end && *at == ',')
        at = number_parse_real(at + 1, end, '.', &label);
    at = at && ends_word(at, end) ? text_skip_blanks(at, end) : start;
    if (text_starts_with((struct span){at, end}, "qid:"))
        at = text_skip_blanks(word_at(at, end).end, end);
    return at;
}

/* Returns the start of the next word, or NULL. */
static inline const char *parse_entry(const char *at, const char *end, struct entry *entry)
{
    at = number_parse_whole(at, end, &entry->index);
    if (!at || at == end || *at != ':')
        return NULL;
    at = number_parse_real(at + 1, end, '.', &entry->value);
    return at && ends_word(at, end) ? text_skip_blanks(at, end) : NULL;
}

bool libsvm_recognises(struct span lines)
{
    const char *at = lines.begin;
    for (int line = 0; line < LINES_INSPECTED; line++) {
        at = skip_label(find_row(at, lines.end), lines.end);
        if (ends_row(at, lines.end))
            continue;
        struct entry entry;
        while (at && !ends_row(at, lines.end))
            at = parse_entry(at, lines.end, &entry);
        return at != NULL;
    }
    return false;
}

static bool refuse_entry(struct piece *piece, const char *at)
{
    struct entry entry;
    const char *cause =
        !parse_entry(at, piece->text.end, &entry) ? "is not INDEX:VALUE"
        : entry.index > TABLE_MAX_COLUMNS         ? "has an index beyond the limit of 2^27 columns"
        : isnan(entry.value) ? "marks a missing value; fill it in, or pass --missing skip or mean"
                             : "is not a finite number";
    piece->fault = at;
    return error_set(&piece->error, ERROR_INPUT, "'%s' %s",
                     text_excerpt(word_at(at, piece->text.end)).text, cause);
}

/* Advances `*position` from the start of a row to its end. */
static bool parse_row(struct piece *piece, bool keeps_gaps, struct extent *extent,
                      const char **position)
{
    struct table *table = &piece->pile.table;
    const size_t stored = table->offsets[table->rows];
    const char *end = piece->text.end, *at = skip_label(*position, end);
    uint32_t *indices = table->indices + stored;
    double *values = (double *)table->values + stored;
    size_t count = 0;
    bool ascending = true;
    for (; !ends_row(at, end); count++) {
        struct entry entry;
        const char *next = parse_entry(at, end, &entry);
        if (!next || entry.index > TABLE_MAX_COLUMNS ||
            !(isfinite(entry.value) || (keeps_gaps && isnan(entry.value))))
            return refuse_entry(piece, at);
        ascending &= count == 0 || entry.index > indices[count - 1];
        indices[count] = (uint32_t)entry.index;
        values[count] = entry.value;
        at = next;
    }
    uint32_t repeated;
    if (!ascending && sparse_sort_row(indices, values, count, &repeated) < count) {
        piece->fault = at;
        return error_set(&piece->error, ERROR_INPUT, "index %u appears twice", repeated);
    }
    if (count) {
        extent->end = MAX(extent->end, indices[count - 1] + 1);
        extent->has_zero |= indices[0] == 0;
    }
    table->offsets[++table->rows] = stored + count;
    *position = at;
    return true;
}

static void parse_piece(void *context, struct piece *piece)
{
    struct parse *parse = context;
    const struct span text = piece->text;
    const bool keeps_gaps = parse->reader->options->missing != MISSING_REFUSE;
    struct extent extent = {0};
    pile_begin(&piece->pile, (struct pile_kind){VALUE_F64, .sparse = true});
    piece->line_ends = text_count_line_ends(text);
    pile_reserve(&piece->pile, piece->line_ends + 1, span_size(text) / strlen("1:1 ") + 1);
    const char *at = text.begin;
    while ((at = find_row(at, text.end)) < text.end && parse_row(piece, keeps_gaps, &extent, &at))
        continue;
    parse->extents[piece->index] = extent;
}

static bool join_piece(void *context, struct piece *piece, struct error *error)
{
    const struct parse *parse = context;
    struct census *census = &parse->reader->census;
    census->index_end = MAX(census->index_end, parse->extents[piece->index].end);
    census->has_index_zero |= parse->extents[piece->index].has_zero;
    return piece->pile.table.rows == 0 || reader_begin_sparse(parse->reader, VALUE_F64, error);
}

bool libsvm_read(struct reader *reader, struct error *error)
{
    struct parse parse = {.reader = reader};
    return pieces_read(reader, &(struct piece_parser){parse_piece, join_piece, &parse, 0}, 1,
                       error);
}
