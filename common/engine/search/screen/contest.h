/* One block's rows against a roster: which centres can beat what each row already has.
 *
 * The scan finds, for each group that a row's bounds cannot rule out, the distance to its nearest
 * centre. Most rows end there. For the rest, the centres within the margin of the best are listed,
 * and if there are several they go to duels.c. screen.c has the margin's argument.
 *
 * A contest is one thread's scratch memory. */
#pragma once

#include "common/engine/search/screen/roster.h"
#include "common/engine/view/pairs.h"

/* What is known about a block's rows. Distances are in lattice units. */
struct bounds {
    int32_t *own_slots; /* each row's own centre, or NO_SLOT */
    int16_t *upper;     /* on the distance to what the row has */
    int16_t *lower;     /* by group, then row: on the distance to the group's other centres */
    size_t places;      /* from one group to the next */
    /* Optional: when each lower bound was set, as history.h counts. */
    uint8_t *stamps;
    uint8_t now;
    /* Optional: a table from gaps_measure(), and each row's place in it. */
    const int16_t *gaps;
    size_t gap_count;
    const int32_t *gap_keys;
};

/* The best centre found for a row. */
struct leader {
    int32_t slot;  /* NO_SLOT if there is none */
    int32_t score; /* not exact for the row's own centre */
    uint16_t rivals;
    bool doubtful; /* it must be measured the plain way: a far centre took part, or a crowd */
    bool in_duel;
};

/* The candidates of the rows that have several. */
struct duels {
    struct candidate *entrants;
    size_t count, capacity;
    double *low, *high; /* by entrant */
    int32_t *products;
    double *best;     /* by row */
    uint32_t *rivals; /* by row */
    struct pairs *pairs;
};

struct contest {
    /* Set by contest_begin(): */
    const struct roster *roster;
    const struct centres *centres;
    const struct block *block;
    const struct lattice_block *rounded;
    const struct kernel *kernel;
    unsigned thread;
    int16_t margin;

    /* Set by the caller: */
    struct bounds bounds;
    int16_t *reach; /* by row: only a centre nearer than this can win; 0 leaves the row out */

    int64_t gap_credit; /* what the gaps have saved lately, less what they cost */

    /* Results: */
    size_t references; /* distances that it has computed since contest_begin() */
    size_t tile_steps; /* likewise: each is a word of a row against a panel */
    pick_t *contested;
    struct leader *leaders; /* by row */

    /* Scratch, which the caller may use between contests: */
    int16_t *least;     /* of each row's lower bounds */
    int16_t *marks;     /* for select_marked() */
    int16_t *spare;     /* any other distance for each row */
    struct swept swept; /* what the sweeper found */
    pick_t *picks;
    struct candidate *candidates; /* room for a panel for each row */
    pick_t *every_row;
    int32_t *no_slots; /* NO_SLOT for each row */
    int16_t *lower;
    size_t lower_capacity, sweep_capacity;
    struct duels duels;
} __attribute__((aligned(64)));

void contest_init(struct contest *contest, const struct view *view);
void contest_free(struct contest *contest);

void contest_begin(struct contest *contest, const struct roster *roster,
                   const struct centres *centres, const struct block *block, unsigned thread);

/* Gives the gaps another chance to pay their way. */
void contest_new_pass(struct contest *contest);

/* Room for lower bounds in the contest's scratch, and the same with bounds of 0. */
int16_t *contest_scratch_bounds(struct contest *contest);
int16_t *contest_no_bounds(struct contest *contest);

/* Lets a centre win a row if it is within the margin of `upper`. */
void contest_set_reach(const struct contest *contest, const int16_t *upper);

/* Leaves out every row but the first `count` of `contested`. */
void contest_leave_only(struct contest *contest, size_t count);

/* Returns the number of contested rows, each of which then has a leader. The other rows keep what
 * they have. The lower bounds end up covering every centre but the leader and the row's own. */
size_t contest_run(struct contest *contest);

static inline int16_t score_root(int32_t score)
{
    return (int16_t)sqrtf((float)score);
}

/* Makes a row's lower bounds cover a centre at this distance. */
static inline void contest_cover(const struct contest *contest, pick_t row, int32_t slot,
                                 int16_t distance)
{
    const size_t group = (size_t)contest->roster->entries[slot].group;
    const struct bounds *bounds = &contest->bounds;
    const size_t place = group * bounds->places + row;
    bounds->lower[place] = (int16_t)MIN(distance, bounds->lower[place]);
    if (bounds->stamps)
        bounds->stamps[place] = bounds->now;
}

/* --- duels.c --- */

void duels_init(struct duels *duels, size_t block_rows);
void duels_free(struct duels *duels);

/* Adds a rival to a row's leader. */
void duels_enter(struct contest *contest, struct candidate rival);

/* Leaves each row's winner as its leader. */
void duels_settle(struct contest *contest);
