#include "common/format/npy.h"

#include <math.h>
#include <string.h>

#include "common/base/numbers.h"
#include "common/format/number.h"
#include "common/format/text.h"

#define MAGIC_SIZE (sizeof NPY_MAGIC - 1)
#define VERSION_SIZE 2
#define WRITTEN_HEADER_SIZE 128
#define ROWS_PER_TASK 256

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "native means little-endian here");

struct array {
    char kind; /* NumPy's: float, signed or unsigned integer, or bool */
    size_t item_size;
    bool big_endian, column_major;
    size_t rows, columns;
    struct span data;
};

static uint64_t load_bits(const char *at, size_t size, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (uint8_t)at[big_endian ? i : size - 1 - i];
    return bits;
}

static bool refuse_header(struct error *error)
{
    return error_set(error, ERROR_INPUT, "the .npy header is damaged or cut off");
}

static bool find_header(struct span file, struct span *header, struct error *error)
{
    if (!text_starts_with(file, NPY_MAGIC))
        return error_set(error, ERROR_INPUT, "not a .npy file: it lacks NumPy's signature");
    if (span_size(file) < MAGIC_SIZE + VERSION_SIZE + sizeof(uint32_t))
        return refuse_header(error);
    const unsigned version = (uint8_t)file.begin[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return error_set(error, ERROR_INPUT, ".npy version %u is not one of 1, 2 and 3", version);
    const size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    file.begin += MAGIC_SIZE + VERSION_SIZE;
    const size_t length = load_bits(file.begin, length_size, false);
    file.begin += length_size;
    if (length > span_size(file))
        return refuse_header(error);
    *header = (struct span){file.begin, file.begin + length};
    return true;
}

static void skip_any(struct span *text, const char *bytes)
{
    while (span_size(*text) && *text->begin && strchr(bytes, *text->begin))
        text->begin++;
}

/* The header is a Python dictionary. Returns the rest of it, from the key's value on. */
static struct span find_value(struct span header, const char *key)
{
    const char *found = memmem(header.begin, span_size(header), key, strlen(key));
    header.begin = found ? found + strlen(key) : header.end;
    skip_any(&header, "'\": ");
    return header;
}

static bool parse_type(struct span text, struct array *array, struct error *error)
{
    static const char *const known[] = {"f2", "f4", "f8", "i1", "i2", "i4",
                                        "i8", "u1", "u2", "u4", "u8", "b1"};
    if (span_size(text) < strlen("<f4'"))
        return refuse_header(error);
    array->big_endian = *text.begin == '>';
    skip_any(&text, "<>|=");
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (span_size(text) > 2 && text_starts_with(text, known[i]) &&
            !text_is_digit(text.begin[2])) {
            array->kind = known[i][0];
            array->item_size = (size_t)(known[i][1] - '0');
            return true;
        }
    }
    return error_set(error, ERROR_INPUT,
                     "the dtype is not a plain float, integer or bool; save astype('float64')");
}

static bool parse_shape(struct span text, struct array *array, struct error *error)
{
    if (!text_starts_with(text, "("))
        return refuse_header(error);
    uint64_t sizes[2] = {0, 1};
    size_t dimensions = 0;
    for (skip_any(&text, "( "); !text_starts_with(text, ")"); skip_any(&text, "L, ")) {
        text.begin = number_parse_whole(text.begin, text.end, &sizes[dimensions++ > 0]);
        if (!text.begin)
            return refuse_header(error);
    }
    if (dimensions < 1 || dimensions > 2)
        return error_set(error, ERROR_INPUT,
                         "the array has %zu dimensions; reshape it to rows x columns", dimensions);
    array->rows = sizes[0];
    array->columns = sizes[1];
    return true;
}

static bool check_size(const struct array *array, struct error *error)
{
    if (array->columns > TABLE_MAX_COLUMNS || (array->rows && !array->columns))
        return error_set(error, ERROR_INPUT, "the array has %zu columns, but must have 1 to %zu",
                         array->columns, TABLE_MAX_COLUMNS);
    const size_t present = span_size(array->data);
    size_t claimed;
    if (__builtin_mul_overflow(array->rows, array->columns * array->item_size, &claimed) ||
        claimed > present)
        return error_set(error, ERROR_INPUT,
                         "cut off: the header promises %zu x %zu values, but only %zu follow",
                         array->rows, array->columns, present / array->item_size);
    if (claimed < present)
        return error_set(error, ERROR_INPUT,
                         "%zu bytes follow the array; save each array to a file of its own",
                         present - claimed);
    return true;
}

static bool parse_array(struct span file, struct array *array, struct error *error)
{
    struct span header = file;
    if (!find_header(file, &header, error))
        return false;
    array->data = (struct span){header.end, file.end};
    const struct span order = find_value(header, "fortran_order");
    array->column_major = text_starts_with(order, "True");
    if (!array->column_major && !text_starts_with(order, "False"))
        return refuse_header(error);
    return parse_type(find_value(header, "descr"), array, error) &&
           parse_shape(find_value(header, "shape"), array, error) && check_size(array, error);
}

static double decode_half(uint64_t bits)
{
    const unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double sign = bits >> 15 ? -1 : 1;
    if (exponent == 31)
        return fraction ? NAN : sign * INFINITY;
    return sign * 0x1p-25 *
           (exponent ? (double)(1024 + fraction) * (1U << exponent) : 2 * fraction);
}

static double decode(const struct array *array, size_t position)
{
    const size_t size = array->item_size;
    const union {
        uint64_t bits;
        float single;
        double real;
    } item = {load_bits(array->data.begin + position * size, size, array->big_endian)};
    const size_t unused_bits = 64 - 8 * size;
    switch (array->kind) {
    case 'f':
        return size == 2 ? decode_half(item.bits) : size == 4 ? item.single : item.real;
    case 'i':
        return (double)((int64_t)(item.bits << unused_bits) >> unused_bits);
    case 'u':
        return (double)item.bits;
    default:
        return item.bits != 0;
    }
}

struct conversion {
    const struct array *array;
    const struct table *table;
};

static void convert_rows(void *context, size_t task, unsigned thread)
{
    (void)thread;
    const struct conversion *conversion = context;
    const struct array array = *conversion->array;
    const struct table table = *conversion->table;
    for (size_t r = task * ROWS_PER_TASK; r < MIN((task + 1) * ROWS_PER_TASK, table.rows); r++) {
        for (size_t c = 0; c < table.columns; c++) {
            const size_t to = r * table.columns + c;
            const double value = decode(&array, array.column_major ? c * table.rows + r : to);
            if (table.type == VALUE_F32)
                ((float *)table.values)[to] = (float)value;
            else
                ((double *)table.values)[to] = value;
        }
    }
}

static bool is_usable_in_place(const struct array *array)
{
    return array->kind == 'f' && array->item_size >= sizeof(float) && !array->big_endian &&
           !array->column_major && (uintptr_t)array->data.begin % array->item_size == 0;
}

bool npy_read(const struct source *source, struct table *table, struct pool *pool,
              struct error *error)
{
    struct array array = {.item_size = 1};
    if (!parse_array((struct span){source->bytes, source->bytes + source->size}, &array, error))
        return error_prefix(error, "%s", source->name);
    const bool fits_float = array.item_size <= (array.kind == 'f' ? 4 : 2);
    const enum value_type type = fits_float ? VALUE_F32 : VALUE_F64;
    if (is_usable_in_place(&array)) {
        *table = table_over(type, array.rows, array.columns, array.data.begin);
        return true;
    }
    if (!source_check_memory(source, array.rows * array.columns, value_size(type), error))
        return false;
    *table = table_new_dense(type, array.rows, array.columns);
    pool_for(pool, divide_up(array.rows, ROWS_PER_TASK), convert_rows,
             &(struct conversion){&array, table});
    return true;
}

void npy_write_header(FILE *stream, enum value_type type, size_t rows, size_t columns)
{
    static const char *const type_names[] = {
        [VALUE_F32] = "<f4", [VALUE_F64] = "<f8", [VALUE_I32] = "<i4", [VALUE_I64] = "<i8"};
    const int length = WRITTEN_HEADER_SIZE - MAGIC_SIZE - VERSION_SIZE - sizeof(uint16_t);
    fprintf(stream, NPY_MAGIC "%c%c%c%c", 1, 0, length, 0);
    int used = fprintf(stream, "{'descr': '%s', 'fortran_order': False, 'shape': (%zu,",
                       type_names[type], rows);
    if (columns)
        used += fprintf(stream, " %zu", columns);
    fprintf(stream, "%-*s\n", length - used - 1, "), }");
}
