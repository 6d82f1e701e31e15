#include "common/format/array.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/weights.h"

#define BLOCK_SIZE (64 * SOURCE_BLOCK)
#define LEAST_GATHERED_ROWS 64
#define SLICES 32

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "native means little-endian here");

/* Some rows of an array, as the file has them. */
struct block {
    const char *bytes;
    size_t rows, row_step, column_step;
};

struct decoder {
    struct reader *reader;
    const struct array *array;
    uint32_t *picks; /* the array's column for each one kept */
    bool picks_all;  /* and in order */
    struct block block;
    struct region gathered;
    struct pile pile;
    struct table slices[SLICES];
};

/* --- Items --- */

enum value_type array_type(const struct array *array)
{
    if (array->kind == 'f')
        return array->item_size == 2 ? VALUE_F16 : array->item_size == 4 ? VALUE_F32 : VALUE_F64;
    if (array->item_size == 1)
        return array->kind == 'i' ? VALUE_I8 : VALUE_U8;
    return array->item_size == 2 ? VALUE_F32 : VALUE_F64;
}

static inline uint64_t load_bits(const struct array *array, const char *item)
{
    uint64_t bits = 0;
    switch (array->item_size) { /* so that each copy is one load */
    case 1:
        return (uint8_t)*item;
    case 2:
        memcpy(&bits, item, 2);
        break;
    case 4:
        memcpy(&bits, item, 4);
        break;
    default:
        memcpy(&bits, item, 8);
    }
    return array->big_endian ? __builtin_bswap64(bits) >> (64 - 8 * array->item_size) : bits;
}

double array_value(const struct array *array, const char *item)
{
    const size_t size = array->item_size, unused_bits = 64 - 8 * size;
    const union {
        uint64_t bits;
        float single;
        double real;
    } value = {load_bits(array, item)};
    switch (array->kind) {
    case 'f':
        return size == 2   ? half_to_float((uint16_t)value.bits)
               : size == 4 ? value.single
                           : value.real;
    case 'i':
        return (double)((int64_t)(value.bits << unused_bits) >> unused_bits);
    default:
        return (double)value.bits;
    }
}

/* Whether a table has the items just as the file does. */
static bool is_native(const struct array *array)
{
    return array->item_size == 1 || (array->kind == 'f' && !array->big_endian);
}

/* --- Blocks --- */

static size_t row_size(const struct array *array)
{
    return array->columns * array->item_size + (array->counts_itself ? sizeof(int32_t) : 0);
}

static void decode_row(const struct decoder *decoder, const char *from, void *to)
{
    const struct array array = *decoder->array;
    const struct table *table = &decoder->pile.table;
    const enum value_type type = table->type;
    if (decoder->picks_all && is_native(&array) && !array.column_major) {
        memcpy(to, from, table->columns * array.item_size);
        return;
    }
    for (size_t c = 0; c < table->columns; c++) {
        const char *item = from + decoder->picks[c] * decoder->block.column_step;
        if (type == VALUE_F16)
            ((uint16_t *)to)[c] = (uint16_t)load_bits(&array, item);
        else if (value_is_narrow(type))
            ((char *)to)[c] = *item;
        else
            value_put(type, to, c, array_value(&array, item));
    }
}

static void decode_slice(void *context, size_t index, unsigned thread)
{
    (void)thread;
    struct decoder *decoder = context;
    const struct block block = decoder->block;
    const size_t first = block.rows * index / SLICES, end = block.rows * (index + 1) / SLICES;
    decoder->slices[index] = table_slice(&decoder->pile.table, first, end - first);
    for (size_t r = first; r < end; r++)
        decode_row(decoder, block.bytes + r * block.row_step,
                   (void *)table_row(&decoder->pile.table, r).values);
}

static bool decode_weights(const struct decoder *decoder, struct error *error)
{
    struct reader *reader = decoder->reader;
    const struct block block = decoder->block;
    const size_t column = reader->census.columns.weights;
    double *weights = decoder->pile.table.weights;
    for (size_t r = 0; weights && r < block.rows; r++) {
        weights[r] = array_value(decoder->array,
                                 block.bytes + r * block.row_step + column * block.column_step);
        if (!weight_check(weights[r], reader->options->missing, error)) {
            error_prefix(error, "column %zu", column + 1);
            return reader_blame(reader, "row", reader->file->rows + r + 1, error);
        }
    }
    return true;
}

static bool take_block(struct decoder *decoder, struct block block, struct error *error)
{
    struct reader *reader = decoder->reader;
    struct columns *columns = &reader->census.columns;
    for (size_t c = 0; c < columns->count; c++)
        columns->all[c].numbers += block.rows;
    decoder->block = block;
    pile_begin(&decoder->pile, reader_dense_kind(reader, array_type(decoder->array)));
    pile_reserve(&decoder->pile, block.rows, block.rows * columns->kept);
    decoder->pile.table.rows = block.rows;
    pool_for(reader->pool, SLICES, decode_slice, decoder);
    return decode_weights(decoder, error) && reader_take(reader, decoder->slices, SLICES, error);
}

/* --- The order of the items --- */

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
        if ((lead && !check_lengths(decoder, block, error)) || !take_block(decoder, block, error))
            return false;
        source_drop(source, count * size);
    }
}

/* A file gives each block's part of each column. A pipe is all in the window. */
static bool find_block(struct decoder *decoder, size_t first, struct block *block,
                       struct error *error)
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
    char *bytes = region_reserve(&decoder->gathered, array->columns, block->column_step);
    block->bytes = bytes;
    for (size_t c = 0; c < array->columns; c++)
        if (!source_read_at(source, bytes + c * block->column_step, block->column_step,
                            source->dropped + (c * array->rows + first) * item, error))
            return false;
    return true;
}

static bool read_by_columns(struct decoder *decoder, struct error *error)
{
    const struct array *array = decoder->array;
    const struct source *source = &decoder->reader->source;
    const size_t step = MAX(BLOCK_SIZE / row_size(array), LEAST_GATHERED_ROWS);
    for (size_t first = 0; first < array->rows; first += step) {
        struct block block = {.rows = MIN(step, array->rows - first), .row_step = array->item_size};
        if (!find_block(decoder, first, &block, error) || !take_block(decoder, block, error))
            return false;
    }
    return !source_file_size(source) || source_check_unchanged(source, error);
}

/* --- The whole --- */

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

static bool choose_columns(struct decoder *decoder, struct error *error)
{
    struct reader *reader = decoder->reader;
    const struct array *array = decoder->array;
    struct columns *columns = &reader->census.columns;
    uint32_t *match = reader_begin_dense(reader, array_type(array), &(struct string_list){0},
                                         array->columns, error);
    if (!match)
        return false;
    free(match); /* it is by position */
    if (columns->id != NO_COLUMN)
        return error_set(error, ERROR_INPUT,
                         "a binary file has no ids; leave a column out with --exclude");
    for (size_t c = 0; !columns->are_placed && c < columns->count; c++)
        columns->all[c].numbers = 1;
    if (!reader_place_columns(reader, error))
        return false;
    decoder->picks = alloc_array(columns->kept, sizeof *decoder->picks);
    decoder->picks_all = true;
    for (uint32_t c = 0; c < columns->count; c++) {
        if (columns->all[c].place != NO_COLUMN)
            decoder->picks[columns->all[c].place] = c;
        decoder->picks_all &= columns->all[c].place == c;
    }
    return true;
}

static bool map_rows(const struct decoder *decoder)
{
    struct reader *reader = decoder->reader;
    const struct array *array = decoder->array;
    if (!decoder->picks_all || !is_native(array) || array->column_major || array->counts_itself ||
        !reader_map(reader, array_type(array), array->rows, reader->source.dropped))
        return false;
    for (size_t c = 0; c < array->columns; c++)
        reader->census.columns.all[c].numbers += array->rows;
    return true;
}

bool array_read(struct reader *reader, const struct array *array, struct error *error)
{
    if (!check_size(reader, array, error))
        return false;
    if (array->rows == 0 && !array->counts_itself)
        return true;
    struct decoder decoder = {.reader = reader, .array = array};
    const bool ok = choose_columns(&decoder, error) &&
                    (map_rows(&decoder)
                         ? reader_take_mapped(reader, error)
                         : (array->column_major ? read_by_columns : read_by_rows)(&decoder, error));
    free(decoder.picks);
    region_free(&decoder.gathered);
    pile_free(&decoder.pile);
    return ok;
}
