/* A set of centres as lattice points, in panels for the tile and in groups of panels for bounds.
 *
 * A centre outside the lattice's ball is *far*, and stands at the nearest point of the ball. That
 * brings it no farther from any near row, so lower bounds on its distance hold and upper ones do
 * not. A roster borrows its lattice. */
#pragma once

#include "common/engine/centres.h"
#include "common/engine/screen/lattice.h"

struct roster {
    const struct lattice *lattice;
    size_t count, panels, groups;
    size_t group_slots; /* in each group but perhaps the last */
    double error;       /* the most that rounding has moved a centre */
    bool any_far;

    /* By centre: */
    struct points points, doubled; /* its point, and -2 x that, as distance_to_own() wants */
    int32_t *slots;
    bool *far;
    double *squared_errors;
    int16_t *drifts; /* how far its point went in the last roster_follow(), rounded up */

    /* By slot: */
    int32_t *ids;
    int32_t *groups_of;
    int16_t *panel_values;
    int32_t *panel_norms;

    int16_t *group_drifts;
};

/* Makes at most `most_groups`, of nearby centres if `arranged`. Call roster_follow() next. */
struct roster *roster_new(const struct lattice *lattice, const struct centres *centres,
                          size_t most_groups, bool arranged);
void roster_free(struct roster *roster);

/* Takes in the centres that have moved. */
void roster_follow(struct roster *roster, const struct centres *centres);

struct panels roster_panels(const struct roster *roster, size_t first, size_t count);
struct panels roster_group(const struct roster *roster, size_t group);
