/* A set of centres as lattice points, in panels for the tile and in groups of panels for bounds.
 * Everything in it is by *slot*: a centre's place in the panels.
 *
 * A centre outside the lattice's ball is *far*, and stands at the nearest point of the ball. That
 * brings it no farther from any near row, so lower bounds on its distance hold and upper ones do
 * not. A roster borrows its lattice. */
#pragma once

#include "common/base/numbers.h"
#include "common/engine/search/screen/lattice.h"
#include "common/engine/search/screen/points.h"
#include "common/engine/view/centres.h"

#define NO_SLOT (-1)
#define GROUP_LEAVES SWEEP_CENTRES

/* What rounding took off a centre is kept in these parts of a lattice unit. */
#define REMAINDER_SCALE 256

struct roster_entry {
    int32_t id;
    int32_t group;
    bool far;
    double error;        /* of its rounding */
    double norm, length; /* of the centre before it was rounded: squared, and not */
};

struct roster {
    const struct lattice *lattice;
    size_t count;
    struct roster_entry *entries;
    int32_t *slots;           /* by id */
    struct points points;     /* padded as a block's rows are */
    struct points doubled;    /* -2 x the points, padded for distance_above() */
    struct points remainders; /* padded alike; no values if the rows are too narrow to gain */
    int16_t *drifts;          /* in the last roster_follow(), rounded up; unknown if it is far */
    double error;             /* the most that rounding has moved a centre */
    bool any_far, has_followed;
    bool is_arranged; /* else each slot is its centre's id */
    bool has_leaves;  /* each group is GROUP_LEAVES runs of nearby centres */

    struct panels panels; /* all of them */
    size_t groups, group_panels;
    int16_t *group_drifts;
};

struct roster_plan {
    size_t most_groups;
    bool arranged;   /* nearby centres share a group */
    bool for_bounds; /* bounds will rule out most groups, so small ones may pay */
};

/* Call roster_follow() next. */
struct roster *roster_new(const struct lattice *lattice, const struct centres *centres,
                          struct roster_plan plan);
void roster_free(struct roster *roster);

/* Takes in the centres that have moved, or the first time all of them. */
void roster_follow(struct roster *roster, const struct centres *centres);

/* Some of a run of panels. */
static inline struct panels panels_slice(struct panels panels, size_t first, size_t count)
{
    panels.values += first * panels.steps * 2 * PANEL_LANES;
    panels.norms += first * PANEL_LANES;
    panels.first_slot += (int32_t)(first * panels.width);
    panels.count = MIN(count, panels.count - first);
    return panels;
}

static inline size_t roster_group_size(const struct roster *roster)
{
    return roster->group_panels * roster->panels.width;
}

static inline struct panels roster_group(const struct roster *roster, size_t group)
{
    return panels_slice(roster->panels, group * roster->group_panels, roster->group_panels);
}
