/* The inner loops, compiled once for each instruction set and chosen at run time.
 *
 * Every kernel gives the same bits, but for which rows nearest_in_floats() leaves in doubt. They
 * own nothing, check nothing and never allocate. Any array with an item for each column is a
 * *stride* long: padded with zeros to a multiple of KERNEL_LANES. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/exact/exact.h"
#include "common/kernel/lens.h"
#include "common/table/table.h"

#define KERNEL_LANES 8     /* of the reference distance */
#define PANEL_LANES 16     /* of int32, and the most centres that a panel has */
#define KERNEL_ROW_STEP 32 /* arrays of bounds are padded to a multiple of this */
#define KERNEL_SPARE 32    /* items that a kernel may touch past the end of a list or a point */

/* Points lie within this radius, so that their distances fit an int16 and their squares 30 bits. */
#define POINT_RADIUS 16382
#define SHORT_POINT_WORDS 2
#define BOUND_UNKNOWN INT16_MAX
/* Added to a score to take its centre out of the running. */
#define SCORE_EXCLUDED (1 << 30)

/* How the columns' differences make a reference distance. */
enum fold {
    FOLD_SQUARES,
    FOLD_MAGNITUDES,
    FOLD_LARGEST, /* magnitude */
};

/* A row's number within its block. */
typedef uint16_t pick_t;
#define MOST_BLOCK_ROWS 4096

/* Repeats the last pick, so that the list fills its last tile. */
static inline void picks_pad(pick_t *picks, size_t count)
{
    const pick_t last = count ? picks[count - 1] : 0;
    for (size_t i = 0; i < 8; i++)
        picks[count + i] = last;
}

/* Rows to be read as doubles. This is the one place where their stored type matters. */
struct dense_rows {
    enum value_type type;
    const void *values;
    size_t columns;      /* as stored */
    const pick_t *picks; /* or NULL for the first `count` */
    size_t count;
    /* Without a lens the values are not signed bytes, all are kept, and only floats become unit
     * rows. */
    const struct lens *lens;
    const size_t *kept;            /* the stored row that each row is */
    const double *inverse_lengths; /* by stored row, to make unit rows */
};

static inline bool rows_are_plain_floats(struct dense_rows rows)
{
    return rows.type == VALUE_F32 && !rows.lens && !rows.inverse_lengths;
}

/* Rows rounded to int16. A word is two coordinates. */
struct points {
    int16_t *values;
    int32_t *norms; /* squared */
    size_t words;   /* from one point to the next */
};

static inline struct points points_from(struct points points, size_t first)
{
    return (struct points){points.values + first * 2 * points.words, points.norms + first,
                           points.words};
}

/* A point is (row - origin) x scale, to within this and then its rounding. */
#define SCALING_ERROR 0.004

struct rounding {
    const double *origin;
    const float *float_origin; /* the same, for plain floats, whose scale must be a float too */
    double scale;
    uint32_t limit; /* a point whose squared norm exceeds this gets the norm -1 */
};

/* Memory that will be wanted next, for a kernel to fetch little by little while it computes. */
struct lookahead {
    const char *next, *end;
};

/* A sweep steps through even an empty one, so that must lie somewhere. */
static inline struct lookahead no_lookahead(const void *anywhere)
{
    return (struct lookahead){anywhere, anywhere};
}

/* Consecutive panels of centres. A panel is a series of steps of PANEL_LANES words, and a step has
 * the next PANEL_LANES / width words of each centre in turn, times -2. A centre's first lane has
 * its norm. */
struct panels {
    const int16_t *values;
    const int32_t *norms;
    size_t width; /* centres in each: 16, 8 or 4 */
    size_t steps; /* in each */
    size_t count;
    int32_t first_slot; /* a slot is a centre's place among all the panels */
};

/* Centres in doubles, KERNEL_LANES side by side and a column of each at a time. */
struct centre_group {
    const double *values;
    size_t count; /* a multiple of KERNEL_LANES */
    int32_t first_slot;
};

/* Rows, laid out as a group's centres are. There is room for a stride for each, and for as many
 * rows as make a multiple of KERNEL_LANES. */
struct abreast {
    double *values;
    size_t rows, columns;
};

struct candidate {
    pick_t row;
    int32_t slot, score; /* a score is a squared distance between points */
};

/* Per column. `grain` is positive and no larger than any value's lowest set bit. */
struct extremes {
    double *least, *most, *grain;
};

#define STAMPS 16

/* What to take off a bound, by its stamp. */
struct aged_drifts {
    uint8_t units[STAMPS];
    int16_t unit;
};

/* A sketch has PANEL_LANES rows side by side, a word of each at a time: a header, and then eight
 * nibbles to a word. From the top, the header has the sketch's length rounded down (14 bits), half
 * its step (11 bits), and its rounding error in SKETCH_ERROR_PARTS of the most it could be. */
#define SKETCH_HEADER_WORDS 1
#define SKETCH_ERROR_PARTS 127

struct sketch_seed {
    int8_t *values; /* of each eight coordinates, the even ones and then the odd */
    int32_t total;
    float step;
    float norm;     /* squared, less what the kernel's rounding could add to a score */
    float error;    /* of its own rounding */
    float per_part; /* a sketch's error, for each part and unit of half its step */
};

/* Whose products with a sparse row stay in registers. */
#define FEW_CENTRES ((size_t)3 * KERNEL_LANES)
#define SWEEP_CENTRES 4 /* are scored together */

#define MOST_FLOAT_CENTRES 256
#define LARGEST_FLOAT_NORM 0x1p120f /* a row with a larger one gets infinity */
#define FLOAT_FLOOR 0x1p-100f

/* SWEEP_CENTRES side by side: their norms, and then a column of each at a time, times -2. A row's
 * reach is its least score and its norm, by these factors, and FLOAT_FLOOR. */
struct float_centres {
    float *values;
    size_t count, columns;
    float per_score, per_norm;
};

/* What a sweep finds, by row. Distances are as the tile's. */
struct swept {
    int32_t *slots;            /* of the nearest centre; any centre at all, if there is a tie */
    int16_t *nearest;          /* the distance to that */
    int16_t *second;           /* and to the nearest in any other slot, in a tie too */
    int16_t *groups;           /* by group, then row: the distance to the group's nearest centre */
    size_t group_size, places; /* multiples of SWEEP_CENTRES and of KERNEL_ROW_STEP */
    int32_t *scratch;          /* for sweep_scratch() words */
    struct lookahead lookahead;
};

static inline size_t sweep_scratch(size_t words, size_t groups, size_t group_size)
{
    return (2 * (words + 3) + groups + group_size) * KERNEL_ROW_STEP;
}

/* A byte is this many of a point's units, and stored with BYTE_OFFSET added. */
#define BYTE_SHIFT 7
#define BYTE_OFFSET 128
#define BOTH_HALVES 0x10001 /* times an int16, puts it in a word twice over */

/* Centres in bytes. A word has two of them, twice over, and a norm its int16 score for a row of
 * stored zeros, twice over. bytes.c has the rest. */
struct byte_centres {
    struct points points;
    int32_t unit;         /* of a score */
    float longest, error; /* twice what a row's rounding error, and its length, may be worth */
};

#define SHADOW_STEP 8 /* a shadow has a multiple of so many coordinates */

/* Directions to cast shadows on. The last is zeros, and gives a point's length in all others. */
struct axes {
    struct points directions;
    size_t count;
    float scale; /* of a product */
};

struct scaled_column {
    const double *values;
    double factor;
};

struct ranking {
    size_t position; /* the first with the least value */
    double least, second;
};

struct kernel {
    const char *name;

    /* --- Dense rows (rows.h, reference.h, abreast.h, rounding.h) --- */

    /* Copies the rows as doubles, a stride apart. */
    void (*widen)(struct dense_rows rows, double *out);
    /* Returns whether every value is within +-limit. The rows have no picks. */
    bool (*survey)(struct dense_rows rows, double limit, struct extremes extremes);
    /* The reference distance from row i to centre ids[i]. */
    void (*distances)(struct dense_rows rows, enum fold fold, const double *centres,
                      const int32_t *ids, double *distances);
    /* The reference distance from one row to each centre. */
    void (*distances_to_all)(const double *row, size_t stride, enum fold fold,
                             const double *centres, size_t count, double *distances);
    /* From each of some rows of doubles, a stride apart, to a group's centres but for slot
     * own_slots[row], which gets infinity. Gives them all, row after row, and each row's least. */
    void (*distances_across)(struct dense_rows rows, enum fold fold, struct centre_group group,
                             const int32_t *own_slots, double *distances, double *least);
    /* Lays out rows, which have no picks, from the first on. */
    void (*set_abreast)(struct dense_rows rows, size_t first, struct abreast out);
    /* The first of the nearest centres in squares, and its reference distance, for each row up to a
     * multiple of KERNEL_LANES. NaN counts as infinity. */
    void (*nearest_abreast)(struct abreast rows, const double *centres, size_t count,
                            int32_t *positions, double *least);
    /* Measures a multiple of PANEL_LANES rows from the origin, in floats. So many lie side by side:
     * that share of their norms, and then a column of each at a time. */
    void (*narrow_abreast)(struct abreast rows, const double *origin, float share, float *out);
    /* For such rows, the centre with the least score, with the sign bit set if the next is within
     * reach. Kernels may differ in which rows they leave in doubt so. */
    void (*nearest_in_floats)(const float *rows, size_t count, struct float_centres centres,
                              int32_t *positions);
    /* Splits row i by `limbs` strides of splitters. Adds the limbs to cluster to[i] of `sums`, and
     * subtracts them from cluster from[i] unless that is negative. With `weights`, which are by
     * row, it splits the two terms of each exact product. */
    void (*transfer)(struct dense_rows rows, const double *weights, const double *splitters,
                     unsigned limbs, const int32_t *to, const int32_t *from, int64_t *sums);
    /* Rounds rows, which have no picks, to points. Returns the most that this has moved one that is
     * within the limit. */
    double (*quantise)(struct dense_rows rows, struct rounding rounding, struct points points);
    /* Adds up to 2^16 terms, exactly. It uses them up, and KERNEL_SPARE items after them. */
    void (*add_exactly)(double *terms, size_t count, struct exact *sum);

    /* --- A value for each centre (scores.h) --- */

    /* products[c] += factor * column[c], for `count` padded like a stride. */
    void (*add_scaled)(double *products, const double *column, double factor, size_t count);
    /* The same for several columns, in order. */
    void (*add_columns)(double *products, const struct scaled_column *columns, size_t column_count,
                        size_t count);
    /* Sets a sparse row's products with centres that are stored by column, `count` values apart,
     * adding in the row's order. Returns its sum of squares. */
    double (*multiply_sparse)(const struct table *rows, size_t row, const double *by_column,
                              size_t count, double *products);
    double (*dot)(const double *a, const double *b, size_t count);
    /* Turns dot products into norm + norms[c] - 2 products[c]. Returns whether any of these is
     * below `trusted` times norm + norms[c]. */
    bool (*expand)(double *products, const double *norms, double norm, double trusted,
                   size_t count);
    /* For `count` padded like a stride, with infinities. */
    struct ranking (*rank)(const double *values, size_t count);
    /* Multiplies, expands and ranks each of the rows, for a padded `count` of up to
     * FEW_CENTRES. A position is -1 where expand() would return true. */
    void (*nearest_of_few)(const struct table *rows, const double *by_column, size_t count,
                           const double *norms, double trusted, int32_t *positions, double *least);

    /* --- Bounds (bounds.h) --- */

    /* Lists the rows where a < b, and pads the list. Returns their number. */
    size_t (*select_less)(const int16_t *a, const int16_t *b, size_t count, pick_t *picks);
    /* sums = a + b + constant, at most BOUND_UNKNOWN. `b` may be NULL, and `sums` may be `a`. */
    void (*add_bounds)(const int16_t *a, const int16_t *b, int16_t constant, size_t count,
                       int16_t *sums);
    /* out[i] = table[keys[i]], for `count` padded to KERNEL_ROW_STEP. */
    void (*look_up)(const int16_t *table, const int32_t *keys, size_t count, int16_t *out);
    /* Lowers bounds by `drift`, to no less than 0, and folds them into `least`. */
    void (*loosen)(int16_t *bounds, int16_t drift, size_t count, int16_t *least);
    void (*loosen_by_age)(int16_t *bounds, const uint8_t *stamps, const struct aged_drifts *drifts,
                          size_t count, int16_t *least);

    /* --- Points (tile.h). A distance is rounded down, to within 0.004, and below BOUND_UNKNOWN.
     * Lists of picks are padded, and the other arrays are indexed by row. --- */

    /* One more than the distance to centre slots[row], or to the first if `slots` is NULL. These
     * centres hold -2 x their coordinates, padded with zeros to a multiple of KERNEL_SPARE. */
    void (*distance_above)(struct points rows, const pick_t *picks, size_t count,
                           struct points centres, const int32_t *slots, int16_t *distances);
    /* From every row of at most SHORT_POINT_WORDS to point slots[row], or to the first if `slots`
     * is NULL, up to a multiple of PANEL_LANES. */
    void (*short_distances)(struct points rows, size_t count, struct points centres,
                            const int32_t *slots, int16_t *distances);
    /* The dot product of each candidate's row with its slot's centre, padded in the same way. The
     * list's last is repeated to fill a multiple of 4. */
    void (*products)(struct points rows, const struct candidate *candidates, size_t count,
                     struct points centres, int32_t *products);
    /* The distance to the nearest centre in the panels but for own_slots[row]. */
    void (*nearest_other)(struct points rows, const pick_t *picks, size_t count,
                          struct panels panels, const int32_t *own_slots, int16_t *distances,
                          struct lookahead *lookahead);
    /* Lists one panel's centres, but for own_slots[row], that are nearer than reach[row]. Lowers
     * rest[row] to the distance of the nearest that is not. Returns the length of the list. */
    size_t (*within_reach)(struct points rows, const pick_t *picks, size_t count,
                           struct panels panel, const int32_t *own_slots, const int16_t *reach,
                           int16_t *rest, struct candidate *candidates);

    /* --- Strips of rows (sweep.h, shadows.h). These centres are as for distance_above(), and
     * padded to a multiple of SWEEP_CENTRES with zeros that have the worst score. --- */

    /* Every row against all of some centres. */
    void (*sweep)(struct points rows, struct points centres, size_t count, struct swept found);
    /* The same in half the time, but all distances are only lower bounds. May be NULL. */
    void (*sweep_bytes)(struct points rows, struct byte_centres centres, size_t count,
                        struct swept found);
    /* Rounds the shadows of `found.places` rows toward zero. It needs only that and the scratch. */
    void (*cast_shadows)(struct points rows, struct axes axes, struct points shadows,
                         struct swept found);

    /* --- Sketches (nibbles.h) --- */

    void (*sketch)(struct points rows, size_t count, size_t columns, uint32_t *lanes);
    /* A lower bound for each row, up to a multiple of PANEL_LANES. */
    void (*sketch_distances)(const uint32_t *lanes, size_t count, size_t words,
                             const struct sketch_seed *seed, int16_t *distances);
};

/* A build has only those of its processor family. */
extern const struct kernel kernel_portable, kernel_avx2, kernel_avx512, kernel_neon;

/* The kernels that this processor can run, best first, and then NULL. */
const struct kernel *kernel_supported(size_t index);

/* The best kernel, or the one that LLOYD_KERNEL names. */
const struct kernel *kernel_choose(struct error *error);
