#include "common/engine/sums/patch.h"

#include <string.h>

#include "common/engine/sums/tally.h"

/* The first place from `place` on whose cell is not below this one. It gallops, since a patch's
 * cells may be next to each other or far apart. */
static size_t skip_to(struct row sums, size_t place, uint32_t cell)
{
    size_t step = 1;
    for (; place + step <= sums.count && sums.indices[place + step - 1] < cell; step *= 2)
        place += step;
    while (step /= 2)
        place += place + step <= sums.count && sums.indices[place + step - 1] < cell ? step : 0;
    return place;
}

static bool is_at(struct row sums, size_t place, uint32_t cell)
{
    return place < sums.count && sums.indices[place] == cell;
}

static void append(struct table *to, struct row from, size_t first, size_t end)
{
    if (!from.indices || first == end)
        return;
    memcpy(to->indices + to->offsets[1], from.indices + first, (end - first) * sizeof *to->indices);
    memcpy((int64_t *)to->values + to->offsets[1], (const int64_t *)from.values + first,
           (end - first) * sizeof(int64_t));
    to->offsets[1] += end - first;
}

void patch_apply(struct table *sums, struct row patch, size_t cells)
{
    if (!patch.indices) {
        if (!sums->rows)
            *sums = table_new_dense(VALUE_I64, 1, cells);
        memcpy(sums->values, patch.values, table_bytes(sums));
        return;
    }
    const struct row old = sums_row(sums);
    struct table patched = table_new_sparse(VALUE_I64, 1, cells, old.count + patch.count);
    size_t place = patched.offsets[1] = 0;
    for (size_t i = 0; i < patch.count; i++) {
        const size_t next = skip_to(old, place, patch.indices[i]),
                     end = patched.offsets[1] + next - place;
        const int64_t value = ((const int64_t *)patch.values)[i];
        append(&patched, old, place, next);
        patched.indices[end] = patch.indices[i];
        ((int64_t *)patched.values)[end] = value;
        patched.offsets[1] += value != 0;
        place = next + is_at(old, next, patch.indices[i]);
    }
    append(&patched, old, place, old.count);
    table_free(sums);
    *sums = patched;
}

void patch_from_increments(const struct table *sums, struct table *increments)
{
    const struct row old = sums_row(sums);
    int64_t *values = increments->values;
    for (size_t i = 0, place = 0; old.count && i < table_stored(increments); i++) {
        place = skip_to(old, place, increments->indices[i]);
        if (is_at(old, place, increments->indices[i]))
            values[i] = wrapping_sum(values[i], ((const int64_t *)old.values)[place]);
    }
}
