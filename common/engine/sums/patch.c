#include "common/engine/sums/patch.h"

#include <string.h>

#include "common/engine/sums/tally.h"

/* With `increments`, which are the patch's values, it first adds the old sums to those. */
static inline void merge(struct table *sums, struct row patch, size_t cells, int64_t *increments)
{
    const struct row old = sums_row(sums);
    const int64_t *old_values = old.values;
    const struct table merged = table_new_sparse(VALUE_I64, 1, cells, old.count + patch.count);
    int64_t *values = merged.values;
    size_t count = 0, place = 0;
    for (size_t i = 0; i <= patch.count; i++) {
        const uint32_t cell = i < patch.count ? patch.indices[i] : UINT32_MAX;
        for (; place < old.count && old.indices[place] < cell; place++) {
            merged.indices[count] = old.indices[place];
            values[count++] = old_values[place];
        }
        if (i == patch.count)
            break;
        const bool is_held = place < old.count && old.indices[place] == cell;
        if (increments && is_held)
            increments[i] = wrapping_sum(increments[i], old_values[place]);
        merged.indices[count] = cell;
        values[count] = ((const int64_t *)patch.values)[i];
        count += values[count] != 0;
        place += is_held;
    }
    merged.offsets[1] = count;
    table_free(sums);
    *sums = merged;
}

void patch_apply(struct table *sums, struct row patch, size_t cells)
{
    if (patch.indices) {
        merge(sums, patch, cells, NULL);
        return;
    }
    if (!sums->rows)
        *sums = table_new_dense(VALUE_I64, 1, cells);
    memcpy(sums->values, patch.values, table_bytes(sums));
}

void patch_add(struct table *sums, struct table *increments)
{
    merge(sums, table_row(increments, 0), increments->columns, increments->values);
}
