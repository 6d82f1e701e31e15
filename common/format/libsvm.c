#include "common/format/libsvm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/number.h"

#define LINES_INSPECTED 100

/* The least and greatest index met. */
struct extent {
    uint32_t least, most;
};

static const struct extent no_indices = {UINT32_MAX, 0};

/* Lines that one thread parses straight into the file's table, where room was set aside for a row
 * on every line and an entry at every colon. */
struct piece {
    struct span text;
    size_t first_row, first_entry;
    size_t rows, entries;
    struct extent extent;
    const char *fault; /* where `error` arose, or NULL */
    struct error error;
};

struct parse {
    struct table table;
    struct piece *pieces;
    size_t piece_count;
};

struct entry {
    uint64_t index;
    double value;
};

static struct extent join_extents(struct extent a, struct extent b)
{
    return (struct extent){MIN(a.least, b.least), MAX(a.most, b.most)};
}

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

bool libsvm_recognises(struct span text)
{
    const char *at = text.begin;
    for (int line = 0; line < LINES_INSPECTED; line++) {
        at = skip_label(find_row(at, text.end), text.end);
        if (ends_row(at, text.end))
            continue;
        struct entry entry;
        while (at && !ends_row(at, text.end))
            at = parse_entry(at, text.end, &entry);
        return at != NULL;
    }
    return false;
}

static bool refuse_entry(struct piece *piece, const char *at)
{
    struct entry entry;
    const char *cause = !parse_entry(at, piece->text.end, &entry) ? "is not INDEX:VALUE"
                        : !isfinite(entry.value)                  ? "is not a finite number"
                                                 : "has an index beyond the limit of 2^27 columns";
    piece->fault = at;
    return error_set(&piece->error, ERROR_INPUT, "'%s' %s",
                     text_excerpt(word_at(at, piece->text.end)).text, cause);
}

static int compare_entries(const void *a, const void *b)
{
    return COMPARE(((const struct entry *)a)->index, ((const struct entry *)b)->index);
}

static bool sort_row(uint32_t *indices, double *values, size_t count, struct error *error)
{
    struct entry *entries = alloc_array(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){indices[i], values[i]};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++) {
        indices[i] = (uint32_t)entries[i].index;
        values[i] = entries[i].value;
    }
    free(entries);
    for (size_t i = 1; i < count; i++)
        if (indices[i] == indices[i - 1])
            return error_set(error, ERROR_INPUT, "index %u appears twice", indices[i]);
    return true;
}

/* Advances `*position` from the start of a row to its end. */
static bool parse_row(struct piece *piece, const struct table *table, const char **position)
{
    const char *end = piece->text.end, *at = skip_label(*position, end);
    uint32_t *indices = table->indices + piece->first_entry + piece->entries;
    double *values = (double *)table->values + piece->first_entry + piece->entries;
    size_t count = 0;
    bool ascending = true;
    for (; !ends_row(at, end); count++) {
        struct entry entry;
        const char *next = parse_entry(at, end, &entry);
        if (!next || !isfinite(entry.value) || entry.index > TABLE_MAX_COLUMNS)
            return refuse_entry(piece, at);
        ascending &= count == 0 || entry.index > indices[count - 1];
        indices[count] = (uint32_t)entry.index;
        values[count] = entry.value;
        at = next;
    }
    if (!ascending && !sort_row(indices, values, count, &piece->error)) {
        piece->fault = at;
        return false;
    }
    if (count)
        piece->extent = join_extents(piece->extent, (struct extent){*indices, indices[count - 1]});
    piece->entries += count;
    table->offsets[piece->first_row + ++piece->rows] = piece->entries;
    *position = at;
    return true;
}

static void measure_piece(void *context, size_t index, unsigned thread)
{
    (void)thread;
    struct piece *piece = &((struct parse *)context)->pieces[index];
    piece->rows = text_count_filled_lines(piece->text);
    piece->entries = text_count_byte(piece->text, ':');
}

static void parse_piece(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct parse *parse = context;
    struct piece *piece = &parse->pieces[index];
    piece->rows = piece->entries = 0;
    for (const char *at = piece->text.begin;
         (at = find_row(at, piece->text.end)) < piece->text.end;)
        if (!parse_row(piece, &parse->table, &at))
            return;
}

static bool make_room(struct parse *parse, const struct source *source, struct error *error)
{
    size_t rows = 0, entries = 0;
    for (struct piece *piece = parse->pieces; piece < parse->pieces + parse->piece_count; piece++) {
        piece->first_row = rows;
        piece->first_entry = entries;
        rows += piece->rows;
        entries += piece->entries;
    }
    if (!source_check_memory(source, rows + entries, sizeof(double) + sizeof(uint32_t), error))
        return false;
    parse->table = table_new_sparse(VALUE_F64, rows, 0, entries);
    return true;
}

/* Moves a piece's rows up to the table's last, over the room that comments did not use. */
static void keep_piece(struct table *table, const struct piece *piece)
{
    const size_t stored = table->offsets[table->rows];
    if (stored != piece->first_entry) {
        double *values = table->values;
        memmove(values + stored, values + piece->first_entry, piece->entries * sizeof *values);
        memmove(table->indices + stored, table->indices + piece->first_entry,
                piece->entries * sizeof *table->indices);
    }
    for (size_t r = 1; r <= piece->rows; r++)
        table->offsets[table->rows + r] = stored + table->offsets[piece->first_row + r];
    table->rows += piece->rows;
}

static bool join_pieces(struct parse *parse, const struct source *source, struct extent *extent,
                        struct error *error)
{
    parse->table.rows = 0;
    for (struct piece *piece = parse->pieces; piece < parse->pieces + parse->piece_count; piece++) {
        if (piece->fault) {
            *error = piece->error;
            return text_blame(source, piece->fault, error);
        }
        keep_piece(&parse->table, piece);
        *extent = join_extents(*extent, piece->extent);
    }
    return true;
}

/* Leaves the indices as they are written. */
static bool read_file(struct input_file *file, struct extent *extent, struct pool *pool,
                      struct error *error)
{
    const struct span text = text_of(&file->source);
    struct parse parse = {.piece_count = text_piece_count(text, 0, pool)};
    parse.pieces = alloc_array(parse.piece_count, sizeof *parse.pieces);
    for (size_t i = 0; i < parse.piece_count; i++)
        parse.pieces[i] =
            (struct piece){.text = text_piece(text, i, parse.piece_count), .extent = no_indices};
    pool_for(pool, parse.piece_count, measure_piece, &parse);
    bool ok = make_room(&parse, &file->source, error);
    if (ok) {
        pool_for(pool, parse.piece_count, parse_piece, &parse);
        ok = join_pieces(&parse, &file->source, extent, error);
    }
    file->table = parse.table;
    free(parse.pieces);
    return ok;
}

/* Changes which written index means the first column. */
static void rebase(struct input *input, unsigned base, size_t columns)
{
    const uint32_t shift = input->index_base - base;
    input->index_base = base;
    for (size_t f = 0; f < input->file_count; f++) {
        struct table *table = &input->files[f].table;
        if (!table_is_sparse(table))
            continue;
        table->columns = columns;
        for (size_t i = 0, stored = shift ? table_stored(table) : 0; i < stored; i++)
            table->indices[i] += shift;
    }
}

bool libsvm_read(struct input *input, struct pool *pool, struct error *error)
{
    struct extent extent = no_indices;
    const char *name = NULL;
    for (size_t i = 0; i < input->file_count; i++) {
        struct input_file *file = &input->files[i];
        if (file->format == FORMAT_LIBSVM && !read_file(file, &extent, pool, error))
            return false;
        if (file->format == FORMAT_LIBSVM && file->table.rows)
            name = file->source.name;
    }
    if (!name)
        return true;
    if (extent.least > extent.most)
        return error_set(error, ERROR_INPUT, "%s: no row has an INDEX:VALUE entry", name);
    const unsigned base = extent.least > 0;
    const size_t columns = (size_t)extent.most + 1 - base;
    if (columns > TABLE_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT, "%s: more than %zu columns", name, TABLE_MAX_COLUMNS);
    rebase(input, base, columns);
    return true;
}

bool libsvm_align(struct input *input, const struct input *model, struct error *error)
{
    if (input->index_base < model->index_base)
        return error_set(error, ERROR_INPUT, "%s has index 0, but the indices of %s start at 1",
                         input->files[0].source.name, model->files[0].source.name);
    const size_t columns = input->columns + input->index_base - model->index_base;
    rebase(input, model->index_base, MAX(columns, model->columns));
    return true;
}
