/* Why a sweep in bytes gives lower bounds.
 *
 * A row's point is p = 128 P + a, and a centre's is q = Q / t + b, with P and Q in bytes. With the
 * unit U = 256 / t, the squared distance is |p|^2 + |q|^2 - U P.Q - 2 a.Q / t - 2 p.b. The kernel
 * finds the score floor(|q|^2 / U) - P.Q, measures |a|, and takes off the most that the last two
 * terms could be.
 *
 * It adds in int16, which wraps around, so only the final score has to fit. The unit is large
 * enough for that, and for a pair of Q to add up to 128 at most, so that its products with stored
 * bytes do not saturate. It stays below 47,000, so any score times the unit, plus a norm, fits an
 * int32. */
#include "common/engine/search/screen/bytes.h"

#include <stdlib.h>

/* Fewer leave too little to halve. With more columns, bytes are too coarse. */
#define LEAST_CENTRES 32
#define LEAST_COLUMNS 12
#define MOST_COLUMNS 1024
#define UNIT_TIMES_T (2 << BYTE_SHIFT)
/* Covers the kernel's arithmetic in floats. */
#define FLOAT_SPARE 1.0001

static int32_t choose_unit(const struct roster *roster)
{
    const struct points points = roster->points;
    int32_t largest_norm = 0, largest_pair = 0;
    for (size_t slot = 0; slot < roster->count; slot++)
        largest_norm = MAX(points.norms[slot], largest_norm);
    for (size_t w = 0; w < roster->count * points.words; w++)
        largest_pair = MAX(abs(points.values[2 * w]) + abs(points.values[2 * w + 1]), largest_pair);
    const double rounding = lattice_worst_error(roster->lattice);
    const double row = (double)POINT_RADIUS / (1 << BYTE_SHIFT) + rounding;
    const double for_scores =
        (largest_norm + UNIT_TIMES_T * sqrt(largest_norm) * row) / (INT16_MAX - 1 - row * rounding);
    return (int32_t)MAX(for_scores, (double)UNIT_TIMES_T * largest_pair / INT8_MAX) + 1;
}

static int32_t twice_over(uint16_t half)
{
    return (int32_t)((uint32_t)half * BOTH_HALVES);
}

static void round_centre(struct byte_centres *bytes, struct points centre, struct points rounded)
{
    const double t = (double)UNIT_TIMES_T / bytes->unit, rounder = 0x1.8p52;
    int8_t *values = (int8_t *)rounded.values;
    int32_t total = 0, norm = 0, product = 0;
    for (size_t w = 0; w < centre.words; w++)
        for (size_t i = 0; i < 2; i++) {
            const int32_t exact = centre.values[2 * w + i];
            const int32_t byte = (int32_t)((exact * t + rounder) - rounder);
            values[4 * w + i] = values[4 * w + 2 + i] = (int8_t)-byte;
            total += byte;
            norm += byte * byte;
            product += byte * exact;
        }
    *rounded.norms = twice_over((uint16_t)(*centre.norms / bytes->unit + BYTE_OFFSET * total));
    const double squared_error = *centre.norms - 2 * product / t + norm / (t * t);
    bytes->longest = MAX((float)(2 * FLOAT_SPARE * sqrt(norm) / t), bytes->longest);
    bytes->error = MAX((float)(2 * FLOAT_SPARE * sqrt(squared_error + 1)), bytes->error);
}

bool bytes_suit(const struct roster *roster)
{
    const struct view *view = roster->lattice->view;
    return view->engine.kernel->sweep_bytes && roster->count >= LEAST_CENTRES &&
           view->columns >= LEAST_COLUMNS && view->columns <= MOST_COLUMNS &&
           roster_group_size(roster) <= INT16_MAX;
}

struct byte_centres bytes_new(const struct roster *roster)
{
    struct byte_centres bytes = {
        points_new(roster->count, roster->points.words, twice_over(INT16_MAX)),
        .unit = choose_unit(roster)};
    for (size_t slot = 0; slot < roster->count; slot++)
        round_centre(&bytes, points_from(roster->points, slot), points_from(bytes.points, slot));
    return bytes;
}
