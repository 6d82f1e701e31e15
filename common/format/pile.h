/* A table that grows as rows are read. The pile owns the arrays, and its table borrows them.
 *
 * A zeroed pile is ready for pile_begin() or pile_free(). */
#pragma once

#include "common/base/pool.h"
#include "common/format/region.h"
#include "common/table/table.h"

struct pile_kind {
    enum value_type type;
    size_t columns;
    bool sparse, has_ids, has_weights;
};

struct pile {
    struct table table;
    struct pile_kind kind;
    struct region values, offsets, indices, id_offsets, id_bytes, weights;
};

/* Empties the pile, but keeps its memory. */
void pile_begin(struct pile *pile, struct pile_kind kind);

/* Makes room for so many rows and stored values in all, for the caller to write and count. */
void pile_reserve(struct pile *pile, size_t rows, size_t stored);

/* Returns where the next row's id, of at most `size` bytes, goes. */
static inline char *pile_reserve_id(struct pile *pile, size_t size)
{
    const size_t used = pile->table.ids.offsets[pile->table.rows];
    if (used + size >= pile->id_bytes.capacity)
        region_reserve(&pile->id_bytes, used + size, 1);
    pile->table.ids.bytes = pile->id_bytes.bytes;
    return pile->table.ids.bytes + used;
}

/* Copies tables of the pile's kind. They may have another type if the pile's is float or double. */
void pile_append(struct pile *pile, const struct table *tables, size_t count, struct pool *pool);

/* For more dense rows without ids. The first gets their memory, on all threads. The second also
 * adds them, and returns them for the caller to write. */
void pile_expect(struct pile *pile, size_t rows, struct pool *pool);
struct table pile_extend(struct pile *pile, size_t rows, struct pool *pool);

/* In place, dense column c becomes what column picks[c] was. `count` is at most the width. */
void pile_pick_columns(struct pile *pile, const uint32_t *picks, size_t count);

/* Gives up the room for more values. */
void pile_trim(struct pile *pile);

void pile_free(struct pile *pile);

struct pile_kind pile_kind_of(const struct table *table);

/* The type is VALUE_F32 or VALUE_F64. */
static inline void value_put(enum value_type type, void *values, size_t i, double value)
{
    if (type == VALUE_F32)
        ((float *)values)[i] = (float)value;
    else
        ((double *)values)[i] = value;
}
