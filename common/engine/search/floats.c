/* Why floats cannot change a result.
 *
 * Measure from the first row, and let S = |x|^2 + |c|^2. Rounding x and c to floats, and then every
 * operation of |x|^2 + |c|^2 - 2 x.c, errs by less than g S, where g = (columns + 4) 2^-22. The
 * norms are taken g short, so a score is between D - 2 g S and the true squared distance D. Since
 * S <= 3 |x|^2 + 2 D, a centre's D is below its score plus 7 g (|x|^2 + score). Making room for a
 * centre's number moves a score by a part in 2^15. A row's reach allows more than all of that, and
 * FLOAT_FLOOR more than underflow can lose, so a centre that scores beyond it loses by the
 * reference too. Nothing overflows below LARGEST_FLOAT_NORM, and a row beyond that has an infinite
 * reach. */
#include "common/engine/search/floats.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define MOST_FLOAT_COLUMNS 4096 /* which keeps g small */
#define PADDING_NORM 0x1p126f

struct floats {
    const struct view *view;
    float rounding; /* g */
    double *origin;
    float *rows;
    struct float_centres centres;
};

static float *rows_from(const struct floats *floats, size_t place)
{
    return floats->rows + place * (floats->view->columns + 1);
}

struct floats *floats_new(const struct view *view, double *abreast)
{
    struct floats *floats = alloc_zeroed(1, sizeof *floats);
    const float rounding = (float)(view->columns + 4) * 0x1p-22f;
    *floats =
        (struct floats){.view = view,
                        .rounding = rounding,
                        .origin = alloc_array(view->columns, sizeof(double)),
                        .rows = alloc_array(view->places, (view->columns + 1) * sizeof(float)),
                        .centres = {.columns = view->columns,
                                    .per_score = 1 + 0x1p-13f + 8 * rounding,
                                    .per_norm = 8 * rounding}};
    for (size_t j = 0; j < view->columns; j++)
        floats->origin[j] = abreast[j * KERNEL_LANES];
    for (const struct block *block = view->blocks; block < view->blocks + view->block_count;
         block++)
        view->engine.kernel->narrow_abreast((struct abreast){abreast + block->first * view->stride,
                                                             block_places(block), view->columns},
                                            floats->origin, 1 - rounding,
                                            rows_from(floats, block->first));
    return floats;
}

void floats_free(struct floats *floats)
{
    if (!floats)
        return;
    free(floats->origin);
    free(floats->rows);
    free(floats->centres.values);
    free(floats);
}

bool floats_aim(struct floats *floats, const struct centres *centres)
{
    const size_t columns = floats->view->columns, count = round_up(centres->count, SWEEP_CENTRES);
    if (count > MOST_FLOAT_CENTRES || columns > MOST_FLOAT_COLUMNS)
        return false;
    if (count != floats->centres.count) {
        free(floats->centres.values);
        floats->centres.values = alloc_array(count, (columns + 1) * sizeof(float));
        floats->centres.count = count;
    }
    bool are_near = true;
    for (size_t c = 0; c < count; c++) {
        const bool is_padding = c >= centres->count;
        const double *centre =
            is_padding ? floats->origin : centres->dense + c * floats->view->stride;
        float *out =
            floats->centres.values + (c - c % SWEEP_CENTRES) * (columns + 1) + c % SWEEP_CENTRES;
        float norm = 0;
        for (size_t j = 0; j < columns; j++) {
            const float value = (float)(centre[j] - floats->origin[j]);
            out[(j + 1) * SWEEP_CENTRES] = -2 * value;
            norm += value * value;
        }
        *out = is_padding ? PADDING_NORM : norm * (1 - floats->rounding);
        are_near &= norm <= LARGEST_FLOAT_NORM;
    }
    return are_near;
}

void floats_nearest(const struct floats *floats, const struct block *block, int32_t *nearest)
{
    floats->view->engine.kernel->nearest_in_floats(rows_from(floats, block->first), block->count,
                                                   floats->centres, nearest);
}
