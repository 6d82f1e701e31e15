#include "common/format/delimited/record.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/format/delimited/cell.h"

static bool is_separator(const struct record_reader *reader, char c)
{
    return reader->separator == SEPARATOR_BLANKS ? text_is_blank(c) : c == reader->separator;
}

static bool ends_line(const struct record_reader *reader, const char *at)
{
    return at == reader->end || text_is_line_end(*at);
}

static bool ends_cell(const struct record_reader *reader, const char *at)
{
    return ends_line(reader, at) || is_separator(reader, *at);
}

static const char *find_end_of_cell(const struct record_reader *reader, const char *at)
{
    const char separator = reader->separator;
    for (const char *end = reader->end; at < end; at++)
        if ((*at == separator || (unsigned char)*at <= '\r') && ends_cell(reader, at))
            break;
    return at;
}

static const char *skip_padding(const struct record_reader *reader, const char *at)
{
    while (at < reader->end && text_is_blank(*at) && !is_separator(reader, *at))
        at++;
    return at;
}

static const char *find_closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
        at += 2;
    return at;
}

struct cell record_take_any_cell(struct record_reader *reader)
{
    const char *at = skip_padding(reader, reader->at);
    struct cell cell = {.text.begin = at};
    if (at < reader->end && *at == '"') {
        const char *closing = find_closing_quote(at + 1, reader->end);
        const char *after = closing ? skip_padding(reader, closing + 1) : NULL;
        if (after && ends_cell(reader, after)) {
            cell = (struct cell){{at + 1, closing},
                                 .quoted = true,
                                 .has_inner_quotes =
                                     memchr(at + 1, '"', (size_t)(closing - at)) != closing};
            reader->line_ends += text_count_line_ends(cell.text);
            at = after;
        } else if (!reader->bad_quote) {
            reader->bad_quote = at;
            reader->quote_is_open = !closing;
        }
    }
    if (!cell.quoted) {
        at = find_end_of_cell(reader, at);
        cell.text = text_trim((struct span){cell.text.begin, at});
    }

    record_end_cell(reader, at);
    return cell;
}

struct span record_cell(struct record_reader *reader)
{
    return text_trim(record_take_cell(reader).text);
}

char *record_take_name(struct record_reader *reader)
{
    struct cell cell = record_take_cell(reader);
    cell.text = text_trim(cell.text);
    char *name = alloc_zeroed(span_size(cell.text) + 1, 1);
    cell_copy(cell, name);
    return name;
}

/* "#1001,4.5", "#2,," and "#N/A" are rows, and to pass over them would lose data. Between blanks,
 * where remarks have numbers too, it takes a word and then only numbers: "#tag 4.5 2". */
static bool take_comment(struct record_reader *reader, const char *at)
{
    if (*at != '#')
        return false;
    struct record_reader line = {at, text_find_line_end(at, reader->end), reader->separator,
                                 .has_cell = true};
    const struct span first = record_cell(&line);
    if (cell_is_failure(first))
        return false;
    const enum cell_kind tag = cell_classify(text_trim((struct span){at + 1, first.end}));
    size_t cells = 0, numbers = 0, marked_gaps = 0;
    for (; line.has_cell; cells++) {
        const struct span cell = record_cell(&line);
        const enum cell_kind kind = cell_classify(cell);
        numbers += cell_is_numeric(kind);
        marked_gaps += span_size(cell) && (kind == CELL_GAP || cell_is_failure(cell));
    }
    if (line.separator == SEPARATOR_BLANKS)
        return tag != CELL_WORD || numbers < 2 || numbers < cells;
    if (!text_starts_with((struct span){at, line.end}, "# "))
        return numbers + marked_gaps == 0 && !(cells && tag == CELL_UNMARKED);
    if (numbers && cells + 1 == reader->named_width && !reader->row_in_comment)
        reader->row_in_comment = at;
    return true;
}

/* Returns the line's end if it has only separators and empty cells, else NULL. A lone "" is no such
 * line: it is how a table of one column shows a gap. */
static const char *find_end_of_bare_row(const struct record_reader *reader, const char *at)
{
    bool separated = false;
    for (; !ends_line(reader, at); at++) {
        separated |= *at == reader->separator;
        if (*at == '"' && at + 1 < reader->end && at[1] == '"')
            at++;
        else if (*at != reader->separator && !text_is_blank(*at))
            return NULL;
    }
    return separated ? at : NULL;
}

bool record_find_next(struct record_reader *reader, const char *limit)
{
    while (reader->at < limit) {
        if (text_is_line_end(*reader->at)) {
            reader->at += 1 + text_starts_with((struct span){reader->at, limit}, "\r\n");
            reader->line_ends++;
            continue;
        }
        if (record_plainly_starts(reader->at, limit, reader->separator))
            return reader->has_cell = true;
        const char *line = reader->at, *first = text_skip_blanks(line, reader->end), *bare_end;
        if (ends_line(reader, first)) {
            reader->at = first;
        } else if (take_comment(reader, first)) {
            reader->comment = first;
            reader->at = text_find_line_end(first, reader->end);
        } else if ((bare_end = find_end_of_bare_row(reader, first))) {
            reader->bare_row = reader->bare_row ? reader->bare_row : line;
            reader->at = bare_end;
        } else {
            reader->at = reader->separator == SEPARATOR_BLANKS ? first : line;
            return reader->has_cell = reader->at < limit;
        }
    }
    return false;
}
