/* Every kernel gives the portable one's bits. Whole fits cannot show that for bounds, since one
 * that is merely too cautious changes no result. Each loop index is a seed. */
#include <math.h>
#include <string.h>

#include "common/base/numbers.h"
#include "tests/emulated/kernels.h"
#include "tests/sim/data.h"
#include "tests/unit/suite.h"

enum {
    SEEDS = 200,
    ROWS = 160, /* a multiple of KERNEL_ROW_STEP */
    WORDS = 48, /* a multiple of KERNEL_SPARE / 2 */
    CENTRES = 48,
    LIST = ROWS + KERNEL_SPARE,
    LARGEST_COORDINATE = 1600 /* keeps a point of WORDS within POINT_RADIUS */
};

/* What the loops write. */
struct results {
    int16_t sums[ROWS], loosened[ROWS], aged[ROWS], least[ROWS];
    pick_t selected[LIST];
    int16_t above[ROWS], above_first[ROWS], near[ROWS], other[ROWS], rest[ROWS], sketched[ROWS];
    int32_t candidates[ROWS * PANEL_LANES + 1][3]; /* a struct would have padding */
    uint32_t sketches[ROWS * (SKETCH_HEADER_WORDS + WORDS / 4)];
};

static void fill(dice_t *dice, int16_t *values, size_t count, int least, int most)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (int16_t)(least + (int)roll(dice, (uint64_t)most - least + 1));
}

static void run_bounds(const struct kernel *kernel, dice_t *dice, struct results *out)
{
    int16_t a[ROWS], b[ROWS];
    uint8_t stamps[ROWS];
    const int most = roll(dice, 2) ? BOUND_UNKNOWN : 3;
    struct aged_drifts drifts = {.unit = (int16_t)roll(dice, 100)};
    fill(dice, a, ROWS, 0, most);
    fill(dice, b, ROWS, 0, most);
    for (size_t i = 0; i < ROWS; i++) {
        stamps[i] = (uint8_t)roll(dice, STAMPS);
        drifts.units[i % STAMPS] = (uint8_t)roll(dice, 256);
        out->loosened[i] = out->aged[i] = a[i];
        out->least[i] = b[i];
    }
    kernel->select_less(a, b, 1 + roll(dice, ROWS), out->selected);
    kernel->add_bounds(a, roll(dice, 2) ? b : NULL, (int16_t)roll(dice, 999), ROWS, out->sums);
    kernel->loosen(out->loosened, (int16_t)roll(dice, 999), ROWS, out->least);
    kernel->loosen_by_age(out->aged, stamps, &drifts, ROWS, out->least);
}

/* The first `words` of each point are random, times `factor`. The norms are without it. */
static void fill_points(dice_t *dice, struct points points, size_t count, size_t words, int factor)
{
    for (size_t i = 0; i < count; i++) {
        int16_t *point = points_from(points, i).values;
        fill(dice, point, 2 * words, -LARGEST_COORDINATE, LARGEST_COORDINATE);
        for (size_t j = 0; j < 2 * words; j++) {
            points.norms[i] += point[j] * point[j];
            point[j] = (int16_t)(factor * point[j]);
        }
    }
}

static void run_panels(const struct kernel *kernel, dice_t *dice, struct points rows,
                       const pick_t *picks, size_t count, struct points centres,
                       const int32_t *slots, struct results *out)
{
    int16_t values[CENTRES * 2 * WORDS], reach[ROWS];
    int32_t norms[CENTRES * 4] = {0};
    const size_t span = (size_t)1 << roll(dice, 3), width = PANEL_LANES / span;
    struct panels panels = {values, norms, width, divide_up(rows.words, span), 1 + roll(dice, 3),
                            0};
    for (size_t slot = 0; slot < panels.count * width; slot++) {
        norms[slot * span] = centres.norms[slot];
        for (size_t step = 0; step < panels.steps; step++)
            memcpy(values +
                       2 * span * ((slot / width * panels.steps + step) * width + slot % width),
                   points_from(centres, slot).values + 2 * span * step, span * sizeof(int32_t));
    }
    kernel->nearest_other(rows, picks, count, panels, slots, out->other, &(struct lookahead){0});

    fill(dice, reach, ROWS, 0, (int)(2 * LARGEST_COORDINATE * sqrt((double)rows.words)));
    fill(dice, out->rest, ROWS, 0, BOUND_UNKNOWN);
    panels.count = 1;
    struct candidate listed[COUNT_OF(out->candidates)];
    const size_t length =
        kernel->within_reach(rows, picks, count, panels, slots, reach, out->rest, listed);
    for (size_t i = 0; i < length; i++) {
        out->candidates[i][0] = listed[i].row;
        out->candidates[i][1] = listed[i].slot;
        out->candidates[i][2] = listed[i].score;
    }
}

static void run_sketches(const struct kernel *kernel, dice_t *dice, struct points rows,
                         struct results *out)
{
    int8_t values[2 * WORDS];
    struct sketch_seed seed = {values, .step = 12.5F, .norm = 1e5F, .error = 7, .per_part = 0.1F};
    const size_t columns = 2 * rows.words - roll(dice, 2), words = divide_up(columns, 8);
    for (size_t j = 0; j < 8 * words; j++) {
        values[j] = (int8_t)((int)roll(dice, 255) - INT8_MAX);
        seed.total += values[j];
    }
    kernel->sketch(rows, ROWS, columns, out->sketches);
    kernel->sketch_distances(out->sketches, ROWS, words, &seed, out->sketched);
}

static void run_points(const struct kernel *kernel, dice_t *dice, struct results *out)
{
    int16_t row_values[ROWS * 2 * WORDS + KERNEL_SPARE] = {0};
    int16_t centre_values[CENTRES * 2 * WORDS] = {0};
    int32_t row_norms[ROWS] = {0}, centre_norms[CENTRES] = {0}, slots[ROWS];
    const struct points rows = {row_values, row_norms, 1 + roll(dice, roll(dice, 4) ? WORDS : 2)};
    const struct points centres = {centre_values, centre_norms, WORDS};
    fill_points(dice, rows, ROWS, rows.words, 1);
    fill_points(dice, centres, CENTRES, rows.words, -2);

    pick_t picks[LIST];
    size_t count = 0;
    for (size_t row = 0; row < ROWS; row++) {
        slots[row] = (int32_t)roll(dice, CENTRES);
        if (roll(dice, 8))
            picks[count++] = (pick_t)row;
    }
    picks_pad(picks, count);

    kernel->distance_above(rows, picks, count, centres, slots, out->above);
    kernel->distance_above(rows, picks, count, centres, NULL, out->above_first);
    if (rows.words <= SHORT_POINT_WORDS)
        kernel->short_distances(rows, ROWS, rows, slots, out->near);
    run_panels(kernel, dice, rows, picks, count, centres, slots, out);
    run_sketches(kernel, dice, rows, out);
}

static void run_all(const struct kernel *kernel, int seed, struct results *out)
{
    dice_t dice = (dice_t)seed << 32;
    memset(out, 0, sizeof *out);
    run_bounds(kernel, &dice, out);
    run_points(kernel, &dice, out);
}

#define ASSERT_SAME(field)                                                                         \
    ck_assert_msg(memcmp(found.field, expected.field, sizeof found.field) == 0, "%s: " #field,     \
                  tested_kernel(i)->name)

START_TEST(bounds_and_points_match_the_portable_kernel_s)
{
    static struct results expected, found;
    run_all(&kernel_portable, _i, &expected);
    for (size_t i = 0; tested_kernel(i) != &kernel_portable; i++) {
        run_all(tested_kernel(i), _i, &found);
        ASSERT_SAME(selected);
        ASSERT_SAME(sums);
        ASSERT_SAME(loosened);
        ASSERT_SAME(aged);
        ASSERT_SAME(least);
        ASSERT_SAME(above);
        ASSERT_SAME(above_first);
        ASSERT_SAME(near);
        ASSERT_SAME(other);
        ASSERT_SAME(rest);
        ASSERT_SAME(candidates);
        ASSERT_SAME(sketches);
        ASSERT_SAME(sketched);
    }
}
END_TEST

/* --- Rows abreast --- */

enum {
    MOST_COLUMNS = 3 * KERNEL_LANES,
    FLOAT_CENTRES = 3 * SWEEP_CENTRES
};

/* Small whole numbers, in which floats are exact too, and ties are common. */
struct whole_scene {
    size_t columns;
    double rows[ROWS * MOST_COLUMNS], centres[FLOAT_CENTRES * MOST_COLUMNS];
    float float_centres[FLOAT_CENTRES * (MOST_COLUMNS + 1)];
};

static void set_whole_scene(dice_t *dice, size_t columns, struct whole_scene *scene)
{
    *scene = (struct whole_scene){.columns = columns};
    for (size_t i = 0; i < ROWS * columns; i++)
        scene->rows[i] = (double)roll(dice, 9);
    for (size_t c = 0; c < FLOAT_CENTRES; c++) {
        float *out =
            scene->float_centres + (c - c % SWEEP_CENTRES) * (columns + 1) + c % SWEEP_CENTRES;
        for (size_t j = 0; j < columns; j++) {
            const float value = (float)roll(dice, 9);
            scene->centres[c * round_up(columns, KERNEL_LANES) + j] = value;
            out[(j + 1) * SWEEP_CENTRES] = -2 * value;
            *out += value * value;
        }
    }
}

static struct ranking rank_plainly(const struct whole_scene *scene, size_t r)
{
    const size_t stride = round_up(scene->columns, KERNEL_LANES);
    double row[MOST_COLUMNS] = {0}, distances[2 * KERNEL_LANES];
    memcpy(row, scene->rows + r * scene->columns, scene->columns * sizeof *row);
    kernel_portable.distances_to_all(row, stride, FOLD_SQUARES, scene->centres, FLOAT_CENTRES,
                                     distances);
    for (size_t c = FLOAT_CENTRES; c < COUNT_OF(distances); c++)
        distances[c] = INFINITY;
    return kernel_portable.rank(distances, COUNT_OF(distances));
}

/* Floats that left every row in doubt would pass any test of results. */
START_TEST(rows_abreast_find_the_nearest_and_doubt_only_ties)
{
    static const double origin[MOST_COLUMNS];
    static struct whole_scene scene;
    static double values[ROWS * MOST_COLUMNS];
    static float floats[ROWS * (MOST_COLUMNS + 1)];
    const size_t columns = (size_t)_i;
    set_whole_scene(&(dice_t){(dice_t)_i << 32}, columns, &scene);
    const struct abreast abreast = {values, ROWS, columns};
    const struct float_centres centres = {scene.float_centres, FLOAT_CENTRES, columns,
                                          .per_score = 1 + 0x1p-13f};
    for (size_t i = 0; tested_kernel(i); i++) {
        const struct kernel *kernel = tested_kernel(i);
        int32_t in_doubles[ROWS], in_floats[ROWS];
        double least[ROWS];
        memset(values, 0, sizeof values);
        memset(floats, 0, sizeof floats);
        kernel->set_abreast((struct dense_rows){VALUE_F64, scene.rows, columns, .count = ROWS}, 0,
                            abreast);
        kernel->nearest_abreast(abreast, scene.centres, FLOAT_CENTRES, in_doubles, least);
        kernel->narrow_abreast(abreast, origin, 1, floats);
        kernel->nearest_in_floats(floats, ROWS, centres, in_floats);
        for (size_t r = 0; r < ROWS; r++) {
            const struct ranking expected = rank_plainly(&scene, r);
            const int32_t nearest = (int32_t)expected.position;
            if (in_doubles[r] != nearest || least[r] != expected.least ||
                (expected.second == expected.least ? in_floats[r] >= 0 : in_floats[r] != nearest))
                ck_abort_msg("%s, row %zu", kernel->name, r);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bounds_and_points_match_the_portable_kernel_s, 0, SEEDS);
    tcase_add_loop_test(tests, rows_abreast_find_the_nearest_and_doubt_only_ties, 1,
                        MOST_COLUMNS + 1);
}
