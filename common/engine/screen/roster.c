#include "common/engine/screen/roster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/screen/grouping.h"

struct following {
    struct roster *roster;
    const struct centres *centres;
    double *scratch; /* a row of zeros, then a row for each thread */
};

static struct points points_new(size_t count, size_t words)
{
    return (struct points){alloc_cleared(count * 2 * words + KERNEL_SPARE, sizeof(int16_t)),
                           alloc_cleared(count, sizeof(int32_t)), words};
}

struct roster *roster_new(const struct lattice *lattice, const struct centres *centres,
                          size_t most_groups, bool arranged)
{
    const size_t count = centres->count, panels = divide_up(count, PANEL_WIDTH);
    const size_t group_panels = divide_up(panels, most_groups), slots = panels * PANEL_WIDTH;
    struct roster *roster = alloc_zeroed(1, sizeof *roster);
    *roster = (struct roster){
        .lattice = lattice,
        .count = count,
        .panels = panels,
        .groups = divide_up(panels, group_panels),
        .group_slots = group_panels * PANEL_WIDTH,
        .points = points_new(count, lattice->words),
        .doubled = points_new(count, round_up(lattice->words, KERNEL_SPARE / 2)),
        .slots = alloc_array(count, sizeof *roster->slots),
        .far = alloc_array(count, sizeof *roster->far),
        .squared_errors = alloc_array(count, sizeof *roster->squared_errors),
        .drifts = alloc_array(count, sizeof *roster->drifts),
        .ids = alloc_array(count, sizeof *roster->ids),
        .groups_of = alloc_array(count, sizeof *roster->groups_of),
        .panel_values = alloc_cleared(slots, 2 * lattice->words * sizeof *roster->panel_values),
        .panel_norms = alloc_array(slots, sizeof *roster->panel_norms),
        .group_drifts = alloc_array(panels, sizeof *roster->group_drifts),
    };
    for (size_t slot = 0; slot < count; slot++) {
        roster->ids[slot] = (int32_t)slot;
        roster->groups_of[slot] = (int32_t)(slot / roster->group_slots);
    }
    if (arranged)
        grouping_arrange(centres, roster->group_slots, roster->ids);
    for (size_t slot = 0; slot < count; slot++)
        roster->slots[roster->ids[slot]] = (int32_t)slot;
    for (size_t slot = count; slot < slots; slot++)
        roster->panel_norms[slot] = SCORE_EXCLUDED;
    return roster;
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    void *const arrays[] = {roster->points.values,  roster->points.norms, roster->doubled.values,
                            roster->doubled.norms,  roster->slots,        roster->far,
                            roster->squared_errors, roster->drifts,       roster->ids,
                            roster->groups_of,      roster->panel_values, roster->panel_norms,
                            roster->group_drifts};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    free(roster);
}

/* Rounds a centre into its row of `doubled`, which has room for the kernel to write past it. */
static void round_centre(const struct following *following, size_t id, unsigned thread)
{
    struct roster *roster = following->roster;
    const struct lattice *lattice = roster->lattice;
    const struct kernel *kernel = lattice->view->engine.kernel;
    const size_t stride = lattice->view->stride;
    const double *zeros = following->scratch;
    double *offset = following->scratch + (1 + thread) * stride, norm = 0;
    memcpy(offset, following->centres->dense + id * stride, stride * sizeof *offset);
    kernel->add_scaled(offset, lattice->origin, -1, stride);
    kernel->distances_to_all(offset, stride, zeros, 1, &norm);

    const double fitting = lattice->radius / sqrt(norm);
    const struct points point = {roster->doubled.values + id * 2 * roster->doubled.words,
                                 &roster->doubled.norms[id], roster->doubled.words};
    roster->far[id] = fitting < lattice->scale;
    roster->squared_errors[id] =
        kernel->quantise(offset, 1, stride, zeros, MIN(fitting, lattice->scale), INFINITY, point);
}

static void place_centre(struct roster *roster, size_t id)
{
    const size_t words = roster->points.words, slot = (size_t)roster->slots[id];
    int16_t *point = roster->points.values + id * 2 * words;
    int16_t *doubled = roster->doubled.values + id * 2 * roster->doubled.words;
    int16_t *lane =
        roster->panel_values + 2 * (slot - slot % PANEL_WIDTH) * words + 2 * (slot % PANEL_WIDTH);
    int32_t squared_drift = 0;
    for (size_t j = 0; j < 2 * words; j++) {
        squared_drift += (doubled[j] - point[j]) * (doubled[j] - point[j]);
        point[j] = doubled[j];
        doubled[j] = (int16_t)(-2 * point[j]);
    }
    for (size_t w = 0; w < words; w++)
        memcpy(lane + 2 * w * PANEL_WIDTH, doubled + 2 * w, 2 * sizeof *lane);
    roster->panel_norms[slot] = roster->points.norms[id] = roster->doubled.norms[id];
    roster->drifts[id] = (int16_t)ceil(sqrt(squared_drift));
}

static void follow_panel(void *context, size_t panel, unsigned thread)
{
    const struct following *following = context;
    struct roster *roster = following->roster;
    for (size_t slot = panel * PANEL_WIDTH; slot < MIN((panel + 1) * PANEL_WIDTH, roster->count);
         slot++) {
        const size_t id = (size_t)roster->ids[slot];
        roster->drifts[id] = 0;
        if (following->centres->moved[id]) {
            round_centre(following, id, thread);
            place_centre(roster, id);
        }
    }
}

void roster_follow(struct roster *roster, const struct centres *centres)
{
    const struct view *view = roster->lattice->view;
    struct following following = {roster, centres,
                                  alloc_cleared(1 + view->threads, view->stride * sizeof(double))};
    pool_for(view->engine.pool, roster->panels, follow_panel, &following);
    free(following.scratch);

    double squared_error = 0;
    roster->any_far = false;
    memset(roster->group_drifts, 0, roster->groups * sizeof *roster->group_drifts);
    for (size_t id = 0; id < roster->count; id++) {
        int16_t *group_drift = &roster->group_drifts[roster->groups_of[roster->slots[id]]];
        *group_drift = MAX(roster->drifts[id], *group_drift);
        squared_error = MAX(roster->squared_errors[id], squared_error);
        roster->any_far |= roster->far[id];
        if (roster->far[id])
            roster->drifts[id] = BOUND_UNKNOWN;
    }
    roster->error = sqrt(squared_error);
}

struct panels roster_panels(const struct roster *roster, size_t first, size_t count)
{
    const size_t slot = first * PANEL_WIDTH;
    return (struct panels){roster->panel_values + slot * 2 * roster->points.words,
                           roster->panel_norms + slot, count, (int32_t)slot};
}

struct panels roster_group(const struct roster *roster, size_t group)
{
    const size_t each = roster->group_slots / PANEL_WIDTH;
    return roster_panels(roster, group * each, MIN(each, roster->panels - group * each));
}
