#include "common/format/sparse/sparse.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

struct entry {
    uint32_t index;
    size_t position; /* so that sums are made in the file's order */
    double value;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->index != b->index ? COMPARE(a->index, b->index) : COMPARE(a->position, b->position);
}

size_t sparse_sort_row(uint32_t *indices, double *values, size_t count, uint32_t *repeated)
{
    struct entry *entries = alloc_array(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){indices[i], i, values[i]};
    qsort(entries, count, sizeof *entries, compare_entries);
    size_t kept = 0;
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        if (kept && indices[kept - 1] == entry->index) {
            values[kept - 1] += entry->value;
            *repeated = entry->index;
        } else {
            indices[kept] = entry->index;
            values[kept++] = entry->value;
        }
    }
    free(entries);
    return kept;
}

void sparse_frame(struct table *table, int shift, size_t columns)
{
    uint32_t *indices = table->indices;
    for (size_t i = 0, stored = shift ? table_stored(table) : 0; i < stored; i++)
        indices[i] += (uint32_t)shift;
    table->columns = columns;
}
