#include "common/format/array/npy.h"

#include "common/format/formats.h"
#include "common/format/number.h"

#define MAGIC_SIZE (sizeof NPY_MAGIC - 1)
#define VERSION_SIZE 2
#define MOST_HEADER_SIZE MIB
#define WRITTEN_HEADER_SIZE 128

static bool refuse_header(struct error *error)
{
    return error_set(error, ERROR_INPUT, "the .npy header is damaged or cut off");
}

/* The header's text lasts until the source is next filled. */
static bool take_header_text(struct source *source, struct span *header, struct error *error)
{
    if (!source_fill(source, MAGIC_SIZE + VERSION_SIZE + sizeof(uint32_t), error))
        return false;
    if (!text_starts_with(source->window, NPY_MAGIC))
        return error_set(error, ERROR_INPUT, "not a .npy file: it lacks NumPy's signature");
    if (span_size(source->window) < MAGIC_SIZE + VERSION_SIZE + sizeof(uint32_t))
        return refuse_header(error);
    const unsigned version = (uint8_t)source->window.begin[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return error_set(error, ERROR_INPUT, ".npy version %u is not one of 1, 2 and 3", version);
    const size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    uint32_t length = 0;
    memcpy(&length, source->window.begin + MAGIC_SIZE + VERSION_SIZE, length_size);
    source_drop(source, MAGIC_SIZE + VERSION_SIZE + length_size);
    if (length <= MOST_HEADER_SIZE && !source_fill(source, length, error))
        return false;
    if (length > MIN(span_size(source->window), MOST_HEADER_SIZE))
        return refuse_header(error);
    *header = (struct span){source->window.begin, source->window.begin + length};
    source_drop(source, length);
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

bool npy_skip_header(struct source *source, struct error *error)
{
    return take_header_text(source, &(struct span){0}, error);
}

bool npy_take_header(struct source *source, struct array *array, struct error *error)
{
    struct span header = source->window;
    *array = (struct array){.item_size = 1};
    if (!take_header_text(source, &header, error))
        return false;
    const struct span order = find_value(header, "fortran_order");
    array->column_major = text_starts_with(order, "True");
    if (!array->column_major && !text_starts_with(order, "False"))
        return refuse_header(error);
    if (!parse_type(find_value(header, "descr"), array, error) ||
        !parse_shape(find_value(header, "shape"), array, error))
        return false;
    if (array->columns > TABLE_MAX_COLUMNS || (array->rows && !array->columns))
        return error_set(error, ERROR_INPUT, "the array has %zu columns, but must have 1 to %zu",
                         array->columns, TABLE_MAX_COLUMNS);
    size_t size;
    return (!__builtin_mul_overflow(array->rows, array->columns * array->item_size, &size) &&
            size <= INT64_MAX) ||
           array_refuse_size(array, 0, error);
}

bool npy_read(struct reader *reader, struct error *error)
{
    struct array array;
    return npy_take_header(&reader->source, &array, error) && array_read(reader, &array, error);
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
