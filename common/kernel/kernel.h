/* The inner loops, compiled once for each instruction set and chosen at run time.
 *
 * Every kernel gives the same bits. They own nothing, check nothing and never allocate. Rows of
 * doubles are `stride` long: padded with zeros to a multiple of KERNEL_LANES. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/table/table.h"

#define KERNEL_LANES 8     /* of the reference distance */
#define PANEL_WIDTH 16     /* centres scored at once */
#define KERNEL_ROW_STEP 32 /* arrays of bounds are padded to a multiple of this */
#define KERNEL_SPARE 32    /* items that a kernel may touch past the end of a list or a point */

/* Points lie within this radius, so that their distances fit an int16 and their squares 30 bits. */
#define POINT_RADIUS 16382
#define BOUND_UNKNOWN INT16_MAX
/* Added to a score to take its centre out of the running. */
#define SCORE_EXCLUDED (1 << 30)

/* A row's number within its block. */
typedef uint16_t pick_t;

/* Rows rounded to int16. A word is two coordinates. */
struct points {
    int16_t *values;
    int32_t *norms; /* squared */
    size_t words;   /* from one point to the next */
};

/* Consecutive panels of centres. A panel holds, word by word, -2 x each of its centres' words. */
struct panels {
    const int16_t *values;
    const int32_t *norms;
    size_t count;
    int32_t first_slot; /* a slot is a centre's place among all the panels */
};

struct candidate {
    pick_t row;
    int32_t slot, score; /* a score is a squared distance between points */
};

/* Per column. `grain` is positive and no larger than any value's lowest set bit. */
struct extremes {
    double *least, *most, *grain;
};

struct kernel {
    const char *name;

    /* --- Rows of doubles (rows.h) --- */

    /* Decodes the picked rows of a dense table, or its first `count` if `picks` is NULL. */
    void (*widen)(const struct table *table, const pick_t *picks, size_t count, double *rows,
                  size_t stride);
    /* Returns whether every value is within +-limit. */
    bool (*survey)(const double *rows, size_t count, size_t stride, double limit,
                   struct extremes extremes);
    /* The reference distance from row i to centre ids[i]. */
    void (*distances)(const double *rows, size_t count, size_t stride, const double *centres,
                      const int32_t *ids, double *distances);
    /* The reference distance from one row to each centre. */
    void (*distances_to_all)(const double *row, size_t stride, const double *centres, size_t count,
                             double *distances);
    /* Splits row i, which it uses up, by `limbs` rows of splitters. Adds the limbs to to[i] and
     * subtracts them from from[i], unless that is NULL. */
    void (*transfer)(double *rows, size_t count, size_t stride, const double *splitters,
                     unsigned limbs, int64_t *const *to, int64_t *const *from);
    /* Rounds (row - origin) * scale to points. One whose squared norm exceeds `limit` gets the norm
     * -1. Returns the largest squared rounding error among the others. */
    double (*quantise)(const double *rows, size_t count, size_t stride, const double *origin,
                       double scale, double limit, struct points points);

    /* --- Sparse rows (rows.h) --- */

    /* products[c] += factor * column[c], for `count` padded like a stride. */
    void (*add_scaled)(double *products, const double *column, double factor, size_t count);
    /* Turns dot products into norm + norms[c] - 2 products[c]. Returns whether any of these is
     * below `trusted` times norm + norms[c]. */
    bool (*expand)(double *products, const double *norms, double norm, double trusted,
                   size_t count);
    /* The first position of the least value. */
    size_t (*first_least)(const double *values, size_t count);

    /* --- Bounds (bounds.h) --- */

    /* Lists the rows where a < b, and repeats the last to fill a tile. Returns their number. */
    size_t (*select_less)(const int16_t *a, const int16_t *b, size_t count, pick_t *picks);
    /* sums = a + b + constant, at most BOUND_UNKNOWN. `b` may be NULL, and `sums` may be `a`. */
    void (*add_bounds)(const int16_t *a, const int16_t *b, int16_t constant, size_t count,
                       int16_t *sums);
    /* Lowers bounds by `drift`, to no less than 0, and folds them into `least`. */
    void (*loosen)(int16_t *bounds, int16_t drift, size_t count, int16_t *least);

    /* --- Points (tile.h). A distance is rounded down, to within 0.004, and below BOUND_UNKNOWN.
     * Lists of picks come from select_less(), and the other arrays are indexed by row. --- */

    /* The distance to centre labels[row], or to the first if `labels` is NULL. These centres hold
     * -2 x their coordinates, padded with zeros to a multiple of KERNEL_SPARE. */
    void (*distance_to_own)(struct points rows, const pick_t *picks, size_t count,
                            struct points centres, const int32_t *labels, int16_t *distances);
    /* The distance to the nearest centre in the panels but for own_slots[row]. */
    void (*nearest_other)(struct points rows, const pick_t *picks, size_t count,
                          struct panels panels, const int32_t *own_slots, int16_t *distances);
    /* Lists one panel's centres, but for own_slots[row], that are nearer than reach[row]. Lowers
     * rest[row] to the distance of the nearest that is not. Returns the length of the list. */
    size_t (*within_reach)(struct points rows, const pick_t *picks, size_t count,
                           struct panels panel, const int32_t *own_slots, const int16_t *reach,
                           int16_t *rest, struct candidate *candidates);
};

/* The kernels that this processor can run, best first, and then NULL. */
const struct kernel *kernel_supported(size_t index);

/* The best kernel, or the one that LLOYD_KERNEL names. */
const struct kernel *kernel_choose(struct error *error);
