#include "common/format/pile.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define LEAST_PAGE_GROUPS 4

/* How far each of a pile's arrays is filled. */
struct level {
    size_t rows, stored, id_bytes;
};

struct fresh_pages {
    char *first;
    size_t count;
};

struct appending {
    const struct table *pile, *tables;
    struct level *levels; /* at which each table goes */
};

struct pile_kind pile_kind_of(const struct table *table)
{
    return (struct pile_kind){table->type, table->columns, table_is_sparse(table),
                              table_has_ids(table), table->weights != NULL};
}

/* An empty pile's arrays are made anew, since a copy would touch pages that were never used. */
static void *reserve(const struct pile *pile, struct region *region, size_t count, size_t size)
{
    if (pile->table.rows == 0 && count * size > region->capacity)
        region_free(region);
    return region_reserve(region, count, size);
}

static uint64_t *reserve_offsets(const struct pile *pile, struct region *region, size_t rows)
{
    uint64_t *offsets = reserve(pile, region, rows + 1, sizeof *offsets);
    offsets[0] = 0;
    return offsets;
}

void pile_reserve(struct pile *pile, size_t rows, size_t stored)
{
    struct table *table = &pile->table;
    table->values = reserve(pile, &pile->values, stored, value_size(table->type));
    if (pile->kind.sparse) {
        table->offsets = reserve_offsets(pile, &pile->offsets, rows);
        table->indices = reserve(pile, &pile->indices, stored, sizeof *table->indices);
    }
    if (pile->kind.has_ids)
        table->ids.offsets = reserve_offsets(pile, &pile->id_offsets, rows);
    if (pile->kind.has_weights)
        table->weights = reserve(pile, &pile->weights, rows, sizeof *table->weights);
}

void pile_begin(struct pile *pile, struct pile_kind kind)
{
    pile->kind = kind;
    pile->table = (struct table){.type = kind.type, .columns = kind.columns};
    pile_reserve(pile, 0, 0);
    if (table_has_ids(&pile->table))
        pile_reserve_id(pile, 0);
}

static struct level raise_level(struct level level, const struct table *table)
{
    size_t id_bytes = 0;
    if (table_has_ids(table))
        table_ids(table, 0, table->rows, &id_bytes);
    return (struct level){level.rows + table->rows, level.stored + table_stored(table),
                          level.id_bytes + id_bytes};
}

static void copy_offsets(uint64_t *to, const uint64_t *from, size_t rows, uint64_t start)
{
    for (size_t r = 1; r <= rows; r++)
        to[r] = start + from[r] - from[0];
}

static void copy_table(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct appending *appending = context;
    const struct table to = *appending->pile, from = appending->tables[index];
    const struct level level = appending->levels[index];
    if (from.rows == 0)
        return;
    const struct row first = table_row(&from, 0);
    const size_t stored = table_stored(&from), size = value_size(to.type);
    if (from.type == to.type)
        memcpy((char *)to.values + level.stored * size, first.values, stored * size);
    for (size_t i = 0; from.type != to.type && i < stored; i++)
        value_put(to.type, to.values, level.stored + i, value_at(from.type, first.values, i));
    if (table_is_sparse(&from)) {
        memcpy(to.indices + level.stored, first.indices, stored * sizeof *to.indices);
        copy_offsets(to.offsets + level.rows, from.offsets, from.rows, level.stored);
    }
    if (table_has_ids(&from)) {
        size_t id_bytes = 0;
        const char *ids = table_ids(&from, 0, from.rows, &id_bytes);
        memcpy(to.ids.bytes + level.id_bytes, ids, id_bytes);
        copy_offsets(to.ids.offsets + level.rows, from.ids.offsets, from.rows, level.id_bytes);
    }
    if (from.weights)
        memcpy(to.weights + level.rows, from.weights, from.rows * sizeof *to.weights);
}

/* A large array gets a page for each thread at a time, so that none waits while another clears. */
static struct fresh_pages find_fresh_pages(const struct region *region, size_t from, size_t to,
                                           size_t size, size_t threads)
{
    const size_t group = to * size >= LEAST_PAGE_GROUPS * threads * HUGE_PAGE ? threads : 1;
    const size_t end = MIN(divide_up(to * size, group * HUGE_PAGE) * group,
                           divide_up(region->capacity, HUGE_PAGE));
    const size_t first = MIN(divide_up(from * size, group * HUGE_PAGE) * group, end);
    return (struct fresh_pages){first < end ? region->bytes + first * HUGE_PAGE : NULL,
                                end - first};
}

static void touch_page(void *context, size_t page, unsigned thread)
{
    (void)thread;
    const struct fresh_pages *pages = context;
    for (; page >= pages->count; pages++)
        page -= pages->count;
    pages->first[page * HUGE_PAGE] = 0;
}

/* Threads that copy to the same new huge page would each clear one, and all but one in vain. */
static void touch_pages(const struct pile *pile, struct level from, struct level to,
                        struct pool *pool)
{
    const struct pile_kind kind = pile->kind;
    const size_t threads = pool_threads(pool);
    struct fresh_pages pages[] = {
        find_fresh_pages(&pile->values, from.stored, to.stored, value_size(kind.type), threads),
        find_fresh_pages(&pile->indices, from.stored, to.stored, kind.sparse * sizeof(uint32_t),
                         threads),
        find_fresh_pages(&pile->id_offsets, from.rows + 1, to.rows + 1,
                         kind.has_ids * sizeof(uint64_t), threads),
        find_fresh_pages(&pile->id_bytes, from.id_bytes, to.id_bytes, 1, threads)};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        count += pages[i].count;
    pool_for(pool, count, touch_page, pages);
}

void pile_append(struct pile *pile, const struct table *tables, size_t count, struct pool *pool)
{
    struct level *levels = alloc_array(count + 1, sizeof *levels);
    levels[0] = raise_level((struct level){0}, &pile->table);
    for (size_t t = 0; t < count; t++)
        levels[t + 1] = raise_level(levels[t], &tables[t]);
    pile_reserve(pile, levels[count].rows, levels[count].stored);
    if (pile->kind.has_ids)
        pile_reserve_id(pile, levels[count].id_bytes - levels[0].id_bytes);
    touch_pages(pile, levels[0], levels[count], pool);
    pool_for(pool, count, copy_table, &(struct appending){&pile->table, tables, levels});
    pile->table.rows = levels[count].rows;
    free(levels);
}

void pile_expect(struct pile *pile, size_t rows, struct pool *pool)
{
    const struct level from = raise_level((struct level){0}, &pile->table);
    const struct level to = {from.rows + rows, .stored = from.stored + rows * pile->kind.columns};
    pile_reserve(pile, to.rows, to.stored);
    touch_pages(pile, from, to, pool);
}

struct table pile_extend(struct pile *pile, size_t rows, struct pool *pool)
{
    pile_expect(pile, rows, pool);
    pile->table.rows += rows;
    return table_slice(&pile->table, pile->table.rows - rows, rows);
}

void pile_pick_columns(struct pile *pile, const uint32_t *picks, size_t count)
{
    struct table *table = &pile->table;
    const size_t size = value_size(table->type);
    char *picked = alloc_array(count, size);
    /* Rows that are borrowed become the pile's own. */
    char *values = region_reserve(&pile->values, table->rows * count, size);
    for (size_t r = 0; r < table->rows; r++) {
        const char *row = table_row(table, r).values;
        for (size_t c = 0; c < count; c++)
            memcpy(picked + c * size, row + picks[c] * size, size);
        memcpy(values + r * count * size, picked, count * size);
    }
    free(picked);
    table->values = values;
    table->columns = pile->kind.columns = count;
    pile_trim(pile);
}

void pile_trim(struct pile *pile)
{
    const size_t stored = table_stored(&pile->table);
    region_trim(&pile->values, stored * value_size(pile->table.type));
    region_trim(&pile->indices, stored * sizeof *pile->table.indices);
}

void pile_free(struct pile *pile)
{
    region_free(&pile->values);
    region_free(&pile->offsets);
    region_free(&pile->indices);
    region_free(&pile->id_offsets);
    region_free(&pile->id_bytes);
    region_free(&pile->weights);
    *pile = (struct pile){0};
}
