#include "common/format/intake.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/format/sparse/sparse.h"
#include "common/format/weights.h"

#define DEFAULT_BATCH_BYTES (32 * MIB)
/* Mapped rows take memory only for what is made from them, so their batches are larger. */
#define MAPPED_DISCOUNT 8
/* A smaller file costs less to copy than to map and to keep apart. */
#define LEAST_MAPPED (2 * SOURCE_BLOCK)
#define SMALL_SHARE 16 /* of a batch or of the memory */

static size_t batch_bytes(const struct stream *stream)
{
    return stream->batch_bytes ? stream->batch_bytes : DEFAULT_BATCH_BYTES;
}

/* --- Counting --- */

/* What the stream was told of the file at hand, or NULL. */
static const struct counted_file *as_counted(const struct reader *reader)
{
    const struct counted_file *all = reader->stream ? reader->stream->counted : NULL;
    return all ? &all[reader->file - reader->input->files] : NULL;
}

size_t intake_next_row(const struct reader *reader)
{
    const struct counted_file *counted = as_counted(reader);
    return counted ? counted->first_row + reader->file->rows : reader->input->rows;
}

void intake_count(struct reader *reader, size_t rows)
{
    reader->file->rows += rows;
    reader->input->rows += rows;
}

bool intake_end_file(const struct reader *reader, struct error *error)
{
    const struct counted_file *counted = as_counted(reader);
    return !counted || counted->rows == reader->file->rows || source_refuse_changed(error);
}

/* --- Ending a pile --- */

static unsigned index_base(const struct reader *reader)
{
    return reader->census.format == FORMAT_LIBSVM ? reader->input->index_base : 0;
}

static size_t stream_width(const struct reader *reader)
{
    const unsigned base = index_base(reader);
    return MAX(reader->census.index_end, base + reader->input->columns) - base;
}

bool intake_end_pile(struct reader *reader, struct error *error)
{
    const struct stream *stream = reader->stream;
    struct input *input = reader->input;
    struct pile *pile = &reader->pile;
    if (pile->table.rows == 0)
        return true;
    if (!weights_apply(&pile->table, input->weights, reader->pile_start, error))
        return false;
    if (!stream) {
        pile_trim(pile);
        input->piles[input->part_count++] = *pile;
        *pile = (struct pile){0};
        return true;
    }
    if (pile->kind.sparse)
        sparse_frame(&pile->table, -(int)index_base(reader), stream_width(reader));
    columns_report_dresses(&reader->census.columns, input);
    reader->error_is_placed =
        !stream->take(stream->context, &pile->table, reader->pile_start, error);
    pile->table.rows = 0;
    return !reader->error_is_placed;
}

/* --- Piling up --- */

static bool check_wanted(const struct reader *reader, struct error *error)
{
    return !(reader->options->abandoned && *reader->options->abandoned) ||
           error_set(error, ERROR_FAILED, "reading was abandoned");
}

static bool claim_memory(struct reader *reader, size_t bytes, struct error *error)
{
    if (reader->stream)
        return true;
    const bool fits = reader_check_memory(reader, bytes, 1, error);
    reader->bytes_kept += bytes;
    return fits;
}

/* Gets the pile ready for rows of this kind, from `first_row` on. */
static bool make_way(struct reader *reader, struct pile_kind kind, size_t first_row,
                     struct error *error)
{
    struct pile *pile = &reader->pile;
    const bool joins =
        kind.type == pile->kind.type && first_row == reader->pile_start + pile->table.rows;
    if (!joins && !intake_end_pile(reader, error))
        return false;
    if (pile->table.rows == 0) {
        pile_begin(pile, kind);
        reader->pile_start = first_row;
    }
    return true;
}

/* After the pile has grown. Rows beyond those counted would take the place of the next file's. */
static bool go_on(struct reader *reader, struct error *error)
{
    const struct counted_file *counted = as_counted(reader);
    if (!reader->stream)
        return true;
    if (counted && reader->file->rows > counted->rows)
        return source_refuse_changed(error);
    if (index_base(reader) && reader->census.has_index_zero)
        return error_set(error, ERROR_INPUT, "it has index 0, but the indices should start at 1");
    if (stream_width(reader) > TABLE_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT, "more than %zu columns", TABLE_MAX_COLUMNS);
    return table_bytes(&reader->pile.table) < batch_bytes(reader->stream) ||
           intake_end_pile(reader, error);
}

/* The table's rows are the last that were counted. */
static bool check_fits_float(struct reader *reader, const struct table *table, struct error *error)
{
    for (size_t r = 0; r < table->rows; r++) {
        const struct row row = table_row(table, r);
        const double *values = row.values;
        for (size_t i = 0; i < row.count; i++) {
            if (!isinf((float)values[i]) || !isfinite(values[i]))
                continue;
            error_set(error, ERROR_INPUT, "%g is too large for float precision", values[i]);
            if (row.indices)
                return reader_blame(reader, "row", reader->file->rows - table->rows + r + 1, error);
            reader->error_is_placed = true;
            return input_blame(reader->input, reader->input->rows - table->rows + r, i, error);
        }
    }
    return true;
}

bool intake_copy(struct reader *reader, const struct table *tables, size_t count,
                 struct error *error)
{
    if (!check_wanted(reader, error))
        return false;
    const enum value_type type = reader->census.type;
    const bool counting = reader->purpose == READ_TO_COUNT;
    const size_t first_row = intake_next_row(reader);
    size_t bytes = 0;
    for (const struct table *table = tables; table < tables + count; table++) {
        struct table kept = *table;
        kept.type = type;
        bytes += table_bytes(&kept);
        intake_count(reader, table->rows);
        if (type == VALUE_F32 && table->type == VALUE_F64 && !counting &&
            !check_fits_float(reader, table, error))
            return false;
    }
    if (intake_next_row(reader) == first_row || counting)
        return true;
    struct pile_kind kind = pile_kind_of(tables);
    kind.type = type;
    if (!claim_memory(reader, bytes, error) || !make_way(reader, kind, first_row, error))
        return false;
    pile_append(&reader->pile, tables, count, reader->pool);
    return go_on(reader, error);
}

bool intake_keeps(const struct reader *reader, enum value_type type)
{
    return reader->purpose != READ_TO_COUNT && type == reader->census.type;
}

static bool is_worth_mapping(const struct reader *reader, uint64_t size)
{
    if (reader->stream)
        return size >= batch_bytes(reader->stream) / SMALL_SHARE;
    return size >= LEAST_MAPPED || reader->bytes_kept > reader_memory(reader) / SMALL_SHARE;
}

/* Of the files from this one on that will be copied to one pile, if they are like it. */
static size_t guess_rows_of_run(const struct reader *reader, size_t rows)
{
    const struct input_file *end = reader->input->files + reader->input->file_count;
    const uint64_t most =
        reader->stream ? batch_bytes(reader->stream) : reader_memory(reader) / SMALL_SHARE;
    const uint64_t own = source_file_size(&reader->source);
    uint64_t bytes = 0;
    for (const struct input_file *file = reader->file;
         file < end && !is_worth_mapping(reader, (uint64_t)file->status.st_size); file++) {
        bytes += (uint64_t)file->status.st_size;
        if (bytes >= most)
            break;
    }
    return own ? bytes * rows / own : 0;
}

bool intake_expect(struct reader *reader, size_t rows, struct error *error)
{
    const struct pile_kind kind = reader_dense_kind(reader, reader->census.type);
    if ((!reader->stream &&
         !reader_check_memory(reader, rows, kind.columns * value_size(kind.type), error)) ||
        !make_way(reader, kind, intake_next_row(reader), error))
        return false;
    const size_t run = reader->pile.table.rows ? 0 : guess_rows_of_run(reader, rows);
    pile_expect(&reader->pile, MAX(run, reader->stream ? 0 : rows), reader->pool);
    return true;
}

bool intake_make_room(struct reader *reader, size_t rows, struct table *room, struct error *error)
{
    const struct pile_kind kind = reader_dense_kind(reader, reader->census.type);
    const size_t row_bytes =
        kind.columns * value_size(kind.type) + kind.has_weights * sizeof(double);
    if (!check_wanted(reader, error) || !claim_memory(reader, rows * row_bytes, error) ||
        !make_way(reader, kind, intake_next_row(reader), error))
        return false;
    *room = pile_extend(&reader->pile, rows, reader->pool);
    return true;
}

bool intake_take_room(struct reader *reader, const struct table *room, struct error *error)
{
    intake_count(reader, room->rows);
    return go_on(reader, error);
}

bool intake_may_adopt(const struct reader *reader, const struct table *table)
{
    return intake_keeps(reader, table->type) &&
           (!reader->stream || table_bytes(table) <= batch_bytes(reader->stream));
}

bool intake_adopt(struct reader *reader, struct pile *pile, struct error *error)
{
    if (!claim_memory(reader, table_bytes(&pile->table), error) || !intake_end_pile(reader, error))
        return false;
    pile_free(&reader->pile);
    reader->pile = *pile;
    reader->pile_start = intake_next_row(reader);
    intake_count(reader, pile->table.rows);
    *pile = (struct pile){0};
    return go_on(reader, error);
}

/* --- Mapped rows --- */

bool intake_map(struct reader *reader, enum value_type type)
{
    const struct source *source = &reader->source;
    const uint64_t size = source_file_size(source);
    if (size && intake_keeps(reader, type) && is_worth_mapping(reader, size) &&
        source->dropped % value_size(type) == 0 && !reader->options->opener &&
        !reader->never_maps && !weights_may_skip(reader->options))
        reader->file->mapping = source_map(source);
    return reader->file->mapping.begin != NULL;
}

static bool lend(struct reader *reader, const struct table *rows, struct error *error)
{
    if (!intake_end_pile(reader, error))
        return false;
    reader->pile.table = *rows;
    reader->pile.kind = pile_kind_of(rows);
    reader->pile_start = intake_next_row(reader);
    intake_count(reader, rows->rows);
    return intake_end_pile(reader, error);
}

bool intake_take_mapped(struct reader *reader, size_t rows, struct error *error)
{
    struct span *mapping = &reader->file->mapping;
    const struct table all = table_over(reader->census.type, rows, reader->census.columns.kept,
                                        mapping->begin + reader->source.dropped);
    if (!reader->stream)
        return lend(reader, &all, error);
    const size_t row_cost = divide_up(all.columns * value_size(all.type), MAPPED_DISCOUNT);
    const size_t step = divide_up(batch_bytes(reader->stream), MAX(row_cost, sizeof(double)));
    const size_t page = (size_t)getpagesize();
    for (size_t first = 0; first < rows; first += step) {
        const struct table batch = table_slice(&all, first, MIN(step, rows - first));
        if (!lend(reader, &batch, error))
            return false;
        /* What has been taken is unmapped, so that the process stays small. */
        const char *end = (const char *)batch.values + table_bytes(&batch);
        const size_t used = (size_t)(end - mapping->begin) / page * page;
        munmap((void *)mapping->begin, used);
        mapping->begin += used;
    }
    munmap((void *)mapping->begin, span_size(*mapping));
    *mapping = (struct span){0};
    return true;
}
