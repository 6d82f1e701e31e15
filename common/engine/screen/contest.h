/* One block's rows against a roster: which centres can beat what each row already has.
 *
 * The scan finds, for each group that a row's bounds cannot rule out, the distance to its nearest
 * centre. Most rows end there. For the rest, the centres within the margin of the best are listed,
 * and if there are several the reference distance decides. screen.c has the margin's argument.
 *
 * A contest is one thread's scratch memory. */
#pragma once

#include "common/engine/pairs.h"
#include "common/engine/screen/roster.h"

#define NO_SLOT (-1)

/* A block's bounds, in lattice units. */
struct bounds {
    int16_t *upper; /* on the distance to what the row has */
    int16_t *lower; /* by group, then row: on the distance to the group's other centres */
    size_t places;  /* from one group to the next */
};

/* The best centre found for a row. */
struct leader {
    int32_t slot;     /* NO_SLOT if there is none */
    int16_t distance; /* between the points, rounded down */
    bool doubtful;    /* a far centre took part, so the row must be measured the plain way */
    double reference; /* or negative, if it was not needed */
};

struct contest {
    /* Set by contest_begin(): */
    const struct roster *roster;
    const struct centres *centres;
    const struct block *block;
    const struct lattice_block *rounded;
    unsigned thread;
    int16_t margin;

    /* Set by the caller, by row: */
    int16_t *reach;     /* only a centre nearer than this can win; 0 leaves the row out */
    int32_t *own_slots; /* the row's own centre, or NO_SLOT; needed where reach is not 0 */

    /* Results: */
    pick_t *contested;
    struct leader *leaders; /* by row */

    /* Scratch, which the caller may use between contests: */
    int16_t *least;
    pick_t *picks;
    struct candidate *candidates; /* room for a panel for each row */
    struct pairs *duels;
    struct candidate *challengers;
    size_t challenger_count, duel_capacity;
    int16_t *lower;
    size_t lower_capacity;
} __attribute__((aligned(64)));

void contest_init(struct contest *contest, size_t block_rows);
void contest_free(struct contest *contest);

void contest_begin(struct contest *contest, const struct roster *roster,
                   const struct centres *centres, const struct block *block, unsigned thread);

/* Lower bounds of 0, in the contest's scratch. */
int16_t *contest_no_bounds(struct contest *contest);

/* Returns the number of contested rows, each of which then has a leader. The other rows keep what
 * they have. The lower bounds end up covering every centre but the leader and the row's own. */
size_t contest_run(struct contest *contest, struct bounds bounds);

/* Makes a row's lower bounds cover a centre at this distance. */
static inline void bounds_cover(struct bounds bounds, const struct roster *roster, pick_t row,
                                int32_t slot, int16_t distance)
{
    int16_t *bound = &bounds.lower[(size_t)roster->groups_of[slot] * bounds.places + row];
    *bound = distance < *bound ? distance : *bound;
}
