#include "common/engine/search/screen/roster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/engine/search/grouping.h"

/* Remainders pay once a row is a few cache lines, and their products must fit an int32. */
#define LEAST_REMAINDER_COLUMNS 24
#define MOST_REMAINDER_COLUMNS ((size_t)1 << 18)
/* With fewer centres a ball saves too little, and with more columns it is too loose. */
#define LEAST_CENTRES_FOR_LEAVES 2048
#define MOST_COLUMNS_FOR_LEAVES 6

struct following {
    struct roster *roster;
    const struct centres *centres;
    double *scratch; /* a row of zeros, then a row for each thread */
};

/* A narrower panel has tighter bounds and wastes fewer lanes, but each visit to one has a fixed
 * cost, which only long rows make up for. */
static size_t choose_width(size_t columns, size_t count, struct roster_plan plan)
{
    static const struct {
        size_t width, columns_to_fit, columns_for_bounds;
    } narrower[] = {{4, 12, 384}, {8, 8, 128}};
    for (size_t i = 0; i < COUNT_OF(narrower); i++) {
        const size_t panels = divide_up(count, narrower[i].width);
        if (panels == 1 ? columns >= narrower[i].columns_to_fit
                        : plan.for_bounds && panels <= plan.most_groups &&
                              columns >= narrower[i].columns_for_bounds)
            return narrower[i].width;
    }
    return PANEL_LANES;
}

static struct panels panels_new(size_t centres, size_t width, size_t words)
{
    const size_t count = divide_up(centres, width), span = PANEL_LANES / width;
    const size_t steps = divide_up(words, span);
    int32_t *norms = alloc_cleared(count * PANEL_LANES, sizeof *norms);
    for (size_t slot = centres; slot < count * width; slot++)
        norms[slot * span] = SCORE_EXCLUDED;
    return (struct panels){.values =
                               alloc_cleared(count * steps * 2 * PANEL_LANES, sizeof(int16_t)),
                           .norms = norms,
                           .width = width,
                           .steps = steps,
                           .count = count};
}

struct roster *roster_new(const struct lattice *lattice, const struct centres *centres,
                          struct roster_plan plan)
{
    const size_t count = centres->count, columns = lattice->view->columns;
    const size_t padded_words = round_up(lattice->words, KERNEL_SPARE / 2);
    struct roster *roster = alloc_zeroed(1, sizeof *roster);
    roster->lattice = lattice;
    roster->count = count;
    roster->has_leaves = count >= LEAST_CENTRES_FOR_LEAVES && columns <= MOST_COLUMNS_FOR_LEAVES;
    roster->is_arranged = plan.arranged || roster->has_leaves;
    roster->entries = alloc_array(count, sizeof *roster->entries);
    roster->slots = alloc_array(count, sizeof *roster->slots);
    roster->points = points_new(round_up(count, KERNEL_ROW_STEP), lattice->words, 0);
    roster->doubled = points_new(count, padded_words, SCORE_EXCLUDED);
    if (count > 1 && columns >= LEAST_REMAINDER_COLUMNS && columns <= MOST_REMAINDER_COLUMNS)
        roster->remainders = points_new(count, padded_words, 0);
    roster->drifts = alloc_array(count, sizeof *roster->drifts);
    roster->panels = panels_new(count, choose_width(columns, count, plan), lattice->words);
    roster->group_panels = divide_up(roster->panels.count, plan.most_groups);
    roster->groups = divide_up(roster->panels.count, roster->group_panels);
    roster->group_drifts = alloc_array(roster->groups, sizeof *roster->group_drifts);

    const size_t group_size = roster_group_size(roster);
    const size_t run = roster->is_arranged ? group_size : count;
    int32_t *order = grouping_order(centres, run, roster->has_leaves ? run / GROUP_LEAVES : run);
    for (size_t slot = 0; slot < count; slot++) {
        roster->entries[slot] =
            (struct roster_entry){.id = order[slot], .group = (int32_t)(slot / group_size)};
        roster->slots[order[slot]] = (int32_t)slot;
    }
    free(order);
    return roster;
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    points_free(roster->points);
    points_free(roster->doubled);
    points_free(roster->remainders);
    free(roster->entries);
    free(roster->slots);
    free(roster->drifts);
    free((void *)roster->panels.values);
    free((void *)roster->panels.norms);
    free(roster->group_drifts);
    free(roster);
}

/* Rounds a centre into its row of `doubled`, which has room for the kernel to write past it. */
static void round_centre(const struct following *following, size_t slot, unsigned thread)
{
    const struct roster *roster = following->roster;
    const struct lattice *lattice = roster->lattice;
    const struct kernel *kernel = lattice->view->engine.kernel;
    const size_t stride = lattice->view->stride;
    struct roster_entry *entry = &roster->entries[slot];
    const double *zeros = following->scratch;
    double *offset = following->scratch + (1 + thread) * stride, norm = 0;
    memcpy(offset, following->centres->dense + (size_t)entry->id * stride, stride * sizeof *offset);
    kernel->add_scaled(offset, lattice->origin, -1, stride);
    kernel->distances_to_all(offset, stride, FOLD_SQUARES, zeros, 1, &norm);

    const double scale = MIN(lattice->radius / sqrt(norm), lattice->scale);
    const struct dense_rows row = {VALUE_F64, offset, stride, .count = 1};
    const struct points point = points_from(roster->doubled, slot);
    entry->far = scale < lattice->scale;
    entry->length = sqrt(norm) * scale;
    entry->norm = entry->length * entry->length;
    entry->error =
        kernel->quantise(row, (struct rounding){zeros, .scale = scale, INT32_MAX}, point);
    if (!roster->remainders.values)
        return;
    for (size_t j = 0; j < stride; j++)
        offset[j] = offset[j] * scale - point.values[j];
    kernel->quantise(row, (struct rounding){zeros, .scale = REMAINDER_SCALE},
                     points_from(roster->remainders, slot));
}

static void place_centre(struct roster *roster, size_t slot)
{
    const struct panels panel = panels_slice(roster->panels, slot / roster->panels.width, 1);
    const size_t span = PANEL_LANES / panel.width, lane = slot % panel.width * span;
    const size_t words = roster->points.words;
    int16_t *restrict point = points_from(roster->points, slot).values;
    int16_t *restrict doubled = points_from(roster->doubled, slot).values;
    roster->drifts[slot] = (int16_t)points_apart(doubled, point, 2 * words);
    for (size_t j = 0; j < 2 * words; j++) {
        point[j] = doubled[j];
        doubled[j] = (int16_t)(-2 * doubled[j]);
    }
    int32_t *lanes = (int32_t *)panel.values + lane;
    for (size_t step = 0; step < panel.steps; step++)
        for (size_t w = 0; w < span; w++)
            memcpy(lanes + step * PANEL_LANES + w, doubled + 2 * (step * span + w), sizeof *lanes);
    ((int32_t *)panel.norms)[lane] = roster->points.norms[slot] = roster->doubled.norms[slot];
}

static void follow_panel(void *context, size_t panel, unsigned thread)
{
    const struct following *following = context;
    struct roster *roster = following->roster;
    const size_t width = roster->panels.width;
    for (size_t slot = panel * width; slot < MIN((panel + 1) * width, roster->count); slot++) {
        roster->drifts[slot] = 0;
        if (!roster->has_followed || following->centres->moved[roster->entries[slot].id]) {
            round_centre(following, slot, thread);
            place_centre(roster, slot);
        }
    }
}

void roster_follow(struct roster *roster, const struct centres *centres)
{
    const struct view *view = roster->lattice->view;
    struct following following = {roster, centres,
                                  alloc_cleared(1 + view->threads, view->stride * sizeof(double))};
    pool_for(view->engine.pool, roster->panels.count, follow_panel, &following);
    free(following.scratch);
    roster->has_followed = true;

    roster->error = 0;
    roster->any_far = false;
    memset(roster->group_drifts, 0, roster->groups * sizeof *roster->group_drifts);
    for (size_t slot = 0; slot < roster->count; slot++) {
        const struct roster_entry *entry = &roster->entries[slot];
        int16_t *group_drift = &roster->group_drifts[entry->group];
        *group_drift = (int16_t)MAX(roster->drifts[slot], *group_drift);
        roster->error = MAX(entry->error, roster->error);
        roster->any_far |= entry->far;
        if (entry->far)
            roster->drifts[slot] = BOUND_UNKNOWN;
    }
}
