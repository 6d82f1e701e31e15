#include "common/format/array/array.h"

#include <inttypes.h>

#include "common/format/intake.h"

#define BLOCK_SIZE (16 * SOURCE_BLOCK)
#define MOST_GATHERED (32 * BLOCK_SIZE)
/* Of a column, so that a read is worth its system call. At a power of two, all columns would fall
 * into the same sets of the cache. */
#define LEAST_GATHERED_BYTES (SOURCE_BLOCK / 16 + SOURCE_BLOCK / 1024)

static size_t row_size(const struct array *array)
{
    return array->columns * array->item_size + (array->counts_itself ? sizeof(int32_t) : 0);
}

bool array_refuse_size(const struct array *array, uint64_t present, struct error *error)
{
    if (array->counts_itself)
        return error_set(error, ERROR_INPUT, "cut off within row %" PRIu64 ", of %zu values",
                         present / row_size(array) + 1, array->columns);
    if (array->columns && present / row_size(array) < array->rows)
        return error_set(error, ERROR_INPUT,
                         "cut off: the header promises %zu x %zu values, but only %" PRIu64
                         " follow",
                         array->rows, array->columns, present / array->item_size);
    return error_set(error, ERROR_INPUT,
                     "more bytes follow the array; save each array to a file of its own");
}

static bool check_lengths(struct decoder *decoder, struct block block, struct error *error)
{
    for (size_t r = 0; r < block.rows; r++) {
        int32_t length;
        memcpy(&length, block.bytes + r * block.row_step - sizeof length, sizeof length);
        if (length != (int64_t)decoder->array->columns) {
            error_set(error, ERROR_INPUT, "it has %d values, but the first row has %zu", length,
                      decoder->array->columns);
            return reader_blame(decoder->reader, "row", decoder->reader->file->rows + r + 1, error);
        }
    }
    return true;
}

static bool read_by_rows(struct decoder *decoder, struct error *error)
{
    const struct array *array = decoder->array;
    struct source *source = &decoder->reader->source;
    const size_t size = row_size(array), lead = size - array->columns * array->item_size;
    const size_t *rows = &decoder->reader->file->rows;
    for (;;) {
        if (!source_fill(source, MAX(size, BLOCK_SIZE), error))
            return false;
        const size_t held = span_size(source->window);
        const size_t count =
            array->counts_itself ? held / size : MIN(held / size, array->rows - *rows);
        if (count == 0)
            return (held == 0 && *rows >= array->rows) ||
                   array_refuse_size(array, *rows * size + held, error);
        const struct block block = {source->window.begin + lead, count, size, array->item_size};
        if ((lead && !check_lengths(decoder, block, error)) || !decoder_take(decoder, block, error))
            return false;
        source_drop(source, count * size);
    }
}

/* A file gives each block's part of each column. A pipe is all in the window. */
static bool find_block(struct decoder *decoder, size_t first, struct region *gathered,
                       struct block *block, struct error *error)
{
    const struct array *array = decoder->array;
    const struct source *source = &decoder->reader->source;
    const size_t item = array->item_size;
    if (!source_file_size(source)) {
        block->bytes = source->window.begin + first * item;
        block->column_step = array->rows * item;
        return true;
    }
    block->column_step = block->rows * item;
    char *bytes = region_reserve(gathered, array->columns, block->column_step);
    block->bytes = bytes;
    const struct stripes stripes = {source->dropped + first * item, array->rows * item,
                                    block->column_step, array->columns * block->column_step};
    return source_gather(source, stripes, bytes, error);
}

static bool read_by_columns(struct decoder *decoder, struct error *error)
{
    const struct array *array = decoder->array;
    const struct source *source = &decoder->reader->source;
    const size_t step =
        clamp_size(divide_up(LEAST_GATHERED_BYTES, array->item_size), BLOCK_SIZE / row_size(array),
                   divide_up(MOST_GATHERED, row_size(array)));
    struct region gathered = {0};
    bool ok = true;
    for (size_t first = 0; ok && first < array->rows; first += step) {
        struct block block = {.rows = MIN(step, array->rows - first), .row_step = array->item_size};
        ok = find_block(decoder, first, &gathered, &block, error) &&
             decoder_take(decoder, block, error);
    }
    region_free(&gathered);
    return ok && (!source_file_size(source) || source_check_unchanged(source, error));
}

/* Believes the header only as far as the bytes bear it out: all of them, or a pipe's first row. */
static bool check_size(struct reader *reader, const struct array *array, struct error *error)
{
    struct source *source = &reader->source;
    const size_t row = row_size(array), all = array->rows * row;
    if (source_file_size(source)) {
        const uint64_t present = source_file_size(source) - source->dropped;
        return (array->counts_itself ? present % row == 0 : present == all) ||
               array_refuse_size(array, present, error);
    }
    const bool at_once = array->column_major || (all == 0 && !array->counts_itself);
    const size_t needed = at_once ? all : row;
    if (!reader_check_memory(reader, needed, 1, error) || !source_fill(source, needed + 1, error))
        return false;
    const size_t held = span_size(source->window);
    return (at_once ? held == needed : held >= needed) || array_refuse_size(array, held, error);
}

static bool read_rows(struct decoder *decoder, struct error *error)
{
    struct reader *reader = decoder->reader;
    const struct array *array = decoder->array;
    const uint64_t size = source_file_size(&reader->source);
    const size_t rows = size ? (size - reader->source.dropped) / row_size(array) : 0;
    if (rows && reader->purpose == READ_TO_COUNT) {
        intake_count(reader, rows);
        return true;
    }
    if (decoder_is_idle(decoder) && intake_map(reader, array_type(array)))
        return intake_take_mapped(reader, rows, error);
    if (intake_keeps(reader, array_type(array)) && !intake_expect(reader, rows, error))
        return false;
    return (array->column_major ? read_by_columns : read_by_rows)(decoder, error);
}

bool array_read(struct reader *reader, const struct array *array, struct error *error)
{
    if (!check_size(reader, array, error))
        return false;
    if (array->rows == 0 && !array->counts_itself)
        return true;
    struct decoder decoder = {.reader = reader, .array = array};
    const bool ok = decoder_begin(&decoder, error) && read_rows(&decoder, error);
    struct columns *columns = &reader->census.columns;
    for (size_t c = 0; c < columns->count; c++)
        columns->all[c].numbers += columns_heed(columns, c, false) ? reader->file->rows : 0;
    decoder_free(&decoder);
    return ok;
}
