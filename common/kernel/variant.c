/* One kernel: the loops, over the vocabulary that the build names in ISA_HEADER. */
#include ISA_HEADER

#include "common/kernel/abreast.h"
#include "common/kernel/bounds.h"
#include "common/kernel/nibbles.h"
#include "common/kernel/reference.h"
#include "common/kernel/rounding.h"
#include "common/kernel/rows.h"
#include "common/kernel/scores.h"
#include "common/kernel/shadows.h"
#include "common/kernel/sweep.h"
#include "common/kernel/tile.h"

const struct kernel ISA_KERNEL = {
    .name = ISA_NAME,
    .widen = widen,
    .survey = survey,
    .distances = distances,
    .distances_to_all = distances_to_all,
    .distances_across = distances_across,
    .set_abreast = set_abreast,
    .nearest_abreast = nearest_abreast,
    .narrow_abreast = narrow_abreast,
    .nearest_in_floats = nearest_in_floats,
    .transfer = transfer,
    .quantise = quantise,
    .add_exactly = add_exactly,
    .add_scaled = add_scaled,
    .add_columns = add_columns,
    .multiply_sparse = multiply_sparse,
    .dot = dot,
    .expand = expand,
    .rank = rank,
    .nearest_of_few = nearest_of_few,
    .select_less = select_less,
    .add_bounds = add_bounds,
    .look_up = look_up,
    .loosen = loosen,
    .loosen_by_age = loosen_by_age,
    .distance_above = distance_above,
    .short_distances = short_distances,
    .products = products,
    .nearest_other = nearest_other,
    .within_reach = within_reach,
    .sweep = sweep,
#ifdef multiply_byte_pairs
    .sweep_bytes = sweep_bytes,
#endif
    .cast_shadows = cast_shadows,
    .sketch = sketch,
    .sketch_distances = sketch_distances,
};
