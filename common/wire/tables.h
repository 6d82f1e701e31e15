/* Tables and collections in messages. Neither direction copies: a message borrows the table that it
 * is made from, and a table borrows the message that it is read from. */
#pragma once

#include "common/table/table.h"
#include "common/wire/wire.h"

#define ANY_SIZE SIZE_MAX

/* A table without its contents. */
struct shape {
    enum value_type type;
    size_t rows, columns; /* where a shape is expected, either may be ANY_SIZE */
    bool sparse, has_ids, has_weights;
};

/* Of a table with no annexes. */
static inline struct shape bare_shape(enum value_type type, size_t rows, size_t columns,
                                      bool sparse)
{
    return (struct shape){.type = type, .rows = rows, .columns = columns, .sparse = sparse};
}

static inline struct shape dense_shape(enum value_type type, size_t rows, size_t columns)
{
    return bare_shape(type, rows, columns, false);
}

/* Whether such tables can be parts of one: sparse ones may differ in width. */
bool shapes_of_a_kind(struct shape a, struct shape b);

struct shape table_shape(const struct table *table);

/* Of one or more tables of a kind, one after another. */
struct shape tables_shape(const struct table *tables, size_t count);

Lloyd__Shape *wire_shape(struct arena *arena, struct shape shape);

/* The shape of rows of data: of a type and a width that they may have. */
bool wire_read_data_shape(const Lloyd__Shape *wire, struct shape *shape, struct error *error);

/* The arena takes over the arrays of an owning table, and the result borrows them. */
struct table table_in_arena(struct arena *arena, struct table table);

Lloyd__Table *wire_table(struct arena *arena, const struct table *table);

/* The same, and the arena takes over the table's arrays. */
Lloyd__Table *wire_table_adopt(struct arena *arena, struct table table);

/* Checks everything that makes the table safe to index. `wire` may be NULL, and is changed. */
bool wire_read_table(Lloyd__Table *wire, struct shape expected, struct table *table,
                     struct error *error);

/* Reads a column of at most `limit` INT32, each from 0 to below `limit`. */
bool wire_read_ids(Lloyd__Table *wire, size_t limit, struct table *ids, struct error *error);

/* A DataCollection of the tables, in order. NULL if it is too large for a message. */
struct buffer *wire_pack_collection(const struct table *tables, size_t count, struct error *error);

/* NULL if the collection, which may itself be NULL, has no such table. */
Lloyd__Table *wire_item(const Lloyd__DataCollection *collection, size_t position);

/* Empty, with room for `capacity` tables. Add them by ascending key. */
Lloyd__KeyValueDataCollection *wire_keyed(struct arena *arena, size_t capacity);
void wire_keyed_add(Lloyd__KeyValueDataCollection *keyed, uint64_t key, Lloyd__Table *table);
Lloyd__Table *wire_keyed_item(const Lloyd__KeyValueDataCollection *keyed, uint64_t key);
