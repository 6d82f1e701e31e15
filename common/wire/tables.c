#include "common/wire/tables.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays go on the wire as they are");
_Static_assert((int)LLOYD__VALUE_TYPE__FLOAT32 == VALUE_F32 &&
                   (int)LLOYD__VALUE_TYPE__FLOAT64 == VALUE_F64 &&
                   (int)LLOYD__VALUE_TYPE__INT32 == VALUE_I32 &&
                   (int)LLOYD__VALUE_TYPE__INT64 == VALUE_I64 &&
                   (int)LLOYD__VALUE_TYPE__FLOAT16 == VALUE_F16 &&
                   (int)LLOYD__VALUE_TYPE__UINT8 == VALUE_U8 &&
                   (int)LLOYD__VALUE_TYPE__INT8 == VALUE_I8,
               "value types go on the wire as they are");

bool shapes_of_a_kind(struct shape a, struct shape b)
{
    return a.type == b.type && a.sparse == b.sparse && (a.sparse || a.columns == b.columns) &&
           a.has_ids == b.has_ids && a.has_weights == b.has_weights;
}

struct shape table_shape(const struct table *table)
{
    return (struct shape){table->type,          table->rows,
                          table->columns,       table_is_sparse(table),
                          table_has_ids(table), table->weights != NULL};
}

struct shape tables_shape(const struct table *tables, size_t count)
{
    struct shape shape = table_shape(tables);
    for (size_t t = 1; t < count; t++)
        shape.rows += tables[t].rows;
    return shape;
}

Lloyd__Shape *wire_shape(struct arena *arena, struct shape shape)
{
    Lloyd__Shape *wire = wire_new(arena, &lloyd__shape__descriptor);
    wire->type = (Lloyd__ValueType)shape.type;
    wire->rows = shape.rows;
    wire->columns = shape.columns;
    wire->sparse = shape.sparse;
    wire->has_ids = shape.has_ids;
    wire->has_weights = shape.has_weights;
    return wire;
}

static struct shape shape_of(const Lloyd__Shape *wire)
{
    return (struct shape){(enum value_type)wire->type,
                          wire->rows,
                          wire->columns,
                          wire->sparse,
                          wire->has_ids,
                          wire->has_weights};
}

bool wire_read_data_shape(const Lloyd__Shape *wire, struct shape *shape, struct error *error)
{
    if (!wire || !value_suits_data((enum value_type)wire->type, wire->sparse))
        return error_set(error, ERROR_INPUT,
                         "rows must be floats or doubles, or if dense halves or bytes");
    if (wire->rows == 0 || wire->rows == ANY_SIZE)
        return error_set(error, ERROR_INPUT, "there are no rows");
    if (wire->columns == 0 || wire->columns > TABLE_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT, "rows must have 1 to %zu columns, not %zu",
                         TABLE_MAX_COLUMNS, (size_t)wire->columns);
    *shape = shape_of(wire);
    return true;
}

static ProtobufCBinaryData array_bytes(const void *array, size_t count, size_t size)
{
    return (ProtobufCBinaryData){count * size, (uint8_t *)array};
}

Lloyd__Table *wire_table(struct arena *arena, const struct table *table)
{
    Lloyd__Table *wire = wire_new(arena, &lloyd__table__descriptor);
    const size_t stored = table_stored(table);
    const struct row first = table->rows ? table_row(table, 0) : (struct row){0};
    wire->shape = wire_shape(arena, table_shape(table));
    wire->values = array_bytes(first.values, stored, value_size(table->type));
    if (table_is_sparse(table)) {
        wire->row_offsets = array_bytes(table->offsets, table->rows + 1, sizeof *table->offsets);
        wire->column_indices = array_bytes(first.indices, stored, sizeof *table->indices);
    }
    if (table_has_ids(table)) {
        wire->id_offsets = array_bytes(table->ids.offsets, table->rows + 1, sizeof(uint64_t));
        wire->ids.data = (uint8_t *)table_ids(table, 0, table->rows, &wire->ids.len);
    }
    if (table->weights)
        wire->weights = array_bytes(table->weights, table->rows, sizeof *table->weights);
    return wire;
}

struct table table_in_arena(struct arena *arena, struct table table)
{
    arena_adopt(arena, table.values);
    arena_adopt(arena, table.offsets);
    arena_adopt(arena, table.indices);
    arena_adopt(arena, table.ids.offsets);
    arena_adopt(arena, table.ids.bytes);
    arena_adopt(arena, table.weights);
    table.owned = false;
    return table;
}

Lloyd__Table *wire_table_adopt(struct arena *arena, struct table table)
{
    table = table_in_arena(arena, table);
    return wire_table(arena, &table);
}

static bool holds(ProtobufCBinaryData bytes, size_t count, size_t size)
{
    size_t product = 0;
    return !__builtin_mul_overflow(count, size, &product) && product == bytes.len;
}

/* protobuf-c gives NULL for no bytes, and a table's arrays are never NULL. */
static void *array_of(ProtobufCBinaryData bytes)
{
    static uint64_t nothing;
    return bytes.data ? (void *)bytes.data : &nothing;
}

/* Makes them start at 0. Returns NULL unless they cut `total` items into `rows` ranges. */
static uint64_t *read_offsets(ProtobufCBinaryData bytes, size_t rows, size_t total)
{
    if (rows == SIZE_MAX || !holds(bytes, rows + 1, sizeof(uint64_t)))
        return NULL;
    uint64_t *offsets = array_of(bytes);
    for (size_t r = rows + 1; r--;)
        offsets[r] -= offsets[0];
    bool valid = offsets[rows] == total;
    for (size_t r = 0; r < rows; r++)
        valid &= offsets[r] <= offsets[r + 1];
    return valid ? offsets : NULL;
}

static bool read_sparse(const Lloyd__Table *wire, struct table *table)
{
    const size_t stored = wire->column_indices.len / sizeof *table->indices;
    table->offsets = read_offsets(wire->row_offsets, table->rows, stored);
    table->indices = array_of(wire->column_indices);
    return table->offsets && holds(wire->values, stored, value_size(table->type)) &&
           table_check(table, &(struct error){0});
}

static bool read_annexes(const Lloyd__Table *wire, struct table *table)
{
    if (wire->shape->has_ids) {
        table->ids.offsets = read_offsets(wire->id_offsets, table->rows, wire->ids.len);
        table->ids.bytes = array_of(wire->ids);
        if (!table->ids.offsets)
            return false;
    }
    table->weights = wire->shape->has_weights ? array_of(wire->weights) : NULL;
    return !table->weights || holds(wire->weights, table->rows, sizeof *table->weights);
}

static bool read_dense(const Lloyd__Table *wire, const struct table *table)
{
    return table->columns <= UINT32_MAX && (table->columns || !table->rows) &&
           holds(wire->values, table->rows, table->columns * value_size(table->type));
}

bool wire_read_table(Lloyd__Table *wire, struct shape expected, struct table *table,
                     struct error *error)
{
    const Lloyd__Shape *shape = wire ? wire->shape : NULL;
    if (!shape || (int)shape->type != (int)expected.type || !shape->sparse != !expected.sparse ||
        !shape->has_ids != !expected.has_ids || !shape->has_weights != !expected.has_weights ||
        (expected.rows != ANY_SIZE && shape->rows != expected.rows) ||
        (expected.columns != ANY_SIZE && shape->columns != expected.columns))
        return error_set(error, ERROR_FAILED, "a table is missing or has the wrong shape");
    *table = table_over(expected.type, shape->rows, shape->columns, array_of(wire->values));
    if (!(shape->sparse ? read_sparse(wire, table) : read_dense(wire, table)) ||
        !read_annexes(wire, table))
        return error_set(error, ERROR_FAILED, "a table's arrays do not fit its shape");
    return true;
}

bool wire_read_ids(Lloyd__Table *wire, size_t limit, struct table *ids, struct error *error)
{
    if (!wire_read_table(wire, dense_shape(VALUE_I32, ANY_SIZE, 1), ids, error))
        return false;
    bool valid = ids->rows <= limit;
    for (size_t i = 0; i < ids->rows; i++)
        valid &= ((const uint32_t *)ids->values)[i] < limit;
    return valid || error_set(error, ERROR_FAILED, "an index is out of range");
}

struct buffer *wire_pack_collection(const struct table *tables, size_t count, struct error *error)
{
    struct arena arena = {0};
    Lloyd__DataCollection collection = LLOYD__DATA_COLLECTION__INIT;
    collection.n_tables = count;
    collection.tables = arena_alloc(&arena, count, sizeof(Lloyd__Table *));
    for (size_t t = 0; t < count; t++)
        collection.tables[t] = wire_table(&arena, &tables[t]);
    struct buffer *packed = wire_pack_if_fits(&collection, error);
    arena_free(&arena);
    return packed;
}

Lloyd__Table *wire_item(const Lloyd__DataCollection *collection, size_t position)
{
    return collection && position < collection->n_tables ? collection->tables[position] : NULL;
}

Lloyd__KeyValueDataCollection *wire_keyed(struct arena *arena, size_t capacity)
{
    Lloyd__KeyValueDataCollection *keyed =
        wire_new(arena, &lloyd__key_value_data_collection__descriptor);
    keyed->keys = arena_alloc(arena, capacity, sizeof *keyed->keys);
    keyed->tables = arena_alloc(arena, capacity, sizeof(Lloyd__Table *));
    return keyed;
}

void wire_keyed_add(Lloyd__KeyValueDataCollection *keyed, uint64_t key, Lloyd__Table *table)
{
    keyed->keys[keyed->n_keys++] = key;
    keyed->tables[keyed->n_tables++] = table;
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

Lloyd__Table *wire_keyed_item(const Lloyd__KeyValueDataCollection *keyed, uint64_t key)
{
    if (!keyed || keyed->n_keys == 0 || keyed->n_keys != keyed->n_tables)
        return NULL;
    const uint64_t *found = bsearch(&key, keyed->keys, keyed->n_keys, sizeof key, compare_keys);
    return found ? keyed->tables[found - keyed->keys] : NULL;
}
