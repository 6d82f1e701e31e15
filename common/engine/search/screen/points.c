#include "common/engine/search/screen/points.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

struct points points_new(size_t count, size_t words, int32_t spare_norm)
{
    const size_t padded = round_up(count, SWEEP_CENTRES);
    const struct points points = {alloc_cleared(padded * 2 * words + KERNEL_SPARE, sizeof(int16_t)),
                                  alloc_array(padded, sizeof(int32_t)), words};
    for (size_t i = 0; i < padded; i++)
        points.norms[i] = spare_norm;
    return points;
}

void points_free(struct points points)
{
    free(points.values);
    free(points.norms);
}
