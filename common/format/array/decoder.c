#include "common/format/array/decoder.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/intake.h"
#include "common/format/weights.h"

#define MOST_SLICES 32
#define COLUMNS_AHEAD 8
#define TILE_ROWS 16 /* whose cache lines stay at hand while the columns pass */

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

bool decoder_is_idle(const struct decoder *decoder)
{
    const struct array *array = decoder->array;
    return decoder->picks_all && is_native(array) && !array->column_major && !array->counts_itself;
}

struct decoding {
    const struct decoder *decoder;
    struct block block;
    struct table slices[MOST_SLICES];
};

/* Inlined for each size, so that an item is one load and one store. */
__attribute__((always_inline)) static inline void
pick_items(const struct decoder *decoder, struct block from, const struct table *to, size_t size)
{
    const size_t row_size = to->columns * size;
    for (size_t first = 0; first < from.rows; first += TILE_ROWS) {
        const size_t rows = MIN(TILE_ROWS, from.rows - first);
        for (size_t c = 0; c < to->columns; c++) {
            const char *item =
                from.bytes + first * from.row_step + decoder->picks[c] * from.column_step;
            char *place = (char *)to->values + first * row_size + c * size;
            __builtin_prefetch(item + COLUMNS_AHEAD * from.column_step);
#pragma GCC unroll 4
            for (size_t r = 0; r < rows; r++)
                memcpy(place + r * row_size, item + r * from.row_step, size);
        }
    }
}

static void copy_items(const struct decoder *decoder, struct block from, const struct table *to)
{
    const size_t size = decoder->array->item_size, row_size = to->columns * size;
    if (decoder->picks_all && !decoder->array->column_major)
        for (size_t r = 0; r < from.rows; r++)
            memcpy((char *)to->values + r * row_size, from.bytes + r * from.row_step, row_size);
    else if (size == 1)
        pick_items(decoder, from, to, 1);
    else if (size == 2)
        pick_items(decoder, from, to, 2);
    else if (size == 4)
        pick_items(decoder, from, to, 4);
    else
        pick_items(decoder, from, to, 8);
}

static void convert_items(const struct decoder *decoder, struct block from, const struct table *to)
{
    const struct array array = *decoder->array;
    for (size_t r = 0, i = 0; r < from.rows; r++) {
        for (size_t c = 0; c < to->columns; c++, i++) {
            const char *item =
                from.bytes + r * from.row_step + decoder->picks[c] * from.column_step;
            if (to->type == VALUE_F16)
                ((uint16_t *)to->values)[i] = (uint16_t)load_bits(&array, item);
            else
                value_put(to->type, to->values, i, array_value(&array, item));
        }
    }
}

static void decode_slice(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct decoding *decoding = context;
    const struct table *slice = &decoding->slices[index];
    struct block from = decoding->block;
    from.bytes += index * decoding->slices->rows * from.row_step;
    from.rows = slice->rows;
    (is_native(decoding->decoder->array) ? copy_items : convert_items)(decoding->decoder, from,
                                                                       slice);
}

static bool decode_weights(const struct decoder *decoder, struct block block, double *weights,
                           struct error *error)
{
    struct reader *reader = decoder->reader;
    const size_t column = reader->census.columns.weights;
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
    const enum value_type type = array_type(decoder->array);
    const bool in_place = intake_keeps(reader, type);
    struct table room;
    if (!in_place) {
        pile_begin(&decoder->pile, reader_dense_kind(reader, type));
        room = pile_extend(&decoder->pile, block.rows, reader->pool);
    } else if (!intake_make_room(reader, block.rows, &room, error)) {
        return false;
    }
    struct decoding decoding = {decoder, .block = block};
    const size_t wanted = clamp_size(table_bytes(&room) / SOURCE_BLOCK, 1, MOST_SLICES);
    const size_t step = divide_up(room.rows, wanted), count = divide_up(room.rows, step);
    for (size_t s = 0; s < count; s++)
        decoding.slices[s] = table_slice(&room, s * step, MIN(step, room.rows - s * step));
    pool_for(reader->pool, count, decode_slice, &decoding);
    return decode_weights(decoder, block, room.weights, error) &&
           (in_place ? intake_take_room(reader, &room, error)
                     : intake_copy(reader, decoding.slices, count, error));
}

void decoder_free(struct decoder *decoder)
{
    free(decoder->picks);
    pile_free(&decoder->pile);
}
