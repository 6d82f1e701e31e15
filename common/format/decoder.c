#include "common/format/decoder.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/weights.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "native means little-endian here");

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

/* --- Rows --- */

bool decoder_begin(struct decoder *decoder, struct error *error)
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

static void count_numbers(struct columns *columns, size_t rows)
{
    for (size_t c = 0; c < columns->count; c++)
        columns->all[c].numbers += columns_heed(columns, c, false) ? rows : 0;
}

bool decoder_map(const struct decoder *decoder)
{
    struct reader *reader = decoder->reader;
    const struct array *array = decoder->array;
    if (!decoder->picks_all || !is_native(array) || array->column_major || array->counts_itself ||
        !reader_map(reader, array_type(array), array->rows, reader->source.dropped))
        return false;
    count_numbers(&reader->census.columns, array->rows);
    return true;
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
    const size_t first = block.rows * index / DECODER_SLICES,
                 end = block.rows * (index + 1) / DECODER_SLICES;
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

bool decoder_take(struct decoder *decoder, struct block block, struct error *error)
{
    struct reader *reader = decoder->reader;
    struct columns *columns = &reader->census.columns;
    count_numbers(columns, block.rows);
    decoder->block = block;
    pile_begin(&decoder->pile, reader_dense_kind(reader, array_type(decoder->array)));
    pile_reserve(&decoder->pile, block.rows, block.rows * columns->kept);
    decoder->pile.table.rows = block.rows;
    pool_for(reader->pool, DECODER_SLICES, decode_slice, decoder);
    return decode_weights(decoder, error) &&
           reader_take(reader, decoder->slices, DECODER_SLICES, error);
}

void decoder_free(struct decoder *decoder)
{
    free(decoder->picks);
    pile_free(&decoder->pile);
}
