#include "worker/scene.h"

#include <float.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/view/census.h"
#include "common/exact/random.h"
#include "common/wire/views.h"

struct scene *scene_new(const struct engine *engine, struct shard *stored, size_t count)
{
    struct scene *scene = alloc_zeroed(1, sizeof *scene);
    *scene = (struct scene){.engine = engine,
                            .stored = stored,
                            .shard_count = count,
                            .seen = alloc_zeroed(count, sizeof *scene->seen),
                            .counts = alloc_zeroed(count, sizeof *scene->counts),
                            .first_places = alloc_zeroed(count + 1, sizeof *scene->first_places)};
    for (size_t s = 0; s < count; s++)
        scene->first_places[s + 1] =
            scene->first_places[s] + round_up(stored[s].rows.rows, KERNEL_ROW_STEP);
    return scene;
}

static void drop_view(struct scene *scene)
{
    view_free(scene->view);
    scene->view = NULL;
    for (size_t s = 0; s < scene->shard_count; s++) {
        free((void *)scene->seen[s].kept);
        scene->seen[s] = scene->stored[s];
    }
}

void scene_free(struct scene *scene)
{
    if (!scene)
        return;
    drop_view(scene);
    table_free(&scene->weights);
    free(scene->stored);
    free(scene->seen);
    free(scene->counts);
    free(scene->first_places);
    free(scene->has_gap);
    free(scene->inverse_lengths);
    free(scene->column_weights);
    free(scene);
}

/* --- Learning about the rows --- */

static size_t all_places(const struct scene *scene)
{
    return scene->first_places[scene->shard_count];
}

static bool find_gaps(struct scene *scene, struct lens lens)
{
    const struct treatment as_stored = {.lens = {lens.columns, lens.sources}};
    struct view *view = view_new(scene->engine, scene->stored, scene->shard_count, &as_stored);
    scene->has_gap = alloc_array(all_places(scene), sizeof *scene->has_gap);
    const bool finished = census_gaps(view, scene->has_gap, &scene->gaps);
    view_free(view);
    return finished;
}

static bool find_lengths(struct scene *scene, const struct treatment *treatment)
{
    struct view *view = view_new(scene->engine, scene->stored, scene->shard_count, treatment);
    scene->inverse_lengths = alloc_array(all_places(scene), sizeof *scene->inverse_lengths);
    const bool finished =
        census_inverse_lengths(view, scene->inverse_lengths, &scene->flawed_lengths);
    view_free(view);
    return finished;
}

static void take_weights_from(struct scene *scene, size_t column)
{
    scene->column_weights = alloc_array(all_places(scene), sizeof *scene->column_weights);
    for (size_t s = 0; s < scene->shard_count; s++) {
        const struct table *rows = &scene->stored[s].rows;
        double *weights = scene->column_weights + scene->first_places[s];
        for (size_t r = 0; r < rows->rows; r++)
            weights[r] = value_at(rows->type, rows->values, r * rows->columns + column);
        scene->stored[s].weights = scene->seen[s].weights = weights;
    }
}

static bool is_skipped(const struct scene *scene, size_t shard, size_t row)
{
    const size_t place = scene->first_places[shard] + row;
    const double *weights = scene->stored[shard].weights;
    return scene->skips && (scene->has_gap[place] || (weights && isnan(weights[row])) ||
                            (scene->flawed_lengths && isinf(scene->inverse_lengths[place])));
}

static bool counts(const struct scene *scene, size_t shard, size_t row)
{
    const double *weights = scene->stored[shard].weights;
    return !is_skipped(scene, shard, row) && (!weights || weights[row] > 0);
}

/* The row has no length, so one of its values is the cause, if only by being the largest. */
static struct bad_value blame_a_value(const struct shard *shard, size_t row, struct lens lens)
{
    const struct row values = table_row(&shard->rows, row);
    struct bad_value bad = {FLAW_VALUE, shard->offset + row, 0, 0};
    for (size_t i = 0; !isnan(bad.value) && i < (lens.sources ? lens.columns : values.count); i++) {
        const double value =
            value_at(shard->rows.type, values.values, lens.sources ? lens.sources[i] : i);
        if (isnan(value) ? !lens.fills : fabs(value) > fabs(bad.value))
            bad = (struct bad_value){FLAW_VALUE, bad.row, values.indices ? values.indices[i] : i,
                                     value};
    }
    return bad;
}

static struct bad_value find_flaw(const struct scene *scene, size_t s, size_t row, struct lens lens)
{
    const struct shard *shard = &scene->stored[s];
    const double weight = shard->weights ? shard->weights[row] : 1;
    const double inverse =
        scene->flawed_lengths ? scene->inverse_lengths[scene->first_places[s] + row] : 1;
    if (!(weight >= 0 && weight <= DBL_MAX))
        return (struct bad_value){FLAW_WEIGHT, shard->offset + row, 0, weight};
    if (isinf(inverse))
        return (struct bad_value){FLAW_NO_DIRECTION, shard->offset + row, 0, 0};
    return isnan(inverse) ? blame_a_value(shard, row, lens) : (struct bad_value){0};
}

/* Surveys them on all threads, if that is all there is to do. */
static bool weights_are_positive(struct scene *scene, const struct shard *shard)
{
    const struct shard column = {.rows =
                                     table_over(VALUE_F64, shard->rows.rows, 1, shard->weights)};
    struct view *view = view_new(scene->engine, &column, 1, NULL);
    struct table survey;
    struct bad_value bad;
    const bool are_positive = survey_run(view, DBL_MAX, &survey, &bad) && !bad.found &&
                              survey_at(&survey, SURVEY_LEAST, 0) > 0;
    if (are_positive)
        survey_merge(&scene->weights, &survey);
    table_free(&survey);
    view_free(view);
    return are_positive;
}

static void count_rows(struct scene *scene, struct lens lens)
{
    table_free(&scene->weights);
    scene->weights = survey_new(1);
    scene->bad = (struct bad_value){0};
    for (size_t s = 0; s < scene->shard_count; s++) {
        const struct shard *shard = &scene->stored[s];
        const bool all_alike = !scene->flawed_lengths && !scene->gaps &&
                               (!shard->weights || weights_are_positive(scene, shard));
        struct row_counts found = {0};
        for (size_t r = 0; !all_alike && r < shard->rows.rows; r++) {
            if (is_skipped(scene, s, r))
                continue;
            if (!scene->bad.found)
                scene->bad = find_flaw(scene, s, r, lens);
            found.labelled++;
            found.counting += counts(scene, s, r);
            if (shard->weights && shard->weights[r] > 0)
                survey_include(&scene->weights, 0, shard->weights[r]);
        }
        scene->counts[s] =
            all_alike ? (struct row_counts){shard->rows.rows, shard->rows.rows} : found;
    }
}

static bool learn(struct scene *scene, const Lloyd__View *view, const struct treatment *treatment)
{
    const bool first = scene->weights.rows == 0;
    const bool needs_lengths = treatment->metric->unit && !scene->inverse_lengths;
    if (first && view->weights_column)
        take_weights_from(scene, view->weights_column - 1);
    if (first && view->missing != LLOYD__VIEW__MISSING__REFUSE) {
        scene->skips = view->missing == LLOYD__VIEW__MISSING__SKIP;
        if (!find_gaps(scene, treatment->lens))
            return false;
    }
    if (needs_lengths && !find_lengths(scene, treatment))
        return false;
    if (first || needs_lengths)
        count_rows(scene, treatment->lens);
    return true;
}

/* --- Choosing rows --- */

static bool is_drawn(const uint64_t *drawn, uint64_t number)
{
    return drawn[number / 64] >> number % 64 & 1;
}

static void keep_labelled(struct scene *scene, size_t s)
{
    struct shard *shard = &scene->seen[s];
    if (scene->counts[s].labelled == shard->rows.rows)
        return;
    size_t *kept = alloc_array(scene->counts[s].labelled, sizeof *kept);
    for (size_t r = 0; r < shard->rows.rows; r++)
        if (!is_skipped(scene, s, r))
            kept[shard->kept_count++] = r;
    shard->kept = kept;
}

/* `number` is the shard's first among all the rows that count. `drawn` may be NULL. */
static void keep_counting(struct scene *scene, size_t s, uint64_t number, const uint64_t *drawn)
{
    struct shard *shard = &scene->seen[s];
    if (!drawn && scene->counts[s].counting == shard->rows.rows)
        return;
    size_t *kept = alloc_array(scene->counts[s].counting, sizeof *kept);
    const bool all_count = scene->counts[s].counting == shard->rows.rows;
    size_t count = 0;
    for (size_t r = 0; r < shard->rows.rows; r++) {
        if (all_count && drawn &&
            drawn[number / 64] >> number % 64 == 0) { /* none left in that word */
            r += 63 - number % 64;
            number += 64 - number % 64;
        } else if (counts(scene, s, r) && (!drawn || is_drawn(drawn, number++))) {
            kept[count++] = r;
        }
    }
    shard->kept_count = count;
    shard->kept = kept;
}

static uint64_t count_drawn(const uint64_t *drawn, uint64_t first, uint64_t end)
{
    uint64_t count = 0;
    for (uint64_t word = first / 64; word < divide_up(end, 64); word++)
        for (uint64_t bits = drawn[word]; bits; bits &= bits - 1) {
            const uint64_t number = 64 * word + (uint64_t)__builtin_ctzll(bits);
            count += number >= first && number < end;
        }
    return count;
}

static bool keep_training(struct scene *scene, const Lloyd__Sight__Training *training)
{
    uint64_t total = 0;
    for (size_t i = 0; i < training->n_rows; i++)
        total += MIN(training->rows[i], GRID_MAX_ROWS);
    if (training->n_rows != training->n_shards || total > GRID_MAX_ROWS || training->sample > total)
        return false;
    uint64_t *drawn =
        training->sample
            ? random_subset((struct random_stream){training->seed, RANDOM_TRAINING_ROWS}, total,
                            training->sample)
            : NULL;
    size_t s = 0;
    for (uint64_t i = 0, number = 0, offset = 0; i < training->n_rows && s < scene->shard_count;
         i++) {
        const uint64_t rows = MIN(training->rows[i], GRID_MAX_ROWS);
        if (training->shards[i] == scene->stored[s].offset && rows == scene->counts[s].counting) {
            scene->seen[s].offset = offset;
            keep_counting(scene, s++, number, drawn);
        }
        offset += drawn ? count_drawn(drawn, number, number + rows) : rows;
        number += rows;
    }
    free(drawn);
    return s == scene->shard_count;
}

static bool choose_rows(struct scene *scene, const Lloyd__Sight *sight, bool unit)
{
    for (size_t s = 0; s < scene->shard_count; s++) {
        scene->seen[s].inverse_lengths =
            unit ? scene->inverse_lengths + scene->first_places[s] : NULL;
        if (!sight->training)
            keep_labelled(scene, s);
    }
    return !sight->training || keep_training(scene, sight->training);
}

static bool look_with(struct scene *scene, const Lloyd__Sight *sight,
                      const struct treatment *treatment, struct error *error)
{
    if (!learn(scene, sight->view, treatment))
        return error_set(error, ERROR_FAILED, "the step was abandoned");
    if (!choose_rows(scene, sight, treatment->metric->unit))
        return error_set(error, ERROR_FAILED, "the master counts other rows in its shards");
    scene->view = view_new(scene->engine, scene->seen, scene->shard_count, treatment);
    scene->version = sight->version;
    return true;
}

bool scene_look(struct scene *scene, const Lloyd__Sight *sight, struct error *error)
{
    drop_view(scene);
    struct arena arena = {0};
    struct treatment treatment;
    const bool seen =
        wire_read_sight(sight, table_shape(&scene->stored[0].rows), &treatment, &arena, error) &&
        look_with(scene, sight, &treatment, error);
    arena_free(&arena);
    return seen;
}

uint64_t scene_dataset_row(const struct scene *scene, uint64_t row)
{
    size_t s = 0;
    while (row - scene->seen[s].offset >= shard_rows(&scene->seen[s]))
        s++;
    const size_t place = row - scene->seen[s].offset;
    return scene->stored[s].offset + (scene->seen[s].kept ? scene->seen[s].kept[place] : place);
}
